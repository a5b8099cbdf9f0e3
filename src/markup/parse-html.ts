// Parses the HTML subset of cards, for services that do not support HTML.
import { HTML } from "./html.ts";
import { sanitizeUrl } from "./url.ts";

const TOKEN = /<(\/?)([a-z]\w*)([^<>]*)>|\r?\n|[^<\r\n]+|</gi;
const LINE_TAGS = /^(?:br|p|div|li|ul|ol|pre|tr|h\d)$/;
// Bounds the cost of each text run when a template leaves tags unclosed.
const MAX_OPEN_TAGS = 16;

export type Style = "bold" | "italic" | "underline" | "strike" | "code";

interface TextStyle extends Readonly<Partial<Record<Style, true>>> {
  /** The unparsed `color` attribute. */
  readonly color?: string;
  /** A non-empty result of `sanitizeUrl`. */
  readonly url?: string;
}

/** Unescaped text with one style. */
export interface TextRun extends TextStyle {
  readonly text: string;
}

export interface Line {
  /** Never empty. */
  readonly runs: readonly TextRun[];
  /** True for the first line, and for a line after an empty line. */
  readonly startsParagraph: boolean;
}

const STYLES = new Map<string, Style>([
  ["b", "bold"],
  ["strong", "bold"],
  ["i", "italic"],
  ["em", "italic"],
  ["u", "underline"],
  ["s", "strike"],
  ["code", "code"],
  ["pre", "code"],
]);

/** Matches only the tags of cards, not Slack's `<url|label>` or Discord's `<a:name:id>`. */
export function containsHtmlTags(text: string): boolean {
  return /<\/?(?:[abiups]|br|em|strong|font|span|div|code|pre|[uo]l|li|time)[\s/>]/i.test(text);
}

function parseTagStyle(name: string, attributes: string): TextStyle | undefined {
  if (name === "font") return { color: /color\s*=\s*["']?([#\w]+)/i.exec(attributes)?.[1] };
  const style = STYLES.get(name);
  if (name !== "a") return style && { [style]: true };
  const href = /href\s*=\s*(["'])(.*?)\1/i.exec(attributes)?.[2] ?? "";
  return { url: sanitizeUrl(HTML.toText(href)) || undefined };
}

export function parseHtmlLines(html: string): Line[] {
  const lines: Line[] = [];
  const openTags: { name: string; textStyle: TextStyle }[] = [];
  let runs: TextRun[] = [];
  let startsParagraph = true;
  const endLine = (): void => {
    if (runs.length > 0) lines.push({ runs, startsParagraph });
    startsParagraph = runs.length === 0;
    runs = [];
  };
  for (const [token, slash, tag, attributes = ""] of html.matchAll(TOKEN)) {
    const name = tag?.toLowerCase();
    if (name === undefined) {
      if (token.endsWith("\n")) endLine();
      else
        runs.push(Object.assign({ text: HTML.toText(token) }, ...openTags.map(({ textStyle }) => textStyle)));
      continue;
    }
    if (name === "br" || (LINE_TAGS.test(name) && runs.length > 0)) endLine();
    if (slash) {
      const index = openTags.findLastIndex((openTag) => openTag.name === name);
      if (index !== -1) openTags.length = index;
      continue;
    }
    const textStyle = parseTagStyle(name, attributes);
    if (textStyle && openTags.length < MAX_OPEN_TAGS) openTags.push({ name, textStyle });
    if (name === "li") runs.push({ text: "• " });
  }
  endLine();
  return lines;
}
