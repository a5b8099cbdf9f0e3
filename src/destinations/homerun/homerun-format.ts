import type { Notification } from "../../model/notification.ts";
import type { Card, DataFormat, Format, MessageContext, SerializedMessage } from "../../render/format.ts";
import { isBlank, parseObject, toJson } from "../json-body.ts";
import { PLAIN_FORMAT } from "../plain-format.ts";
import { getMessageText, type HomerunMessage, toHomerunMessage, truncateField } from "./message.ts";

// The default request size limit of homerun's server.
const MAX_MESSAGE_BYTES = 1024 * 1024;

const DATA_FORMAT: DataFormat = {
  isPerAlert: true,
  getText: getMessageText,
  serialize({ title, text }, { notifications }, note) {
    const message = toHomerunMessage(notifications[0] as Notification);
    return serializeMessage({
      ...message,
      title: truncateField(title) ?? message.title,
      message: [text.trim() === "" ? message.title : text, note].filter(Boolean).join("\n\n"),
    });
  },
};

/** Each body is one Message as JSON, with its keys in lower case. */
const HOMERUN_FORMAT: Format = {
  ...PLAIN_FORMAT,
  serializeCard: serializeDigest,
  serializePlain: (text, context, title) => DATA_FORMAT.serialize({ title, text }, context, ""),
  data: DATA_FORMAT,
  payload: {
    getOutputMode: () => ({ kind: "json", resolveMarkup: () => undefined }),
    serialize(output) {
      const fields = Object.entries(parseObject(output)).map(([key, value]) => [key.toLowerCase(), value]);
      const message = Object.fromEntries(fields);
      if (isBlank(message.title) || isBlank(message.message)) {
        throw new Error('the template wrote a message without a "title" or a "message"');
      }
      return serializeMessage(message);
    },
  },
};

/** The properties that the HTTP and the Redis stream destination share. */
export const HOMERUN_PROPERTIES = {
  intervalMs: 0,
  messageBytes: MAX_MESSAGE_BYTES,
  format: HOMERUN_FORMAT,
  isMachineReadable: true,
};

function serializeDigest(
  { title, displayLevel, sections }: Card,
  context: MessageContext,
): SerializedMessage {
  const { author, system } = toHomerunMessage(context.notifications[0] as Notification);
  const message = sections.map((section) => section.text).join("\n\n");
  const severity = displayLevel === "resolved" ? "success" : displayLevel;
  return serializeMessage({ title, message, severity, author, system });
}

function serializeMessage(message: HomerunMessage): SerializedMessage {
  const body = toJson(message);
  return { body, sizeRatio: Buffer.byteLength(body) / MAX_MESSAGE_BYTES };
}
