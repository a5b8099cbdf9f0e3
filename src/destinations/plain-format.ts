import { PLAIN_TEXT } from "../markup/plain-text.ts";
import type { Card, Format } from "../render/format.ts";

/** Defaults for formats whose titles are plain text. `maxTitleLength` is not a vendor limit. */
export const PLAIN_FORMAT = {
  markup: PLAIN_TEXT,
  titleMarkup: PLAIN_TEXT,
  plainMarkup: PLAIN_TEXT,
  maxTitleLength: 200,
  maxSectionLength: Number.POSITIVE_INFINITY,
} satisfies Partial<Format>;

/** `toText` converts the markup of each section. */
export function formatCardAsText(
  { title, subtitle, sections, links }: Card,
  toText = PLAIN_TEXT.toText,
): string {
  const paragraphs = [
    [title, subtitle],
    ...sections.map(({ text }) => [toText(text)]),
    links.map(({ label, url }) => `${label}: ${url}`),
  ];
  return paragraphs
    .map((lines) => lines.filter(Boolean).join("\n"))
    .filter(Boolean)
    .join("\n\n");
}
