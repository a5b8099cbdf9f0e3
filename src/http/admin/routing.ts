import { z } from "zod";
import type { Bridge } from "../../bridge/bridge.ts";
import { explainRouting } from "../../routing/analysis/explain.ts";
import { buildRoutingMatrix } from "../../routing/analysis/matrix.ts";
import { parsePayload } from "../../sources/payload.ts";
import type { Endpoints } from "./api-types.ts";
import { resolveNotification, SELECTOR_SHAPE } from "./notification-selector.ts";

const dryRunSchema = z.strictObject({ ...SELECTOR_SHAPE, route: z.string("expected a string").optional() });

export function createRoutingEndpoints(bridge: Bridge) {
  return {
    async "GET /api/routing"() {
      const { config, router } = bridge;
      const sources = [...config.sources.values()];
      return {
        destinations: [...config.destinations.values()].map(({ name, type }) => ({ name, type })),
        sources: sources.map(({ name, type }) => ({
          name,
          types: type.schemas.map((schema) => schema.type),
        })),
        matrices: sources.map((source) => buildRoutingMatrix(router, source)),
      };
    },

    async "POST /api/routing/dry-run"({ body }) {
      const { route, ...selector } = parsePayload(dryRunSchema, body);
      const { notification, routeName } = await resolveNotification(selector, bridge);
      return explainRouting(bridge.router, notification, route || routeName);
    },
  } satisfies Partial<Endpoints>;
}
