// Uses tables and inline styles, because mail clients drop style sheets and Outlook renders with Word.

import { escapeHtml } from "../../markup/html.ts";
import type { Card, Link } from "../../render/format.ts";
import { COLORS } from "../colors.ts";

const FONT = "font-family:-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif";
const TABLE = 'role="presentation" cellpadding="0" cellspacing="0" width="100%"';
const BLOCK_TAG = /<(?:p|div|table|ul|ol|pre|h\d)[\s>]/i;

function renderButton({ label, url }: Link): string {
  const style =
    "display:inline-block;margin:0 4px 8px 0;padding:7px 14px;border:1px solid #d1d9e0;border-radius:6px;background:#f6f8fa;color:#1f2328;font-size:14px;font-weight:600;text-decoration:none";
  return `<a href="${escapeHtml(url)}" style="${style}">${label}</a>`;
}

/** Converts newlines to `<br>`, as a chat would, unless `html` has block-level tags. */
export function convertNewlinesToBreaks(html: string): string {
  return BLOCK_TAG.test(html) ? html : html.replace(/(<[^<>]*>)|\r?\n/g, (_, tag?: string) => tag ?? "<br>");
}

function renderRow(style: string, html: string): string {
  return `<tr><td style="${FONT};overflow-wrap:anywhere;word-break:break-word;${style}">${html}</td></tr>`;
}

/** Renders a card as an HTML document. `title` and `subtitle` are unescaped text. */
export function renderHtmlBody({ title, subtitle, preview, displayLevel, sections, links }: Card): string {
  const heading = [
    title && `<h1 style="margin:0;font-size:19px;line-height:1.3">${escapeHtml(title)}</h1>`,
    subtitle && `<div style="margin-top:4px;font-size:14px;color:#59636e">${escapeHtml(subtitle)}</div>`,
  ].join("");
  const rows = [
    heading && renderRow("padding:20px 24px 16px;border-bottom:1px solid #e6eaef", heading),
    ...sections.map(({ text }) =>
      renderRow("padding:16px 24px 0;font-size:15px;line-height:1.55", convertNewlinesToBreaks(text)),
    ),
    links.length > 0
      ? renderRow("padding:20px 24px 12px", links.map(renderButton).join(" "))
      : renderRow("height:20px", ""),
  ];
  const frame = `max-width:680px;margin:0 auto;background:#fff;color:#1f2328;border:1px solid #d1d9e0;border-top:5px solid ${COLORS[displayLevel]};border-radius:8px`;
  return [
    '<!doctype html><html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    '</head><body style="margin:0;padding:16px 8px;background:#f6f8fa">',
    // Preheader: an inbox shows the first text of the body next to the subject.
    `<div style="display:none">${escapeHtml(preview.replace(`${title} — `, ""))}</div>`,
    `<table ${TABLE} align="center" style="${frame}">${rows.join("")}</table></body></html>`,
  ].join("");
}
