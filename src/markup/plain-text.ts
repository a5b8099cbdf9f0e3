import { createHtmlConverter } from "./convert-html.ts";
import type { RichMarkup } from "./markup.ts";

const identity = (text: string): string => text;
const formatLink = (url: string, label: string): string => (label === url ? url : `${label} (${url})`);

/** Text with no markup, which needs no escaping. */
export const PLAIN_TEXT: RichMarkup = {
  escape: identity,
  lineBreak: "\n",
  bold: identity,
  muted: identity,
  link: formatLink,
  toText: identity,
  sanitize: identity,
  fromHtml: createHtmlConverter({ text: identity, code: identity, link: formatLink, markers: [] }),
};
