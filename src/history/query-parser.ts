import { PayloadError } from "../sources/payload.ts";

export type SearchTerm =
  | { readonly kind: "text"; readonly text: string }
  | {
      readonly kind: "label";
      readonly name: string;
      readonly value: string;
      readonly isPrefix: boolean;
      readonly isNegated: boolean;
    };

const MAX_LENGTH = 1000;
const MAX_TERMS = 32;

// Mobile keyboards replace straight quotes with curly quotes.
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|“[^”]*”|„[^“”]*[“”]`;
const NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.\-]*`;
const OPERATOR = "[=!]~|!=|==?";
// A comma ends a value only if another condition follows.
const BARE = String.raw`(?:(?!,${NAME}(?:${OPERATOR}))\S)*`;
// `a = b` is one condition, but `a= b` is an empty label and a word.
const VALUE = String.raw`\s*(?<quoted>${QUOTED}|'[^']*')|(?:(?<=\s(?:${OPERATOR}))\s+)?(?<bare>${BARE})`;
const LABEL = String.raw`(?<name>${QUOTED}|${NAME})\s*(?<operator>${OPERATOR})(?:${VALUE}),?`;
const TERM = new RegExp(String.raw`${LABEL}|(?<phrase>${QUOTED})|(?<word>\S+)`, "gsu");
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", '"': '"', "\\": "\\" };

/** Parses words, "phrases", label conditions and Prometheus selectors, such as `{a="b", c="d"}`. */
export function parseSearchTerms(search: string): SearchTerm[] {
  if (search.length > MAX_LENGTH) throw new PayloadError(`expected at most ${MAX_LENGTH} characters`, "q");
  const text = search.trim().replace(/^(\w*)\{([^{].*=.*)\}$/s, "$1 $2");
  const terms = [...text.matchAll(TERM)].flatMap(({ groups = {} }): SearchTerm[] => {
    const { name, operator = "", quoted, bare = "", phrase, word = "" } = groups;
    if (name === undefined) {
      const literal = phrase === undefined ? requireUnquoted(word) : parseQuoted(phrase);
      return literal === "" ? [] : [{ kind: "text", text: literal }];
    }
    if (operator.endsWith("~")) {
      throw new PayloadError(`${operator} is not supported; use name=value, name=prefix* or a word`, "q");
    }
    const value = requireUnquoted(bare).replace(/,$/, "");
    return [
      {
        kind: "label",
        name: /^["“„]/.test(name) ? parseQuoted(name) : name,
        value: quoted === undefined ? value.replace(/\*$/, "") : parseQuoted(quoted),
        isPrefix: value.endsWith("*"),
        isNegated: operator === "!=",
      },
    ];
  });
  if (terms.length > MAX_TERMS) throw new PayloadError(`expected at most ${MAX_TERMS} words and labels`, "q");
  return terms;
}

function requireUnquoted(text: string): string {
  if (/^["“„]/.test(text)) throw new PayloadError("missing closing quote", "q");
  return text;
}

/** A backslash that starts no known escape sequence is literal, as in a Windows path. */
function parseQuoted(quoted: string): string {
  const text = quoted.slice(1, -1);
  return quoted.startsWith('"')
    ? text.replace(/\\(.)/gs, (match, character: string) => ESCAPES[character] ?? match)
    : text;
}
