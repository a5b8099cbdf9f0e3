import { truncateText } from "../../common/truncate.ts";
import { ZERO_WIDTH_SPACE } from "../../markup/homoglyphs.ts";
import { createHtmlMarkup, escapeHtml } from "../../markup/html.ts";
import type { Format, MessageContext, SerializedMessage } from "../../render/format.ts";
import { toJson } from "../json-body.ts";
import { formatCardAsText, PLAIN_FORMAT } from "../plain-format.ts";
import { convertNewlinesToBreaks, renderHtmlBody } from "./html-body.ts";

// Google documents no limit, but Gmail is reported to clip HTML after about 102 KB, depending on the
// encoding: https://www.spamresource.com/2022/01/what-is-gmail-clipping-and-what-to-do.html
export const MAX_PART_BYTES = 80_000;

/** The JSON in `SendRequest.body`. The sender adds the addresses, so they are not stored or displayed. */
export interface Mail {
  readonly subject: string;
  readonly text: string;
  readonly html?: string;
  readonly thread?: string;
  /** Additional recipients of this message only. */
  readonly mentions: readonly string[];
}

const MAIL_HTML = createHtmlMarkup((data) => escapeHtml(data).replace(/\r?\n/g, "<br>"));

export const EMAIL_FORMAT: Format = {
  ...PLAIN_FORMAT,
  markup: MAIL_HTML,
  serializeCard(card, context) {
    const text = formatCardAsText(card, (html) => convertHtmlToText(convertNewlinesToBreaks(html)));
    // Include the subtitle: an inbox lists only subjects, and Gmail groups emails with the same subject.
    const subject = [card.title, card.subtitle].filter(Boolean).join(" · ") || card.preview;
    return serializeMessage(subject, text, renderHtmlBody(card), context);
  },
  serializePlain: (text, context, title) => serializeMessage(title, text, undefined, context),
  payload: {
    getOutputMode: () => ({ kind: "markup", markup: MAIL_HTML }),
    serialize(output, context, note, title) {
      const noteHtml = note && `<p style="color:#59636e">${escapeHtml(note)}</p>`;
      const html = MAIL_HTML.sanitize(output).replace(/<\/body>|$/i, (end) => noteHtml + end);
      return serializeMessage(title(), convertHtmlToText(html), html, context);
    },
  },
};

/** Returns the visible text of `html`, with the URL of each link. */
function convertHtmlToText(html: string): string {
  const simplified = html
    .replace(/<(head|style|script)[\s>].*?<\/\1>|<![^<>]*>/gis, "")
    .replace(/\s+/g, (whitespace) => (whitespace.includes("\n") ? " " : whitespace))
    .replace(/<a\s[^<>]*?href\s*=\s*["']([^"'<>]*)["'][^<>]*>(.*?)<\/a>/gi, "$2 ($1)")
    .replace(/<\/(?:p|div|h\d|li|tr|pre)>/gi, "<br>")
    .replace(/<\/t[dh]>/gi, " ");
  return MAIL_HTML.toText(simplified).trim();
}

/** Returns one line that contains no encoded word: https://www.rfc-editor.org/rfc/rfc2047 */
function formatSubject(title: string): string {
  const line = title.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return truncateText(line, PLAIN_FORMAT.maxTitleLength).replaceAll("=?", `=${ZERO_WIDTH_SPACE}?`) || "Alert";
}

function serializeMessage(
  title: string,
  text: string,
  html: string | undefined,
  { thread, mentions }: MessageContext,
): SerializedMessage {
  const mail: Mail = { subject: formatSubject(title), text, html, thread, mentions };
  return { body: toJson(mail), sizeRatio: Buffer.byteLength(html ?? text) / MAX_PART_BYTES };
}
