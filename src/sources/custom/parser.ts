import { z } from "zod";
import { isObject } from "../../common/json.ts";
import type { Notification } from "../../model/notification.ts";
import { parseAlertmanagerPayload } from "../alertmanager/parser.ts";
import { parseMessage } from "../message/parser.ts";
import { parseJson } from "../parse-json.ts";
import { optionalStringSchema, PayloadError, parsePayload } from "../payload.ts";
import type { Message } from "./public-types.ts";

const SHAPE_ERROR = 'expected a message, {"title": "…"}, or a group, {"alerts": […]}';
const uncheckedSchema = z.unknown().optional();

// Unknown keys are rejected, because the text under a misspelled key would never be delivered.
const messageKeysSchema = z.strictObject({
  title: z.string(SHAPE_ERROR).regex(/\S/, SHAPE_ERROR),
  message: uncheckedSchema,
  severity: uncheckedSchema,
  url: uncheckedSchema,
  author: uncheckedSchema,
  system: uncheckedSchema,
  tags: uncheckedSchema,
  timestamp: uncheckedSchema,
  id: optionalStringSchema,
} satisfies Record<keyof Message, z.ZodType>);

/**
 * Parses a library user's `NotificationInput` through JSON, like a request body. The same limits apply, dates
 * become strings, and later changes to `input` have no effect. Throws a `PayloadError`.
 */
export function parseNotificationInput(
  input: unknown,
  source: string,
  maxBytes = Number.POSITIVE_INFINITY,
): Notification {
  const bytes = Buffer.from(serializeInput(input));
  if (bytes.length > maxBytes)
    throw new PayloadError(`the notification is larger than max_body_bytes (${maxBytes})`);
  const json = parseJson(bytes);
  if (!isObject(json)) throw new PayloadError(SHAPE_ERROR);
  if ("alerts" in json) return parseAlertmanagerPayload(json, source);
  return parseMessage(json, source, parsePayload(messageKeysSchema, json).id ?? undefined);
}

function serializeInput(input: unknown): string {
  try {
    return JSON.stringify(input) ?? "null";
  } catch (error) {
    throw new PayloadError(`the notification cannot be serialized as JSON: ${(error as Error).message}`);
  }
}
