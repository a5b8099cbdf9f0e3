import { isObject, type JsonObject } from "../../common/json.ts";
import { joinWithinLimit } from "../../markup/join.ts";
import { sanitizeUrl, URL_MARKUP } from "../../markup/url.ts";
import type { Card, Format, MessageContext, SerializedMessage } from "../../render/format.ts";
import type { MarkupContext } from "../../template/engine.ts";
import { COLORS } from "../colors.ts";
import { asString, filterObjects, isBlank, parseObject, toJson } from "../json-body.ts";
import { escapeUrl, MARKDOWN, TITLE } from "./markdown.ts";
import { buildAllowedMentions, formatMentions } from "./mentions.ts";

// https://discord.com/developers/docs/resources/webhook#execute-webhook
const MAX_CONTENT_LENGTH = 2000;
const MAX_EMBEDS = 10;
// https://discord.com/developers/docs/resources/message#embed-object-embed-limits
export const MAX_TOTAL_EMBED_LENGTH = 6000;
const MAX_DESCRIPTION_LENGTH = 4096;
const MAX_NAME_LENGTH = 256;
const MAX_FOOTER_LENGTH = 2048;
const MAX_FIELDS = 25;
const MAX_FIELD_LENGTH = 1024;

export const DISCORD_FORMAT: Format = {
  markup: MARKDOWN,
  titleMarkup: TITLE,
  plainMarkup: MARKDOWN,
  maxTitleLength: MAX_NAME_LENGTH,
  maxSectionLength: MAX_DESCRIPTION_LENGTH,
  serializeCard,
  serializePlain: (text, context) => serializeMessage({}, text, context),
  payload: {
    getOutputMode: () => ({ kind: "json", resolveMarkup: getMarkupAtPath }),
    serialize: serializePayload,
  },
};

function serializeCard(card: Card, context: MessageContext): SerializedMessage {
  const { title, subtitle, preview, displayLevel, sections, links } = card;
  // An event's only link becomes the title's URL, as in GitHub's Discord messages.
  const url = title !== "" && links.length === 1 && links[0]?.isPrimary ? links[0].url : undefined;
  const formattedLinks = url ? [] : links.map((link) => MARKDOWN.link(escapeUrl(link.url), link.label));
  const texts = sections.map(({ text }) => text);
  const lines = [
    subtitle && MARKDOWN.muted(subtitle),
    ...joinWithinLimit(texts, "\n\n", MAX_DESCRIPTION_LENGTH),
    ...joinWithinLimit(formattedLinks, " · ", MAX_DESCRIPTION_LENGTH),
  ];
  const [first, ...rest] = joinWithinLimit(lines, "\n", MAX_DESCRIPTION_LENGTH);
  const color = Number.parseInt(COLORS[displayLevel].slice(1), 16);
  const embeds = [
    { title: title || undefined, url, description: first, color },
    ...rest.map((description) => ({ description, color })),
  ];
  // If `content` is set, the push notification shows it instead of the embed, so it must include the preview.
  return serializeMessage({ embeds }, context.mentions.length > 0 ? TITLE.escape(preview) : "", context);
}

function getMarkupAtPath(path: readonly string[]): MarkupContext | undefined {
  const key = path.at(-1) ?? "";
  if (key.endsWith("url")) return URL_MARKUP;
  if (key === "title" || (key === "name" && path.at(-2) === "fields")) return TITLE;
  return key === "content" || key === "description" || key === "value" ? MARKDOWN : undefined;
}

/** Drops invalid URLs and empty fields (e.g. from a missing annotation), which make Discord reject the message. */
function sanitizeValue(key: string, value: unknown): unknown {
  if (typeof value === "string") {
    if (key.endsWith("url")) return sanitizeUrl(value) || undefined;
    if (value.trim() === "") return undefined;
    return getMarkupAtPath([key]) === MARKDOWN ? MARKDOWN.sanitize(value) : value;
  }
  if (key === "fields") return filterObjects(value).filter((field) => field.name && field.value);
  if (key === "embeds") return filterObjects(value).filter(hasVisibleContent);
  const requiredKey = { footer: "text", author: "name", image: "url", thumbnail: "url" }[key];
  return typeof requiredKey === "string" && isObject(value) && isBlank(value[requiredKey])
    ? undefined
    : value;
}

function hasVisibleContent(embed: JsonObject): boolean {
  return Boolean(embed.image ?? embed.thumbnail) || listEmbedTexts(embed).some(([text]) => text !== "");
}

function serializePayload(output: string, context: MessageContext, note: string): SerializedMessage {
  const message = parseObject(output, sanitizeValue);
  const content = asString(message.content);
  if (content === "" && filterObjects(message.embeds).length === 0 && message.components === undefined) {
    throw new Error("the template wrote a message with no content and no embed");
  }
  // Of several embeds with the same URL, Discord displays only the first.
  const urls = new Set<unknown>();
  for (const embed of filterObjects(message.embeds)) {
    if (urls.has(embed.url) && embed.image === undefined) embed.url = undefined;
    urls.add(embed.url);
  }
  return serializeMessage(message, [note, content].filter(Boolean).join("\n"), context);
}

/** Returns each text that counts towards the total length, with its individual limit. */
function listEmbedTexts({ title, description, footer, author, fields }: JsonObject): [string, number][] {
  return [
    [asString(title), MAX_NAME_LENGTH],
    [asString(description), MAX_DESCRIPTION_LENGTH],
    [isObject(footer) ? asString(footer.text) : "", MAX_FOOTER_LENGTH],
    [isObject(author) ? asString(author.name) : "", MAX_NAME_LENGTH],
    ...filterObjects(fields).flatMap(({ name, value }): [string, number][] => [
      [asString(name), MAX_NAME_LENGTH],
      [asString(value), MAX_FIELD_LENGTH],
    ]),
  ];
}

function serializeMessage(message: JsonObject, text: string, context: MessageContext): SerializedMessage {
  const content = [formatMentions(context.mentions), text].filter(Boolean).join(" ");
  const embeds = filterObjects(message.embeds);
  let sizeRatio = Math.max(content.length / MAX_CONTENT_LENGTH, embeds.length / MAX_EMBEDS);
  let totalLength = 0;
  for (const embed of embeds) {
    sizeRatio = Math.max(sizeRatio, filterObjects(embed.fields).length / MAX_FIELDS);
    for (const [{ length }, maxLength] of listEmbedTexts(embed)) {
      totalLength += length;
      // An individual limit counts only when exceeded, because more text can go in another embed.
      if (length > maxLength) sizeRatio = Math.max(sizeRatio, length / maxLength);
    }
  }
  const allowed_mentions = buildAllowedMentions(context.mentions, message.allowed_mentions);
  return {
    body: toJson({ ...message, content: content || undefined, allowed_mentions }),
    sizeRatio: Math.max(sizeRatio, totalLength / MAX_TOTAL_EMBED_LENGTH),
  };
}
