// Google documents no escape syntax for `text`, so markup characters become homoglyphs:
// https://developers.google.com/workspace/chat/format-messages

import { createAngleLinkContexts, OPENING_BRACKET } from "../../markup/angle-links.ts";
import { encodeMarkupInUrl, replaceMarkupWithHomoglyphs, UNFORMATTED } from "../../markup/homoglyphs.ts";
import { createHtmlMarkup, escapeHtml, HTML } from "../../markup/html.ts";
import { compileEscapeContexts } from "../../markup/markup.ts";
import { createUrlContexts, URL_MARKUP } from "../../markup/url.ts";
import type { MarkupResolver } from "../../template/engine.ts";

const escapeLabel = (data: string): string =>
  replaceMarkupWithHomoglyphs(data.replace(/\s+/g, " ")).replaceAll(">", "›");

// In a template such as `<users/{{ .Labels.owner }}>`, data may only be a number. Other data closes the tag first.
const escapeTarget = (data: string): string => (/^\d+$/.test(data) ? data : `>${escapeLabel(data)}`);

/** A message's `text`, where `<…>` is a mention or a link. */
export const CHAT_TEXT = compileEscapeContexts({
  text: {
    escape: replaceMarkupWithHomoglyphs,
    transitions: [...OPENING_BRACKET, [/https?:\/\//, "barePath"]],
  },
  target: {
    escape: escapeTarget,
    afterData: (escaped) => (escaped.startsWith(">") ? "text" : "target"),
    transitions: [
      [/<$/, "bracket"],
      [/chat-user/, "label"],
      [/:/, "path"],
      [/\|/, "label"],
      [/[>\s]/, "text"],
    ],
  },
  label: { escape: escapeLabel, transitions: [...OPENING_BRACKET, [/>/, "text"]] },
  ...createAngleLinkContexts(escapeLabel),
  ...createUrlContexts("barePath", "bareQuery", [...OPENING_BRACKET, [/\s/, "text"]], encodeMarkupInUrl),
}).text;

const HTML_OR_MARKDOWN = createHtmlMarkup((data) => escapeHtml(replaceMarkupWithHomoglyphs(data)));

const FORMATTED_FIELDS = new Set([
  "textparagraph.text",
  "decoratedtext.text",
  "contenttext.text",
  "toplabeltext.text",
  "bottomlabeltext.text",
  "sections.header",
  "keyvalue.content",
]);

/** Normalizes the name, because Chat also accepts snake case. */
function getFieldName(path: readonly string[]): string {
  return path.slice(-2).join(".").replaceAll("_", "").toLowerCase();
}

export function isFormatted(path: readonly string[]): boolean {
  return FORMATTED_FIELDS.has(getFieldName(path));
}

/** Needs the template's `source`, because a path does not show whether a paragraph uses Markdown. */
export function createMarkupSelector(source: string): MarkupResolver {
  const formatted = source.includes("MARKDOWN") ? HTML_OR_MARKDOWN : HTML;
  return (path) => {
    const field = getFieldName(path);
    if (field === "text") return CHAT_TEXT;
    if (/ur[il]$/.test(field)) return URL_MARKUP;
    return FORMATTED_FIELDS.has(field) ? formatted : UNFORMATTED;
  };
}
