import type { JsonObject } from "../../common/json.ts";
import { escapeHtml, HTML } from "../../markup/html.ts";
import { encodeQueryValue } from "../../markup/url.ts";
import type { DataFormat, Format, MessageContext, SerializedMessage } from "../../render/format.ts";
import type { OutputMode } from "../../template/engine.ts";
import { toJson } from "../json-body.ts";
import { formatCardAsText, PLAIN_FORMAT } from "../plain-format.ts";
import { createWebhookPayload } from "./payload.ts";
import { toXml, XML } from "./xml.ts";

// Not a vendor limit: the default `client_max_body_size` of nginx.
export const MAX_BODY_BYTES = 1024 * 1024;

function measureBody(body: string): SerializedMessage {
  return { body, sizeRatio: Buffer.byteLength(body) / MAX_BODY_BYTES };
}

/** A receiver cannot reassemble a split alert, so a body with one alert always counts as fitting. */
function measureDataBody(body: string, { notifications }: MessageContext): SerializedMessage {
  const { sizeRatio } = measureBody(body);
  const isOneAlert = notifications.length === 1 && notifications[0]?.alerts.length === 1;
  return { body, sizeRatio: isOneAlert ? Math.min(sizeRatio, 1) : sizeRatio };
}

function createBaseFormat(output: OutputMode): Omit<Format, "serializeCard" | "serializePlain"> {
  return {
    ...PLAIN_FORMAT,
    payload: {
      getOutputMode: () => output,
      serialize(templateOutput, context) {
        // Validate only: serializing again would round large numbers.
        if (output.kind === "json") JSON.parse(templateOutput);
        return measureDataBody(templateOutput.trim(), context);
      },
    },
  };
}

/** If the `payload` template is missing or fails, the body is the default payload in this content type. */
function createDataFormat(output: OutputMode, encode: (payload: JsonObject) => string): Format {
  const serialize: DataFormat["serialize"] = (renderedText, context, note) =>
    measureDataBody(encode(createWebhookPayload(renderedText, context, note)), context);
  return {
    ...createBaseFormat(output),
    serializeCard: ({ title }, context) => serialize({ title, text: "" }, context, ""),
    serializePlain: (text, context, title) => serialize({ title, text }, context, ""),
    data: { isPerAlert: false, getText: () => "", serialize },
  };
}

function createTextFormat(output: OutputMode, encode: (text: string) => string): Format {
  const serializePlain = (text: string, { mentions }: MessageContext): SerializedMessage =>
    measureBody(encode([...mentions, text].join(" ").toWellFormed()));
  return {
    ...createBaseFormat(output),
    serializeCard: (card, context) => serializePlain(formatCardAsText(card), context),
    serializePlain,
  };
}

const FORM = {
  escape: encodeQueryValue,
  escapeUrl: (data: string, functionName: string) =>
    functionName === "urlquery" ? data : encodeQueryValue(data),
};

const encodeForm = (payload: JsonObject): string => `payload=${encodeQueryValue(toJson(payload))}`;
const encodeHtml = (text: string): string => `<pre>${escapeHtml(text)}</pre>`;

const FORMATS: readonly (readonly [mediaType: RegExp, Format])[] = [
  [/[/+]json$/, createDataFormat({ kind: "json", resolveMarkup: () => undefined }, toJson)],
  [/[/+]xml$/, createDataFormat({ kind: "markup", markup: XML }, (payload) => toXml(payload))],
  [/^application\/x-www-form-urlencoded$/, createDataFormat({ kind: "markup", markup: FORM }, encodeForm)],
  [/^text\/html$/, createTextFormat({ kind: "markup", markup: HTML }, encodeHtml)],
];
const TEXT_FORMAT = createTextFormat({ kind: "plain" }, (text) => text);

export function getFormat(contentType: string): Format {
  const mediaType = contentType.replace(/;.*/, "").trim().toLowerCase();
  return FORMATS.find(([pattern]) => pattern.test(mediaType))?.[1] ?? TEXT_FORMAT;
}
