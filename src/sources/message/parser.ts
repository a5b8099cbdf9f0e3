import { z } from "zod";
import { getLabel, type Labels, type Notification } from "../../model/notification.ts";
import { createEventNotification } from "../event.ts";
import { createCaseInsensitiveSchema, PayloadError, parsePayload } from "../payload.ts";
import type { NotificationSchema } from "../source-type.ts";
import { parseTag, splitTags } from "./tags.ts";

const MAX_TAGS = 1000;

export const MESSAGE_NOTIFICATION_SCHEMA: NotificationSchema = {
  type: "message",
  attributes: {},
  allowsUnknownAttributes: true,
  deriveAttributes: (fields) => createAttributes(fields, parseTagList(getLabel(fields, "tags") ?? "")),
};

/** homerun's library sends `""` for an unset field, and a script may send a number. */
const fieldSchema = z
  .union([z.string(), z.number(), z.boolean()], "expected a string")
  .nullish()
  .transform((value) => String(value ?? ""));
const trimmedSchema = fieldSchema.transform((text) => text.trim());

const messageSchema = createCaseInsensitiveSchema({
  title: trimmedSchema,
  message: fieldSchema.transform((text) => text.trimEnd()),
  severity: trimmedSchema,
  author: trimmedSchema,
  timestamp: trimmedSchema,
  system: trimmedSchema,
  tags: z
    .union(
      [trimmedSchema, z.array(z.string()).transform((tags) => tags.join().trim())],
      "expected a string or a list of strings",
    )
    .default(""),
  assigneeaddress: trimmedSchema,
  assigneename: trimmedSchema,
  artifacts: trimmedSchema,
  url: trimmedSchema,
});
type Message = z.output<typeof messageSchema>;

/** Parses a homerun message in which every field is optional, as in a stream. */
export function parseMessage(json: unknown, source: string, senderId?: string): Notification {
  return createNotification(parsePayload(messageSchema, json), source, senderId);
}

/** Like homerun's own server, this requires `title` and `message`. */
export function parseWebhookMessage(json: unknown, source: string, senderId?: string): Notification {
  const message = parsePayload(messageSchema, json);
  for (const name of ["title", "message"] as const) {
    if (message[name] === "")
      throw new PayloadError('missing; expected {"title": "…", "message": "…"}', name);
  }
  return createNotification(message, source, senderId);
}

function createNotification(message: Message, source: string, senderId: string | undefined): Notification {
  const { timestamp, ...fields } = message;
  const { title, author, system, artifacts, url, assigneename: name, assigneeaddress: address } = fields;
  const tags = parseTagList(message.tags);
  return createEventNotification(source, {
    type: MESSAGE_NOTIFICATION_SCHEMA.type,
    title: title || `Message from ${system || source}`,
    text: message.message,
    url,
    author,
    facts: {
      System: system,
      Assignee: name && address ? `${name} (${address})` : name || address,
      Artifacts: artifacts,
      Tags: tags.join(", "),
    },
    attributes: createAttributes(fields, tags),
    time: timestamp,
    senderId,
  });
}

/** A field takes precedence over a tag with the same name. */
function createAttributes(fields: Labels, tags: readonly string[]): Labels {
  const pairs = [...tags.map(parseTag), ...Object.entries(fields)].filter(([name, value]) => name && value);
  return Object.fromEntries([["severity", "info"], ...pairs]);
}

function parseTagList(text: string): string[] {
  if (text.split(",", MAX_TAGS + 1).length > MAX_TAGS)
    throw new PayloadError(`more than ${MAX_TAGS} tags`, "tags");
  return splitTags(text);
}
