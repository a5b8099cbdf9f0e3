import { z } from "zod";
import { defineDestinationType } from "../destination-type.ts";
import { tryParseJson } from "../json-body.ts";
import type { HttpResponse, ParsedResponse } from "../transport/http-response.ts";
import { createHttpSender } from "../transport/http-sender.ts";
import { getWebhookRateLimit, WEBHOOK_URL } from "../transport/webhook-url.ts";
import { MAX_MESSAGE_BYTES, TEAMS_FORMAT } from "./teams-format.ts";

// The Flow bot allows 25 posts in 5 minutes. The limit applies to the flow, so the webhook returns no 429:
// https://learn.microsoft.com/en-us/connectors/teams/
const MAX_POSTS_PER_WINDOW = 25;
const WINDOW_MS = 300_000;
// Not a vendor value: a burst for the first alerts of an incident, with the rest spread over the window.
const BURST = 10;
const INTERVAL_MS = WINDOW_MS / (MAX_POSTS_PER_WINDOW - BURST);
// Undocumented codes for a disabled flow and a truncated URL. Their status, 400, would otherwise mean an
// invalid message: https://github.com/microsoft/coe-starter-kit/issues/1624
// https://github.com/Azure/logicapps/issues/624
const DESTINATION_ERROR_CODES = /^WorkflowTriggerIsNotEnabled|ApiVersion|Authorization/;
const ERROR_BODY = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export const teams = defineDestinationType({
  name: "teams",
  hostPattern: /\.(?:api\.powerplatform\.com|logic\.azure\.com)$/,
  webUi: {
    pattern: /^teams\.microsoft\.com\//,
    hint: "in Workflows, create a flow that a webhook request starts",
  },
  shape: {},
  secrets: { webhook_url: WEBHOOK_URL },
  validateMention: (mention) =>
    /^(?:[\w.'+-]+@[\w.-]+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(mention)
      ? undefined
      : `expected a user's sign-in address or Entra object id, found ${JSON.stringify(mention)}; a Teams webhook cannot mention everyone`,
  create({ webhook_url }) {
    const url = new URL(webhook_url.reveal());
    return {
      ...getWebhookRateLimit(url, url.pathname, INTERVAL_MS),
      burst: BURST,
      // About half of a message is the card's JSON structure.
      messageBytes: MAX_MESSAGE_BYTES / 2,
      format: TEAMS_FORMAT,
      send: createHttpSender({ url, parseResponse }),
    };
  },
});

function parseResponse({ status, text }: HttpResponse): ParsedResponse | undefined {
  const error = tryParseJson(ERROR_BODY, text)?.error;
  if (error === undefined) return undefined;
  const isDestinationError = status === 400 && DESTINATION_ERROR_CODES.test(error.code);
  return {
    detail: `${error.code}: ${error.message}`,
    rejectionScope: isDestinationError ? "destination" : undefined,
  };
}
