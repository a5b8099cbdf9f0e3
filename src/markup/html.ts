import { compileEscapeContexts, type RichMarkup } from "./markup.ts";
import { createUrlContexts, sanitizeUrl } from "./url.ts";

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const CHARACTERS = new Map([
  ...Object.entries(ENTITIES).map(([to, from]) => [from, to] as const),
  ["&nbsp;", " "],
]);
const SPAN = /^<(a|b|i|u|s|em|strong|font|span|code|pre|ul|ol|li|time)[\s>]/i;
const ANCHOR = /<a\s[^<>]*?href\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)')[^<>]*>|<\/a>/gi;

const toEntity = (character: string): string => ENTITIES[character] ?? `&#${character.codePointAt(0)};`;

export function escapeHtml(text: string): string {
  if (!/[&<>]/.test(text)) return text;
  return text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
}

function escapeAttribute(text: string): string {
  return text.replace(/[&<>"']/g, toEntity);
}

function decodeEntities(html: string): string {
  return html.replace(/&(?:#(\d{1,6})|[a-z]+);/g, (entity, code) =>
    code ? String.fromCodePoint(Number(code)) : (CHARACTERS.get(entity) ?? entity),
  );
}

/** Replaces a link that has an invalid or script URL with its label. */
function removeInvalidLinks(html: string): string {
  let isInvalid = false;
  return html.replace(ANCHOR, (tag, doubleQuoted, singleQuoted) => {
    const href: string | undefined = doubleQuoted ?? singleQuoted;
    if (href !== undefined) isInvalid = !/^mailto:./i.test(href) && sanitizeUrl(decodeEntities(href)) === "";
    const replacement = isInvalid ? "" : tag;
    if (href === undefined) isInvalid = false;
    return replacement;
  });
}

/** The HTML subset of cards and email. `escapeText` escapes data between tags. */
export function createHtmlMarkup(escapeText: (text: string) => string = escapeHtml): RichMarkup {
  const { text } = compileEscapeContexts({
    text: {
      escape: escapeText,
      transitions: [
        [/<\/?[a-z]/, "tag"],
        [/<\/?$/, "bracket"],
      ],
    },
    // After a "<" in the template, data must not become a tag name.
    bracket: {
      escape: (data) => escapeText(data).replace(/^[a-z/!?]/i, toEntity),
      transitions: [
        [/\/?[a-z]/, "tag"],
        [/(?:)/, "text"],
      ],
      afterData: () => "text",
    },
    tag: {
      escape: (data) => data.replace(/[&<>"'`=\s]/g, toEntity),
      transitions: [
        [/>/, "text"],
        [/(?:href|src)\s*=\s*"/, "doublePath"],
        [/(?:href|src)\s*=\s*'/, "singlePath"],
        [/"/, "double"],
        [/'/, "single"],
      ],
    },
    double: { escape: escapeAttribute, transitions: [[/"/, "tag"]] },
    single: { escape: escapeAttribute, transitions: [[/'/, "tag"]] },
    ...createUrlContexts("doublePath", "doubleQuery", [[/"/, "tag"]], escapeAttribute),
    ...createUrlContexts("singlePath", "singleQuery", [[/'/, "tag"]], escapeAttribute),
  });
  return Object.assign(text, {
    tokenPattern: /<\/?[a-z][^<>]*>|&#?\w{1,8};/gi,
    getClosingToken(token: string): string | undefined {
      const name = SPAN.exec(token)?.[1];
      return name && `</${name}>`;
    },
    lineBreak: "<br>",
    bold: (inner: string) => `<b>${inner}</b>`,
    // This grey is legible in both the light and the dark theme.
    muted: (inner: string) => `<font color="#80868b">${inner}</font>`,
    link: (url: string, label: string) => `<a href="${url}">${label}</a>`,
    toText: (html: string) =>
      decodeEntities(html.replace(/<br\s*\/?>/gi, "\n").replace(/<\/?[a-z][^<>]*(?:>|$)/gi, "")),
    sanitize: removeInvalidLinks,
  });
}

export const HTML = createHtmlMarkup();
