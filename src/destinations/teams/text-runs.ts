// A TextBlock is parsed as Markdown and has no escape syntax. A TextRun displays its text literally:
// https://adaptivecards.io/explorer/TextRun.html

import type { JsonObject } from "../../common/json.ts";
import { ZERO_WIDTH_SPACE } from "../../markup/homoglyphs.ts";
import { parseHtmlLines, type TextRun } from "../../markup/parse-html.ts";

const NAMED_COLORS = new Map([
  ["red", "Attention"],
  ["orange", "Warning"],
  ["green", "Good"],
  ["blue", "Accent"],
]);

/** Teams evaluates `{{DATE(…)}}` and `<at>` even in a TextRun. */
export function escapeTextRun(text: string): string {
  return text.replace(/\{(?=\{(?:DATE|TIME)\()|<(?=\/?at>)/gi, `$&${ZERO_WIDTH_SPACE}`);
}

export function createTextRun(text: string, style?: JsonObject): JsonObject {
  return { type: "TextRun", text: escapeTextRun(text), ...style };
}

/** Adaptive Cards support only named colours, so this selects the nearest one. */
function getColorStyle(color: string): JsonObject {
  if (!color.startsWith("#")) return { color: NAMED_COLORS.get(color.toLowerCase()) };
  const hex = color.length === 4 ? color.slice(1).replace(/./g, "$&$&") : color.slice(1);
  const [red = 0, green = 0, blue = 0] = Buffer.from(hex, "hex");
  if (Math.max(red, green, blue) - Math.min(red, green, blue) < 48) return { isSubtle: true };
  if (red >= green && red >= blue) return { color: green > red / 2 ? "Warning" : "Attention" };
  return { color: green >= blue ? "Good" : "Accent" };
}

function convertTextRun({ text, bold, italic, underline, strike, code, color, url }: TextRun): JsonObject {
  return createTextRun(text, {
    weight: bold && "Bolder",
    italic,
    underline,
    strikethrough: strike,
    fontType: code && "Monospace",
    ...(color && getColorStyle(color)),
    ...(url && { color: "Accent", selectAction: { type: "Action.OpenUrl", url } }),
  });
}

/** Converts card HTML to one block for each line, because clients render newlines in a run inconsistently. */
export function createTextBlocks(html: string): JsonObject[] {
  return parseHtmlLines(html).map(({ runs, startsParagraph }) => ({
    type: "RichTextBlock",
    spacing: startsParagraph ? undefined : "None",
    inlines: runs.map(convertTextRun),
  }));
}
