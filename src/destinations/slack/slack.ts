import { defineDestinationType } from "../destination-type.ts";
import type { HttpResponse, ParsedResponse } from "../transport/http-response.ts";
import { createHttpSender } from "../transport/http-sender.ts";
import { getWebhookRateLimit, WEBHOOK_URL } from "../transport/webhook-url.ts";
import { validateMention } from "./mentions.ts";
import { MAX_TOTAL_BLOCK_LENGTH, SLACK_FORMAT } from "./slack-format.ts";

// https://docs.slack.dev/apis/web-api/rate-limits
const INTERVAL_MS = 1000;
// Slack documents no status for most of these errors, and returns 400 for some:
// https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks
const DESTINATION_ERRORS = new Set([
  "action_prohibited",
  "channel_is_archived",
  "channel_not_found",
  "invalid_token",
  "no_active_hooks",
  "no_service",
  "no_service_id",
  "no_team",
  "posting_to_general_channel_denied",
  "team_disabled",
  "user_not_found",
]);

export const slack = defineDestinationType({
  name: "slack",
  hostPattern: /^hooks\.slack(?:-gov)?\.com$/,
  webUi: {
    pattern: /^app\.slack\.com\/|^[\w.-]+\.slack\.com\/archives\//,
    hint: "create an app with an incoming webhook",
  },
  shape: {},
  secrets: { webhook_url: WEBHOOK_URL },
  validateMention,
  create({ webhook_url }) {
    const url = new URL(webhook_url.reveal());
    return {
      ...getWebhookRateLimit(url, url.pathname, INTERVAL_MS),
      messageBytes: MAX_TOTAL_BLOCK_LENGTH,
      format: SLACK_FORMAT,
      send: createHttpSender({ url, parseResponse }),
    };
  },
});

function parseResponse({ text }: HttpResponse): ParsedResponse | undefined {
  return DESTINATION_ERRORS.has(text.trim()) ? { rejectionScope: "destination" } : undefined;
}
