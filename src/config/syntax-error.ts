import type { TomlError } from "smol-toml";

/** Common typing errors that the parser does not name. Each pattern matches the text at the error position. */
const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^\r/, "the line ends in a bare carriage return; save the file with LF or CRLF"],
  [/^[^\P{Zs} ]|^\p{Cf}/u, "a no-break or invisible space; retype the line"],
  [/^[“”„‘’]/, 'a curly quotation mark; write " instead'],
  [/^```/, "a Markdown fence; remove the line"],
];

/** Uses only the first line of `message`. The other lines quote the source, which may contain a secret. */
export function formatSyntaxError({ message, line, column }: TomlError, source: string): string {
  const reason = /^Invalid TOML document: (.*)/.exec(message)?.[1] ?? "";
  const lines = source.split("\n");
  const rest = lines[line - 1]?.slice(column - 1) ?? "";
  const cause =
    CAUSES.find(([pattern]) => pattern.test(rest))?.[1] ??
    reason + getSyntaxHint(reason, lines.slice(0, line));
  return `line ${line}, column ${column}: not valid TOML: ${cause}`;
}

/** The last of `lines` contains the error. smol-toml has no error codes, so the hints must match `reason`. */
function getSyntaxHint(reason: string, lines: readonly string[]): string {
  const text = lines.at(-1)?.trim() ?? "";
  if (/redefine/.test(reason)) return getRedefinitionHint(lines);
  if (/^\[.*\]/.test(text) && /character in key/.test(reason)) {
    return '; a name with spaces or punctuation goes in quotes, as in [routes."my team"]';
  }
  if (/^[\w-]+:/.test(text)) return "; this looks like YAML, and TOML has [headers] and key = value";
  if (/^[^=]+= *"[^"].*"/.test(text) && /end-of-line/.test(reason)) {
    return "; text with a double quote in it goes in 'single quotes'";
  }
  if (/invalid value|numeric/.test(reason)) return "; text, URLs and durations go in quotes";
  if (/escape/.test(reason)) return "; text with a backslash goes in 'single quotes'";
  if (/control characters .* strings|unfinished string/.test(reason)) return "; is a closing quote missing?";
  return "";
}

/** An example that is pasted at the end of a file often repeats one of its headers. */
function getRedefinitionHint(lines: readonly string[]): string {
  const headers = lines.map((line) => /^\s*\[[^\]]*\]/.exec(line)?.[0].trim());
  const firstLine = headers.at(-1) ? headers.indexOf(headers.at(-1)) + 1 : lines.length;
  return firstLine < lines.length
    ? `; line ${firstLine} has this header already, so move these keys under that one`
    : "; an earlier line has set it, so keep one of the two";
}
