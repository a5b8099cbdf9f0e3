// The HTML subset of card text: https://developers.google.com/workspace/chat/format-messages
import { h } from "../../dom.ts";
import { renderExternalLink } from "../../external-link.ts";

const PLAIN_TAGS = ["b", "i", "u", "s", "em", "strong", "code", "pre", "ul", "ol", "li", "time"] as const;
// Tags that are nested deeper are omitted, but their text is kept.
const MAX_DEPTH = 32;
const TAG_PATTERN = /<(\/?)([a-z][a-z\d]*)(?=[\s/>])([^<>]*)>/gi;
const ENTITIES = new Map(
  Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }),
);

export function decodeEntities(html: string): string {
  return html.replace(/&(?:#(\d{1,7})|#x([\da-f]{1,6})|([a-z]+));/gi, (entity, decimal, hex, name) => {
    if (name) return ENTITIES.get(name) ?? entity;
    const code = decimal ? Number(decimal) : Number.parseInt(hex, 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : entity;
  });
}

function parseAttribute(attributes: string, name: "href" | "color"): string {
  const match = new RegExp(`\\s${name}\\s*=\\s*(?:"([^"]*)"|'([^']*)'|(\\S+))`, "i").exec(attributes);
  return decodeEntities(match?.[1] ?? match?.[2] ?? match?.[3] ?? "");
}

/** Never copies attributes: `href` is validated, and `color` is assigned to a single CSS property. */
function createAllowedElement(name: string, attributes: string): HTMLElement | undefined {
  if (name === "br") return h("br");
  if (name === "a") return renderExternalLink(parseAttribute(attributes, "href"), "");
  if (name === "font") {
    const span = h("span");
    span.style.color = parseAttribute(attributes, "color");
    return span;
  }
  const tag = PLAIN_TAGS.find((plainTag) => plainTag === name);
  return tag && h(tag);
}

/** Never passes `html` to the browser's parser. A tag that Google Chat does not support is rendered as text. */
export function renderCardHtml(html: string): DocumentFragment {
  const root = document.createDocumentFragment();
  const openElements: { name: string; element: HTMLElement }[] = [];
  const appendChild = (child: Node | string): void => (openElements.at(-1)?.element ?? root).append(child);
  let offset = 0;
  for (const match of html.matchAll(TAG_PATTERN)) {
    const [tag, slash, rawName = "", attributes = ""] = match;
    const name = rawName.toLowerCase();
    const element = createAllowedElement(name, attributes);
    if (element === undefined) continue;
    appendChild(decodeEntities(html.slice(offset, match.index)));
    offset = match.index + tag.length;
    if (slash) {
      const openIndex = openElements.findLastIndex((open) => open.name === name);
      if (openIndex !== -1) openElements.length = openIndex;
    } else if (name === "br") {
      appendChild(element);
    } else if (openElements.length < MAX_DEPTH) {
      appendChild(element);
      openElements.push({ name, element });
    }
  }
  appendChild(decodeEntities(html.slice(offset)));
  return root;
}
