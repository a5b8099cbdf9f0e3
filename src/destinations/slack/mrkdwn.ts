// Slack has entities only for "&", "<" and ">", so other markup characters become homoglyphs:
// https://docs.slack.dev/messaging/formatting-message-text

import { createAngleLinkContexts, OPENING_BRACKET } from "../../markup/angle-links.ts";
import { createAutolinkEscaper } from "../../markup/autolink.ts";
import { createHtmlConverter } from "../../markup/convert-html.ts";
import { replaceMarkupWithHomoglyphs, ZERO_WIDTH_SPACE } from "../../markup/homoglyphs.ts";
import { escapeHtml } from "../../markup/html.ts";
import { compileEscapeContexts, type RichMarkup } from "../../markup/markup.ts";
import { createUrlContexts, sanitizeUrl } from "../../markup/url.ts";

const CHARACTERS: Readonly<Record<string, string>> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const LINK = /<([^<>|]*)(?:\|([^<>]*))?>/g;

// Without `verbatim`, as in attachment fields, Slack can parse these words as mentions.
const escapeMentions = (text: string): string =>
  text.replace(/@(?=here|channel|everyone)/gi, `@${ZERO_WIDTH_SPACE}`);

function escapeText(data: string): string {
  // At the start of a line, even "&gt;" opens a quote, so homoglyphs are substituted before ">" is escaped.
  const replaced = replaceMarkupWithHomoglyphs(data.replaceAll("&", "&amp;").replaceAll("<", "&lt;"));
  return escapeMentions(replaced.replaceAll(">", "&gt;"));
}

const escapeData = createAutolinkEscaper(escapeText, (url) => `<${escapeHtml(url)}>`);
const escapeCode = (data: string): string => escapeMentions(escapeHtml(data.replaceAll("`", "ˋ")));
const collapseWhitespace = (data: string): string => data.replace(/\s+/g, " ");
const escapeLabel = (data: string): string => escapeText(collapseWhitespace(data));

const { text } = compileEscapeContexts({
  text: {
    escape: escapeData,
    transitions: [
      [/```/, "fence"],
      [/`/, "code"],
      [/\*(?=\S|$)/, "bold"],
      ...OPENING_BRACKET,
      [/https?:\/\//, "barePath"],
    ],
  },
  // A style cannot span lines.
  bold: {
    escape: (data) => escapeData(collapseWhitespace(data)),
    transitions: [[/[*\n]/, "text"], ...OPENING_BRACKET],
  },
  fence: { escape: escapeCode, transitions: [[/```/, "text"]] },
  code: { escape: (data) => escapeCode(collapseWhitespace(data)), transitions: [[/[`\n]/, "text"]] },
  // In a template such as `<@{{ .Labels.owner }}>`, data may only be a member id.
  target: {
    escape: (data) =>
      /^[A-Z\d]+$/.test(data) && /\d/.test(data) ? data : ZERO_WIDTH_SPACE + escapeLabel(data),
    transitions: [
      [/:/, "path"],
      [/\|/, "label"],
      [/[>\n]/, "text"],
    ],
  },
  label: { escape: escapeLabel, transitions: [[/>/, "text"]] },
  ...createAngleLinkContexts(escapeLabel, escapeHtml),
  ...createUrlContexts("barePath", "bareQuery", [[/\s/, "text"]], escapeHtml),
});

/** Removes link brackets and decodes entities, for a field that is displayed literally. */
export function stripMrkdwnSyntax(mrkdwn: string): string {
  return mrkdwn
    .replace(LINK, (_, target: string, label?: string) => label ?? target)
    .replace(/&(?:amp|lt|gt);/g, (entity) => CHARACTERS[entity] as string);
}

export const MRKDWN: RichMarkup = Object.assign(text, {
  tokenPattern: /<[^<>]{1,2900}>|&(?:amp|lt|gt);|```|[*`]/g,
  getClosingToken: (token: string) => (/^[*`]/.test(token) ? token : undefined),
  lineBreak: "\n",
  bold: (inner: string) => `*${collapseWhitespace(inner)}*`,
  muted: (inner: string) => `_${inner}_`,
  link: (url: string, label: string) => `<${url}|${label}>`,
  toText: (mrkdwn: string) => stripMrkdwnSyntax(mrkdwn.replace(/[*`~]/g, "")),
  sanitize: (mrkdwn: string) =>
    mrkdwn.replace(LINK, (match, target: string, label?: string) => {
      const isValid =
        /^(?:[@#!]|mailto:)[^\u200b]/.test(target) || sanitizeUrl(stripMrkdwnSyntax(target)) !== "";
      return isValid ? match : (label ?? target);
    }),
  fromHtml: createHtmlConverter({
    text: escapeData,
    code: (code) => `\`${escapeCode(code)}\``,
    link: (url, label) => `<${escapeHtml(url)}|${escapeLabel(label)}>`,
    markers: [
      ["italic", "_"],
      ["bold", "*"],
      ["strike", "~"],
    ],
  }),
});
