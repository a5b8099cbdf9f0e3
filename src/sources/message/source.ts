import { RequestError } from "../../common/request-error.ts";
import { HEADER_TOKEN_SETTING, hasBearerToken } from "../credentials.ts";
import { parseJson } from "../parse-json.ts";
import { defineSourceType } from "../source-type.ts";
import { MESSAGE_NOTIFICATION_SCHEMA, parseWebhookMessage } from "./parser.ts";

export const messageSourceType = defineSourceType({
  name: "message",
  shape: {},
  secrets: { secret: HEADER_TOKEN_SETTING },
  schemas: [MESSAGE_NOTIFICATION_SCHEMA],
  matrixAttribute: "system",
  parseSavedPayload: parseWebhookMessage,
  create: ({ secret }, source) => ({
    webhook: {
      authorize(getHeader) {
        // homerun's library sends X-Auth-Token, but its current server expects a bearer token.
        if (hasBearerToken(getHeader, secret) || secret.matches(getHeader("x-auth-token") ?? "")) return;
        const message = "expected the source's secret, as Authorization: Bearer … or as X-Auth-Token";
        throw new RequestError("unauthorized", message);
      },
      parseBody: (body, getHeader) =>
        parseWebhookMessage(parseJson(body), source, getHeader("idempotency-key")),
    },
  }),
});
