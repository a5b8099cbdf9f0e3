import { isObject } from "../../common/json.ts";
import type { MarkupContext } from "../../template/engine.ts";

/** XML 1.0 forbids most control characters, even as references: https://www.w3.org/TR/xml/#charsets */
function escapeXml(text: string): string {
  return text
    .toWellFormed()
    .replace(/[^\t\n\r -\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd")
    .replace(/[&<>"'\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Safe both between tags and in a quoted attribute. */
export const XML: MarkupContext = { escape: escapeXml, decodesEntities: true };

/** In the form that XPath's `xml-to-json` reads: https://www.w3.org/TR/xpath-functions-31/#json-to-xml-mapping */
export function toXml(value: unknown, attribute = ' xmlns="http://www.w3.org/2005/xpath-functions"'): string {
  if (Array.isArray(value))
    return `<array${attribute}>${value.map((item) => toXml(item, "")).join("")}</array>`;
  if (!isObject(value)) return `<${typeof value}${attribute}>${escapeXml(String(value))}</${typeof value}>`;
  const entries = Object.entries(value).map(([key, child]) => toXml(child, ` key="${escapeXml(key)}"`));
  return `<map${attribute}>${entries.join("")}</map>`;
}
