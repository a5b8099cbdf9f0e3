import { isObject, type JsonObject } from "../../common/json.ts";
import { UNFORMATTED } from "../../markup/homoglyphs.ts";
import { escapeHtml } from "../../markup/html.ts";
import { joinWithinLimit } from "../../markup/join.ts";
import { sanitizeUrl, URL_MARKUP } from "../../markup/url.ts";
import type { Card, Format, MessageContext, SerializedMessage } from "../../render/format.ts";
import type { MarkupContext } from "../../template/engine.ts";
import { COLORS } from "../colors.ts";
import { asString, filterObjects, isBlank, parseObject, toJson } from "../json-body.ts";
import { formatMentions } from "./mentions.ts";
import { MRKDWN, stripMrkdwnSyntax } from "./mrkdwn.ts";

// https://docs.slack.dev/reference/block-kit/blocks, and the comments in the package @slack/types
const MAX_BLOCKS = 50;
const MAX_TEXT_OBJECT_LENGTH = 3000;
const MAX_HEADER_LENGTH = 150;
const MAX_FIELD_LENGTH = 2000;
const MAX_FIELDS = 10;
const MAX_CONTEXT_ELEMENTS = 10;
const MAX_ACTIONS = 25;
// Slack's recommendation for its Web API. It documents no limit for a webhook's `text`.
const MAX_TEXT_LENGTH = 4000;
// https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks
const MAX_ATTACHMENTS = 100;
// The length of the blocks as JSON. The limit behind `msg_blocks_too_long` is undocumented. The error is
// reported from about 13,200 characters, and from 11,341 characters of text with many blocks:
// https://github.com/slackapi/bolt-js/issues/2509 and https://github.com/slackapi/bolt-js/issues/2867
export const MAX_TOTAL_BLOCK_LENGTH = 12_000;

const URL_FIELD = /(?:^|_)(?:url|link)$|^(?:author|footer)_icon$/;
const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

// Without `verbatim`, Slack converts some words to mentions automatically.
const createMrkdwn = (text: string): JsonObject => ({ type: "mrkdwn", text, verbatim: true });
const createPlainText = (text: string): JsonObject => ({ type: "plain_text", text, emoji: false });
const createSection = (text: string): JsonObject => ({ type: "section", text: createMrkdwn(text) });
const createContextBlock = (element: JsonObject): JsonObject => ({ type: "context", elements: [element] });
const joinWords = (...words: string[]): string => words.filter(Boolean).join(" ");

export const SLACK_FORMAT: Format = {
  markup: MRKDWN,
  titleMarkup: UNFORMATTED,
  plainMarkup: MRKDWN,
  maxTitleLength: MAX_HEADER_LENGTH,
  maxSectionLength: MAX_TEXT_OBJECT_LENGTH,
  serializeCard,
  serializePlain: (text, { mentions }) =>
    serializeMessage({ text: joinWords(formatMentions(mentions), text), ...NO_PREVIEWS }),
  payload: {
    getOutputMode: () => ({ kind: "json", resolveMarkup: getMarkupAtPath }),
    serialize: serializePayload,
  },
};

function serializeCard(card: Card, { mentions }: MessageContext): SerializedMessage {
  const { title, subtitle, preview, displayLevel, sections, links } = card;
  const tags = formatMentions(mentions);
  const summary = MRKDWN.escape(preview);
  const headerBlocks = [
    ...(title === "" ? [] : [{ type: "header", text: createPlainText(title) }]),
    ...(tags === "" ? [] : [createSection(tags)]),
  ];
  const formattedLinks = links.map(({ url, label }) => MRKDWN.link(escapeHtml(url), label));
  const texts = sections.map(({ text }) => text);
  const blocks = [
    ...(subtitle === "" ? [] : [createContextBlock(createPlainText(subtitle))]),
    ...joinWithinLimit(texts, "\n\n", MAX_TEXT_OBJECT_LENGTH).map(createSection),
    // Not buttons: a click would send the app an interaction that nothing acknowledges.
    ...joinWithinLimit(formattedLinks, " · ", MAX_TEXT_OBJECT_LENGTH).map((text) =>
      createContextBlock(createMrkdwn(text)),
    ),
  ];
  return serializeMessage({
    // With `blocks`, `text` is used only for notifications. Without them, it would duplicate the attachment.
    ...(headerBlocks.length > 0 && { text: joinWords(tags, summary), blocks: headerBlocks }),
    // Only an attachment has the coloured bar.
    attachments: blocks.length > 0 ? [{ color: COLORS[displayLevel], fallback: summary, blocks }] : undefined,
    ...NO_PREVIEWS,
  });
}

/** A path does not identify `plain_text`, so all text is escaped as `mrkdwn`; `sanitizeValue` reverts that. */
function getMarkupAtPath(path: readonly string[]): MarkupContext {
  return URL_FIELD.test(path.at(-1) ?? "") ? URL_MARKUP : MRKDWN;
}

/** Drops empty text and invalid URLs (e.g. from a missing annotation), which make Slack reject the message. */
function sanitizeValue(key: string, value: unknown): unknown {
  if (typeof value === "string")
    return URL_FIELD.test(key) ? sanitizeUrl(value) || undefined : MRKDWN.sanitize(value);
  if (Array.isArray(value)) {
    const items = value.filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (!isObject(value)) return value;
  const { text } = value;
  const type = asString(value.type);
  if ((type === "mrkdwn" || type === "plain_text") && isBlank(text)) return undefined;
  if (type === "mrkdwn") return { verbatim: true, ...value };
  if (type === "plain_text") return { ...value, text: UNFORMATTED.escape(stripMrkdwnSyntax(asString(text))) };
  if (type === "text") return text ? { ...value, text: stripMrkdwnSyntax(asString(text)) } : undefined;
  const requiredValues: Record<string, unknown> = {
    header: text,
    section: text ?? value.fields,
    context: value.elements,
    actions: value.elements,
    button: text && (value.url ?? value.value),
    image: value.image_url ?? value.slack_file,
  };
  return Object.hasOwn(requiredValues, type) && requiredValues[type] === undefined ? undefined : value;
}

function serializePayload(output: string, { mentions }: MessageContext, note: string): SerializedMessage {
  const message = parseObject(output, sanitizeValue);
  const blocks = filterObjects(message.blocks);
  if (isBlank(message.text) && blocks.length === 0 && message.attachments === undefined) {
    throw new Error("the template wrote a message with no text, no block and no attachment");
  }
  const prefix = joinWords(formatMentions(mentions), note);
  if (prefix === "") return serializeMessage(message);
  return serializeMessage({
    ...message,
    text: [prefix, asString(message.text)].filter(Boolean).join("\n"),
    blocks: blocks.length > 0 ? [createSection(prefix), ...blocks] : undefined,
  });
}

function serializeMessage(message: JsonObject): SerializedMessage {
  const attachments = filterObjects(message.attachments);
  const blocks = [message, ...attachments].flatMap((container) => filterObjects(container.blocks));
  const sizeRatios = [
    asString(message.text).length / MAX_TEXT_LENGTH,
    blocks.length / MAX_BLOCKS,
    attachments.length / MAX_ATTACHMENTS,
  ];
  // A per-block limit counts only when exceeded, because more text can go in another block.
  const checkLimit = (count: number, limit: number): void =>
    void (count > limit && sizeRatios.push(count / limit));
  const checkTextLength = (container: unknown, limit: number): void =>
    checkLimit(isObject(container) ? asString(container.text).length : 0, limit);
  for (const block of blocks) {
    const [fields, elements] = [filterObjects(block.fields), filterObjects(block.elements)];
    checkTextLength(block.text, block.type === "header" ? MAX_HEADER_LENGTH : MAX_TEXT_OBJECT_LENGTH);
    for (const field of fields) checkTextLength(field, MAX_FIELD_LENGTH);
    for (const element of elements) checkTextLength(element, MAX_TEXT_OBJECT_LENGTH);
    checkLimit(fields.length, MAX_FIELDS);
    if (block.type === "context") checkLimit(elements.length, MAX_CONTEXT_ELEMENTS);
    if (block.type === "actions") checkLimit(elements.length, MAX_ACTIONS);
  }
  let totalLength = JSON.stringify(blocks).length;
  for (const { text } of attachments) totalLength += asString(text).length;
  return { body: toJson(message), sizeRatio: Math.max(totalLength / MAX_TOTAL_BLOCK_LENGTH, ...sizeRatios) };
}
