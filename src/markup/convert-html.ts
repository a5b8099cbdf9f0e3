import { ZERO_WIDTH_SPACE } from "./homoglyphs.ts";
import { parseHtmlLines, type Style, type TextRun } from "./parse-html.ts";

/** The syntax of a target markup. Each function receives unescaped text and escapes it. */
interface MarkupSyntax {
  text(text: string): string;
  code(text: string): string;
  link(url: string, label: string): string;
  /** The delimiter of each style, innermost first. Other styles and colours are dropped. */
  readonly markers: readonly (readonly [Style, string])[];
}

/** Creates the `fromHtml` function of a `RichMarkup`. */
export function createHtmlConverter(syntax: MarkupSyntax): (html: string) => string {
  return (html) =>
    parseHtmlLines(html)
      .map(({ runs, startsParagraph }) => (startsParagraph ? "\n" : "") + formatLine(runs, syntax))
      .join("\n")
      .trim();
}

function formatLine(runs: readonly TextRun[], syntax: MarkupSyntax): string {
  const getMarkers = (run: TextRun) =>
    syntax.markers.flatMap(([style, marker]) => (run[style] ? marker : []));
  // Adjacent runs with the same output style are escaped together; otherwise they could combine into markup.
  const joined: { run: TextRun; text: string; key: string }[] = [];
  for (const run of runs) {
    const key = [getMarkers(run), run.code, run.url].join();
    const last = joined.at(-1);
    if (last?.key === key) last.text += run.text;
    else joined.push({ run, text: run.text, key });
  }
  let line = "";
  let endsInWord = false;
  for (const { run, text } of joined) {
    // A marker works only if it is adjacent to its text, with no word or marker on its other side.
    const trimmed = text.trim();
    const before = text.slice(0, text.length - text.trimStart().length);
    const after = text.slice(before.length + trimmed.length);
    const gap = endsInWord && before === "" && syntax.markers.length > 0 ? ZERO_WIDTH_SPACE : "";
    const inner = run.url ? syntax.link(run.url, trimmed) : syntax[run.code ? "code" : "text"](trimmed);
    const styled = getMarkers(run).reduce((wrapped, marker) => marker + wrapped + marker, inner);
    line += trimmed === "" ? text : gap + before + styled + after;
    endsInWord = trimmed !== "" && after === "";
  }
  return line;
}
