// https://developers.google.com/workspace/chat/format-messages
const ATTRIBUTES_BY_TAG = new Map<string, readonly string[]>([
  ...["b", "i", "u", "s", "br", "code", "pre", "ul", "ol", "li"].map((tag) => [tag, []] as [string, []]),
  ["font", ["color"]],
  ["a", ["href"]],
  ["time", ["datetime"]],
]);
const LINE_BREAK_TAGS = new Set(["br", "li", "pre"]);
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };

const TAG_OR_BRACKET = /<(\/?)([a-z][a-z0-9]*)((?:\s+[a-z-]+=(?:"[^"<>]*"|'[^'<>]*'))*)\s*\/?>|</gi;
const ATTRIBUTE = /([a-z-]+)=(?:"([^"]*)"|'([^']*)')/gi;

function decodeEntities(html: string): string {
  return html.replace(/&(?:#(\d{1,6})|#x([\da-f]{1,5})|([a-z]+));/gi, (entity, decimal, hex, name) =>
    name ? (ENTITIES[name] ?? entity) : String.fromCodePoint(decimal ? +decimal : Number.parseInt(hex, 16)),
  );
}

export function isAbsoluteUrl(url: string): boolean {
  return /^(https?:\/\/[^\s/]|mailto:)\S*$/i.test(url) && URL.canParse(url);
}

/** Parses a formatted card field the way Chat renders it. */
export function parseCardHtml(html: string): { text: string; links: string[]; problems: string[] } {
  const links: string[] = [];
  const problems: string[] = [];
  const openTags: string[] = [];

  const stripped = html.replace(TAG_OR_BRACKET, (match, slash, name, attributes, offset: number) => {
    const tag = name?.toLowerCase();
    const allowed = ATTRIBUTES_BY_TAG.get(tag);
    if (!allowed) {
      problems.push(`unsupported markup, at ${JSON.stringify(html.slice(offset, offset + 30))}`);
      return match;
    }
    if (slash) {
      if (openTags.pop() !== tag) problems.push(`</${tag}> has no matching opening tag`);
      return LINE_BREAK_TAGS.has(tag) ? "\n" : "";
    }
    for (const [, attribute = "", double, single] of (attributes as string).matchAll(ATTRIBUTE)) {
      const value = decodeEntities(double ?? single ?? "");
      if (!allowed.includes(attribute.toLowerCase())) problems.push(`<${tag}> has no attribute ${attribute}`);
      else if (tag === "a" && isAbsoluteUrl(value)) links.push(value);
      else if (tag === "a") problems.push(`a link to ${JSON.stringify(value)} is not an absolute URL`);
    }
    if (tag === "br") return "\n";
    openTags.push(tag);
    return "";
  });

  problems.push(...openTags.map((tag) => `<${tag}> is never closed`));
  return { text: decodeEntities(stripped), links, problems };
}
