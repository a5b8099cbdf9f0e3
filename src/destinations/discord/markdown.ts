// https://discord.com/developers/docs/reference#message-formatting

import { createAutolinkEscaper } from "../../markup/autolink.ts";
import { createHtmlConverter } from "../../markup/convert-html.ts";
import { replaceMarkupWithHomoglyphs, ZERO_WIDTH_SPACE } from "../../markup/homoglyphs.ts";
import { compileEscapeContexts, type RichMarkup } from "../../markup/markup.ts";
import { createUrlContexts, percentEncode, sanitizeUrl } from "../../markup/url.ts";
import type { MarkupContext } from "../../template/engine.ts";

// Splitting can put any word at the start of a line, so headings and lists are escaped everywhere.
// Colons are escaped in URLs and in emoji-like text, such as the recording rule `job:up:sum`.
const MARKERS =
  /[\\*_~`|<>[\]]|[#-](?=\s|$)|\.(?=\s)(?<=(?:^|\s)\d{1,9}\.)|:(?=\/\/|(?!\d\d:)[\w+-]{1,40}:)/g;
// A backslash does not escape a mention.
const MENTION = /@(?=everyone|here|[!&]?\d{15})/g;
const MASKED_LINK = /\\.|\[([^[\]\n]*)\]\(<?([^\s()<>]*)>?\)/g;

const escapeMentions = (text: string): string => text.replace(MENTION, `@${ZERO_WIDTH_SPACE}`);
const escapeText = (data: string): string => escapeMentions(data.replace(MARKERS, "\\$&"));
const escapeCode = (data: string): string => escapeMentions(data.replaceAll("`", "ˋ"));

export const escapeUrl = (url: string): string => url.replace(/[()*]|@(?=everyone|here)/g, percentEncode);

/** In a link label, backslashes are displayed literally, and a URL disables the link. */
function escapeLabel(data: string): string {
  const label = replaceMarkupWithHomoglyphs(
    data.replace(/\s+/g, " ").replaceAll("://", `:${ZERO_WIDTH_SPACE}//`),
  );
  const homoglyphs: Record<string, string> = { "[": "［", "]": "］", "\\": "⧵", "|": "∣" };
  return escapeMentions(label.replace(/[[\]\\|]/g, (marker) => homoglyphs[marker] as string));
}

// Angle brackets delimit the URL and suppress its preview.
const escapeData = createAutolinkEscaper(escapeText, (url) => `<${escapeUrl(url)}>`);

const { text } = compileEscapeContexts({
  text: {
    escape: escapeData,
    decodesEntities: false,
    transitions: [
      [/\\./, "text"],
      [/```/, "fence"],
      [/`/, "code"],
      [/\[/, "label"],
      [/https?:\/\//, "barePath"],
    ],
  },
  fence: { escape: escapeCode, decodesEntities: false, transitions: [[/```/, "text"]] },
  code: { escape: escapeCode, decodesEntities: false, transitions: [[/`/, "text"]] },
  label: {
    escape: escapeLabel,
    decodesEntities: false,
    transitions: [
      [/\]\(/, "path"],
      [/[\]\n]/, "text"],
    ],
  },
  ...createUrlContexts("path", "query", [[/[)\n]/, "text"]], escapeUrl),
  ...createUrlContexts("barePath", "bareQuery", [[/[\s>]/, "text"]], escapeUrl),
});

export const MARKDOWN: RichMarkup = Object.assign(text, {
  tokenPattern: /\\.|<https?:[^\s<>]{1,1500}>|\[[^[\]\n]{1,500}\]\([^\s()]{1,3300}\)|\*\*|```|`/gi,
  getClosingToken: (token: string) => (/^[*`]/.test(token) ? token : undefined),
  lineBreak: "\n",
  bold: (inner: string) => `**${inner}**`,
  muted: (inner: string) => `-# ${inner}`,
  link: (url: string, label: string) => `[${label}](${url})`,
  toText: (markdown: string) =>
    markdown
      .replace(MASKED_LINK, (match, label?: string) => label ?? match)
      .replace(/\\(.)|<(https?:[^\s<>]*)>|[*`]|__|~~|^-?#+ /gm, "$1$2"),
  sanitize: (markdown: string) =>
    markdown.replace(MASKED_LINK, (match, label?: string, url = "") =>
      label === undefined || sanitizeUrl(url) !== "" ? match : label,
    ),
  fromHtml: createHtmlConverter({
    text: escapeData,
    code: (code) => `\`${escapeCode(code)}\``,
    link: (url, label) => `[${escapeLabel(label)}](${escapeUrl(url)})`,
    markers: [
      ["italic", "_"],
      ["bold", "**"],
      ["strike", "~~"],
    ],
  }),
});

/** For embed titles and field names, which support styles but not links. */
export const TITLE: MarkupContext = { escape: escapeText };
