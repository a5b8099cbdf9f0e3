import { z } from "zod";
import type { Bridge } from "../../bridge/bridge.ts";
import { MISSING_KEY_MODES, TEMPLATE_SCOPES } from "../../render/templates/template-settings.ts";
import { parsePayload } from "../../sources/payload.ts";
import type { Endpoints } from "./api-types.ts";
import {
  createUnknownDestinationError,
  resolveNotification,
  SAMPLES,
  SELECTOR_SHAPE,
} from "./notification-selector.ts";
import { renderPreview } from "./preview.ts";

const MAX_TEXT_LENGTH = 100_000;

const templateSchema = z
  .string("expected a string")
  .max(MAX_TEXT_LENGTH, `expected at most ${MAX_TEXT_LENGTH} characters`)
  .optional();

const previewRequestSchema = z.strictObject({
  ...SELECTOR_SHAPE,
  destination: z.string("expected a destination's name"),
  templates: z
    .strictObject({
      header: templateSchema,
      message: templateSchema,
      digest: templateSchema,
      payload: templateSchema,
      per: z.enum(TEMPLATE_SCOPES).optional(),
      missingKey: z.enum(MISSING_KEY_MODES).optional(),
    })
    .optional(),
  asDigest: z.boolean("expected true or false").optional(),
});

export function createTemplateEndpoints(bridge: Bridge) {
  return {
    async "GET /api/templates"() {
      return {
        samples: SAMPLES.map(({ name, description }) => ({ name, description })),
        destinations: [...bridge.config.destinations.values()].map(({ name, type, templates }) => {
          const { header, message, digest, payload, per, missingKey, files = [] } = templates;
          const texts = { header: header?.text, message: message?.text, digest: digest?.text };
          return { name, type, templates: { ...texts, payload: payload?.text, per, missingKey }, files };
        }),
      };
    },

    async "POST /api/templates/preview"({ body }) {
      const request = parsePayload(previewRequestSchema, body);
      const { config } = bridge;
      const settings = config.destinations.get(request.destination);
      if (!settings) throw createUnknownDestinationError(request.destination, config);
      const { notification } = await resolveNotification(request, bridge);
      return renderPreview(request, notification, settings, config);
    },
  } satisfies Partial<Endpoints>;
}
