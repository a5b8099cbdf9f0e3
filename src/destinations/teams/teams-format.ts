import { isObject, type JsonObject } from "../../common/json.ts";
import { replaceMarkupWithHomoglyphs, ZERO_WIDTH_SPACE } from "../../markup/homoglyphs.ts";
import { escapeHtml, HTML } from "../../markup/html.ts";
import { compileEscapeContexts } from "../../markup/markup.ts";
import { createUrlContexts, percentEncode, sanitizeUrl, URL_MARKUP } from "../../markup/url.ts";
import type { Card, DisplayLevel, Format, MessageContext, SerializedMessage } from "../../render/format.ts";
import type { MarkupContext } from "../../template/engine.ts";
import { asString, filterObjects, isBlank, parseObject, toJson } from "../json-body.ts";
import { PLAIN_FORMAT } from "../plain-format.ts";
import { createTextBlocks, createTextRun, escapeTextRun } from "./text-runs.ts";

// The limit is "about 28 KB". A larger message fails in the flow after a 202 response, so keep a margin:
// https://learn.microsoft.com/en-us/connectors/teams/
export const MAX_MESSAGE_BYTES = 26_000;
// Teams puts further actions in an overflow menu: https://github.com/MicrosoftDocs/bot-docs/issues/2161
const MAX_ACTIONS = 6;
const ADAPTIVE_CARD = "application/vnd.microsoft.card.adaptive";
const SUBTLE = { isSubtle: true };

const STYLES: Readonly<Record<DisplayLevel, string>> = {
  critical: "attention",
  warning: "warning",
  info: "accent",
  resolved: "good",
};

export const TEAMS_FORMAT: Format = {
  ...PLAIN_FORMAT,
  markup: HTML,
  serializeCard,
  serializePlain: (text, context) =>
    serializeMessage([{ body: createTextBlocks(escapeHtml(text)) }], context),
  payload: {
    getOutputMode: () => ({ kind: "json", resolveMarkup: getMarkupAtPath }),
    serialize: serializePayload,
  },
};

function serializeCard(card: Card, context: MessageContext): SerializedMessage {
  const { title, subtitle, preview, displayLevel, sections, links } = card;
  const items = [
    { type: "RichTextBlock", inlines: [createTextRun(title, { weight: "Bolder", size: "Medium" })] },
    subtitle && { type: "RichTextBlock", spacing: "None", inlines: [createTextRun(subtitle, SUBTLE)] },
  ].filter(Boolean);
  const header = { type: "Container", style: STYLES[displayLevel], bleed: true, items };
  const overflowLinks = links.slice(MAX_ACTIONS).map(({ url, label }) => HTML.link(escapeHtml(url), label));
  const texts = [...sections.map(({ text }) => text), overflowLinks.join(" · ")];
  const content = {
    fallbackText: escapeTextRun(replaceMarkupWithHomoglyphs(preview)),
    body: [...(title === "" ? [] : [header]), ...texts.flatMap(createTextBlocks)],
    actions: links
      .slice(0, MAX_ACTIONS)
      .map(({ url, label }) => ({ type: "Action.OpenUrl", title: label, url })),
  };
  return serializeMessage([content], context);
}

// A TextBlock, and the title and value of a fact, are parsed as Markdown:
// https://learn.microsoft.com/en-us/microsoftteams/platform/task-modules-and-cards/cards/cards-format
const escapeMarkdown = (data: string): string =>
  escapeTextRun(replaceMarkupWithHomoglyphs(data))
    .replace(/[\\[\]]/g, (marker) => ({ "[": "［", "]": "］" })[marker] ?? "⧵")
    .replace(/(?<=^[ \t]{0,8})(?:\+|\d{1,9}\.)(?= )/gm, `$&${ZERO_WIDTH_SPACE}`);

const MARKDOWN = compileEscapeContexts({
  text: { escape: escapeMarkdown, transitions: [[/\]\(/, "path"]] },
  ...createUrlContexts("path", "query", [[/[)\n]/, "text"]], (url) => url.replace(/[()]/g, percentEncode)),
}).text;

const TEXT_RUN: MarkupContext = { escape: escapeTextRun };

function getMarkupAtPath(path: readonly string[]): MarkupContext | undefined {
  const field = path.slice(-2).join(".");
  if (/url$/i.test(field)) return URL_MARKUP;
  if (/(?:^|\.)inlines(?:\.text)?$/.test(field)) return TEXT_RUN;
  return /\.text$|^facts\.|fallbackText$/.test(field) ? MARKDOWN : undefined;
}

/** Drops empty text and invalid links (e.g. from a missing annotation), which make the card fail silently. */
function sanitizeValue(_key: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  if (value.type === "TextBlock" && isBlank(value.text)) return undefined;
  const needsUrl =
    value.type === "Action.OpenUrl" || (value.type === "Image" && !asString(value.url).startsWith("data:"));
  return needsUrl && sanitizeUrl(asString(value.url)) === "" ? undefined : value;
}

/** The template may write the whole message or only its card. */
function serializePayload(output: string, context: MessageContext, note: string): SerializedMessage {
  const parsed = parseObject(output, sanitizeValue);
  const cards =
    parsed.type === "AdaptiveCard"
      ? [parsed]
      : filterObjects(filterObjects(parsed.attachments).map(({ content }) => content));
  if (cards.length === 0 || cards.some((card) => filterObjects(card.body).length === 0)) {
    throw new Error(
      "expected the template to write an Adaptive Card with a body, or a message of such cards",
    );
  }
  return serializeMessage(cards, context, note);
}

// https://learn.microsoft.com/en-us/microsoftteams/platform/task-modules-and-cards/cards/cards-format
function addMentionsAndNote(card: JsonObject, { mentions }: MessageContext, note: string): JsonObject {
  const templateOptions = isObject(card.msteams) ? card.msteams : {};
  const mentionEntities = [...new Set(mentions)].map((id) => ({
    type: "mention",
    text: `<at>${id}</at>`,
    mentioned: { id, name: id },
  }));
  const entities = [...filterObjects(templateOptions.entities), ...mentionEntities];
  const footerText = [...mentionEntities.map(({ text }) => text), note].join(" ").trim();
  const footer = footerText === "" ? [] : [{ type: "TextBlock", text: footerText, wrap: true }];
  return {
    ...card,
    body: [...filterObjects(card.body), ...footer],
    msteams: { width: "Full", ...templateOptions, entities: entities.length > 0 ? entities : undefined },
  };
}

function serializeMessage(cards: JsonObject[], context: MessageContext, note = ""): SerializedMessage {
  const attachments = cards.map((card, index) => ({
    contentType: ADAPTIVE_CARD,
    contentUrl: null,
    content: {
      type: "AdaptiveCard",
      version: "1.4",
      ...(index === 0 ? addMentionsAndNote(card, context, note) : card),
    },
  }));
  const body = toJson({ type: "message", attachments });
  // The flow embeds the card in a JSON string, so the limit applies to the escaped size.
  return { body, sizeRatio: Buffer.byteLength(JSON.stringify(body)) / MAX_MESSAGE_BYTES };
}
