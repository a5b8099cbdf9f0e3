import { escapeHtml, HTML } from "../../markup/html.ts";
import type { Link } from "../../render/format.ts";

/** A text widget for `http://` links, because Chat rewrites the URL of a button to `https://`. */
export function createLinkWidget(links: readonly Link[]): { textParagraph: { text: string } } {
  const text = links.map(({ url, label }) => HTML.link(escapeHtml(url), escapeHtml(label))).join(" · ");
  return { textParagraph: { text } };
}
