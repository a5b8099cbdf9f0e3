import { z } from "zod";
import { defineDestinationType } from "../destination-type.ts";
import { tryParseJson } from "../json-body.ts";
import type { HttpResponse, ParsedResponse } from "../transport/http-response.ts";
import { createHttpSender } from "../transport/http-sender.ts";
import { getWebhookRateLimit, STDOUT_URL, WEBHOOK_URL } from "../transport/webhook-url.ts";
import { CHAT_FORMAT, MAX_MESSAGE_BYTES } from "./chat-format.ts";

// One write a second for each space: https://developers.google.com/workspace/chat/limits
const INTERVAL_MS = 1000;

const STATUS = z.object({
  message: z.string(),
  details: z.array(z.object({ reason: z.string().optional() })).catch([]),
});
// Chat wraps the status in `error`, but Google's sample response does not.
const ERROR_BODY = z.union([z.object({ error: STATUS }).transform(({ error }) => error), STATUS]);

export const googleChat = defineDestinationType({
  name: "google_chat",
  hostPattern: /^chat\.googleapis\.com$/,
  webUi: {
    pattern: /^(?:chat|mail)\.google\.com\//,
    hint: "in the space, open Apps & integrations, add a webhook and copy its URL",
  },
  shape: {},
  secrets: { webhook_url: WEBHOOK_URL },
  validateMention: (mention) =>
    /^(users\/)?(all|\d+)$/.test(mention)
      ? undefined
      : `expected "all" or a user's numeric id, found ${JSON.stringify(mention)}; a Chat webhook cannot mention by name or email`,
  create({ webhook_url }) {
    const url = new URL(webhook_url.reveal());
    const sendTopLevel = createHttpSender({ url, parseResponse });
    const sendInThread = createHttpSender({ url: addReplyOption(url), parseResponse });
    return {
      // All webhooks of one space share one rate limit.
      ...getWebhookRateLimit(url, /\/spaces\/([^/]+)/.exec(url.pathname)?.[1] ?? url.pathname, INTERVAL_MS),
      messageBytes: MAX_MESSAGE_BYTES,
      format: CHAT_FORMAT,
      hasThreads: true,
      // Quotes inside a JSON string are escaped, so only the field name can match.
      send: (request) =>
        (request.body.lastIndexOf('"thread":') === -1 ? sendTopLevel : sendInThread)(request),
    };
  },
});

/** Without this option, Chat ignores the thread key. With it, an unknown key starts a thread. */
function addReplyOption(url: URL): URL {
  if (url.href === STDOUT_URL) return url;
  // The other parameters are not re-encoded, because that could change the token.
  const pairs = url.search
    .slice(1)
    .split("&")
    .filter((pair) => pair !== "" && !pair.startsWith("messageReplyOption="));
  const replyUrl = new URL(url);
  replyUrl.search = [...pairs, "messageReplyOption=REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"].join("&");
  return replyUrl;
}

function parseResponse({ text }: HttpResponse): ParsedResponse | undefined {
  const error = tryParseJson(ERROR_BODY, text);
  if (error === undefined) return undefined;
  const { message, details } = error;
  // An invalid key has the same status as an invalid message: 400.
  const isInvalidKey = details.some(({ reason }) => reason?.startsWith("API_KEY_"));
  return { detail: message, rejectionScope: isInvalidKey ? "destination" : undefined };
}
