import { isObject, type JsonObject } from "../../common/json.ts";
import { UNFORMATTED } from "../../markup/homoglyphs.ts";
import { HTML } from "../../markup/html.ts";
import type { Card, Format, Link, MessageContext, SerializedMessage } from "../../render/format.ts";
import { asString, isBlank, parseObject, toJson } from "../json-body.ts";
import { CHAT_TEXT, createMarkupSelector, isFormatted } from "./chat-markup.ts";
import { createLinkWidget } from "./link-widget.ts";
import { sanitizeCards } from "./sanitize-cards.ts";

// This limit and the next are from the API schema: https://chat.googleapis.com/$discovery/rest?version=v1
export const MAX_MESSAGE_BYTES = 32_000;
// Google Chat silently drops the section that exceeds this count, and all later sections.
const MAX_WIDGETS_PER_CARD = 100;
// Undocumented: 400 is reported for more than 4096 characters: https://github.com/mr-karan/calert/issues/17
const MAX_TEXT_LENGTH = 4000;
// Not a vendor limit. The header has a fixed height, so Chat would clip a longer title.
const MAX_TITLE_LENGTH = 120;
const MAX_UNCOLLAPSED_LINES = 12;

export const CHAT_FORMAT: Format = {
  markup: HTML,
  titleMarkup: UNFORMATTED,
  plainMarkup: CHAT_TEXT,
  maxTitleLength: MAX_TITLE_LENGTH,
  maxSectionLength: Number.POSITIVE_INFINITY,
  serializeCard,
  serializePlain: (text, context) =>
    serializeMessage({ text: prependMentions(text, context), thread: createThreadField(context) }, 0),
  payload: {
    getOutputMode: (source) => ({ kind: "json", resolveMarkup: createMarkupSelector(source) }),
    serialize: (output, context, note) => serializeFields(parseTemplateOutput(output), context, note),
  },
  calert: {
    getOutputMode(source) {
      const resolveMarkup = createMarkupSelector(source);
      return { kind: "json", resolveMarkup: (path) => resolveMarkup(["cardsV2", ...path]) };
    },
    serialize(text, card, context, note) {
      const cardsV2 = card.trim() === "" ? [] : [parseTemplateOutput(card)];
      return serializeFields({ text, cardsV2 }, context, note);
    },
  },
};

function serializeCard(card: Card, context: MessageContext): SerializedMessage {
  const { title, subtitle, preview, sections, links } = card;
  const cardSections: { widgets: object[] }[] = sections.map(({ text, isCollapsible }) => ({
    widgets: [{ textParagraph: { text, maxLines: isCollapsible ? MAX_UNCOLLAPSED_LINES : undefined } }],
  }));
  const linkWidgets = createLinkWidgets(links);
  if (linkWidgets.length > 0) cardSections.push({ widgets: linkWidgets });
  const header = title === "" ? undefined : { title, subtitle: subtitle || undefined };
  const message = {
    text: prependMentions("", context),
    fallbackText: UNFORMATTED.escape(preview),
    cardsV2: [{ cardId: "alertyg", card: { header, sections: cardSections } }],
    thread: createThreadField(context),
  };
  // If `text` is set, the push notification shows it instead of `fallbackText`, so it must include the preview.
  if (message.text !== undefined) message.text += ` ${CHAT_TEXT.escape(preview)}`;
  return serializeMessage(message, sections.length + linkWidgets.length);
}

// A loop, because `Object.groupBy` adds 4% to the CPU time of a card.
function createLinkWidgets(links: readonly Link[]): object[] {
  const buttons = [];
  const httpLinks = [];
  for (const link of links) {
    if (!link.url.startsWith("https:")) httpLinks.push(link);
    else buttons.push({ text: link.label, onClick: { openLink: { url: link.url } } });
  }
  const widgets: object[] = buttons.length > 0 ? [{ buttonList: { buttons } }] : [];
  if (httpLinks.length > 0) widgets.push(createLinkWidget(httpLinks));
  return widgets;
}

/** Parses template output, converts field names to camel case, and removes invalid links. */
function parseTemplateOutput(output: string): JsonObject {
  const normalizeValue = (value: unknown, parent: string, key: string): unknown => {
    if (typeof value === "string") return isFormatted([parent, key]) ? HTML.sanitize(value) : value;
    if (Array.isArray(value)) return value.map((item) => normalizeValue(item, parent, key));
    if (!isObject(value)) return value;
    const entries = Object.entries(value).map(([name, child]) => [
      name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()),
      normalizeValue(child, key, name),
    ]);
    return Object.fromEntries(entries);
  };
  return normalizeValue(parseObject(output), "", "") as JsonObject;
}

function serializeFields(fields: JsonObject, context: MessageContext, note: string): SerializedMessage {
  const { cards, maxWidgetCount } = sanitizeCards(fields.cardsV2);
  const text = isBlank(fields.text) ? "" : asString(fields.text);
  if (text === "" && cards.length === 0 && fields.cards === undefined) {
    throw new Error("the template wrote a message with no text and no card");
  }
  const card = cards[0]?.card;
  const title = isObject(card) && isObject(card.header) ? card.header.title : undefined;
  const message = {
    ...fields,
    text: prependMentions([note, text].filter(Boolean).join("\n"), context),
    fallbackText: fields.fallbackText ?? title,
    cardsV2: cards.length > 0 ? cards : undefined,
    thread: fields.thread ?? createThreadField(context),
  };
  return serializeMessage(message, maxWidgetCount);
}

function prependMentions(text: string, { mentions }: MessageContext): string | undefined {
  if (mentions.length === 0) return text || undefined;
  const tags = new Set(mentions.map((mention) => `<users/${mention.replace("users/", "")}>`));
  return [...tags, text].join(" ").trimEnd();
}

function createThreadField({ thread }: MessageContext): { threadKey: string } | undefined {
  return thread === undefined ? undefined : { threadKey: thread };
}

function serializeMessage(message: JsonObject & { text?: string }, widgetCount: number): SerializedMessage {
  const body = toJson(message);
  const sizeRatio = Math.max(
    Buffer.byteLength(body) / MAX_MESSAGE_BYTES,
    widgetCount / MAX_WIDGETS_PER_CARD,
    (message.text?.length ?? 0) / MAX_TEXT_LENGTH,
  );
  return { body, sizeRatio };
}
