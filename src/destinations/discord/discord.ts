import { z } from "zod";
import { defineDestinationType } from "../destination-type.ts";
import { tryParseJson } from "../json-body.ts";
import type { HttpResponse, ParsedResponse } from "../transport/http-response.ts";
import { createHttpSender } from "../transport/http-sender.ts";
import { getWebhookRateLimit, STDOUT_URL, WEBHOOK_URL } from "../transport/webhook-url.ts";
import { DISCORD_FORMAT, MAX_TOTAL_EMBED_LENGTH } from "./discord-format.ts";
import { validateMention } from "./mentions.ts";

// Undocumented, and absent from the rate limit headers: a channel accepts 30 webhook messages a minute:
// https://github.com/discord/discord-api-docs/issues/1454
const INTERVAL_MS = 2000;
// The format that Discord requires: https://discord.com/developers/docs/reference#user-agent
const USER_AGENT = "DiscordBot (alertyG, 1)";
// Unknown channel or webhook, invalid token, archived or locked thread, forum without a thread, and new
// thread outside a forum. Discord does not document their HTTP statuses.
// https://discord.com/developers/docs/topics/opcodes-and-status-codes#json
const DESTINATION_ERROR_CODES = new Set([10003, 10015, 50027, 50083, 160005, 220001, 220003]);

const ERROR_BODY = z.object({
  message: z.string(),
  code: z.number().optional(),
  retry_after: z.number().positive().optional().catch(undefined),
  errors: z.unknown().optional(),
});

export const discord = defineDestinationType({
  name: "discord",
  hostPattern: /(^|\.)discord(app)?\.com$/,
  webUi: {
    pattern: /^(?:\w+\.)?discord(?:app)?\.com\/(?:channels|invite)\/|^discord\.gg\//,
    hint: "in the channel's settings, choose Integrations, then Webhooks",
  },
  shape: {},
  secrets: { webhook_url: WEBHOOK_URL },
  validateMention,
  create({ webhook_url }) {
    const url = normalizeWebhookUrl(new URL(webhook_url.reveal()));
    return {
      // Threads share the rate limit of their webhook; their URLs differ only in the query.
      ...getWebhookRateLimit(url, url.pathname, INTERVAL_MS),
      messageBytes: MAX_TOTAL_EMBED_LENGTH,
      format: DISCORD_FORMAT,
      send: createHttpSender({ url, headers: { "user-agent": USER_AGENT }, parseResponse }),
    };
  },
});

/**
 * Selects API version 10: an unversioned URL uses version 6, whose delays are in milliseconds. Sets `wait`,
 * because without it Discord responds 204 even if it did not save the message.
 */
function normalizeWebhookUrl(url: URL): URL {
  if (url.href === STDOUT_URL) return url;
  const webhook = /\/api(?:\/v\d+)?(\/webhooks\/[^/]+\/[^/]+)(?:\/slack|\/github)?\/?$/;
  url.pathname = url.pathname.replace(webhook, "/api/v10$1");
  url.searchParams.set("wait", "true");
  return url;
}

/** https://discord.com/developers/docs/topics/rate-limits */
function parseResponse({ status, headers, text }: HttpResponse): ParsedResponse {
  const error = tryParseJson(ERROR_BODY, text);
  const resetSeconds =
    headers["x-ratelimit-remaining"] === "0" ? Number(headers["x-ratelimit-reset-after"]) : 0;
  // For the channel's shared limit, `retry_after` in the body is much longer than the header's reset time.
  const seconds = status < 300 ? resetSeconds : error?.retry_after;
  return {
    detail: error && [error.message, error.errors && JSON.stringify(error.errors)].filter(Boolean).join(" "),
    retryAfterMs: seconds && seconds > 0 ? Math.ceil(seconds * 1000) : undefined,
    rejectionScope: status < 429 && DESTINATION_ERROR_CODES.has(error?.code ?? 0) ? "destination" : undefined,
  };
}
