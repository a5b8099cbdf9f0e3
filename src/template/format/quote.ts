import { consumeEscapeSteps } from "../limits.ts";
import { LETTER_ESCAPES } from "../syntax/literals.ts";
import {
  concatText,
  encloseText,
  getSegments,
  TaggedString,
  TaintFlag,
  type Text,
  tagString,
} from "../values/text.ts";
import { isInvalidUtf8Byte } from "../values/utf8.ts";

const ESCAPE_LETTERS = new Map(Object.entries(LETTER_ESCAPES).map(([letter, value]) => [value, letter]));
const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;

/** The entities that Go's `html` function writes. */
export const HTML_ESCAPES = new Map(
  Object.entries({ '"': "&#34;", "'": "&#39;", "&": "&amp;", "<": "&lt;", ">": "&gt;" }),
);
export const QUOTE = tagString('"', TaintFlag.syntax);

export function isPrintable(character: string): boolean {
  return !UNPRINTABLE.test(character);
}

export function formatHex(code: number | bigint, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}

/** Escapes one character for a Go literal that is delimited by `quote`. */
export function escapeGoCharacter(character: string, quote: string, asciiOnly = false): string {
  if (character === quote || character === "\\") return `\\${character}`;
  const code = character.codePointAt(0) ?? 0;
  if (isPrintable(character) && !(asciiOnly && code > 0x7f)) return character;
  if (code < 0x80 || isInvalidUtf8Byte(code))
    return `\\${ESCAPE_LETTERS.get(character) ?? `x${formatHex(code & 0xff, 2)}`}`;
  return code < 0x10000 ? `\\u${formatHex(code, 4)}` : `\\U${formatHex(code, 8)}`;
}

/** Escapes each segment and keeps its original text, so that the JSON writer can apply markup escaping first. */
export function escapeWithBackslashes(text: Text, escapeSegment: (segment: string) => string): Text {
  let result: Text = "";
  for (const segment of text === "" ? [] : getSegments(text)) {
    consumeEscapeSteps(segment.text);
    const flags = (segment.flags & ~TaintFlag.syntax) | TaintFlag.backslashed;
    const escaped = new TaggedString(escapeSegment(segment.text), flags);
    escaped.unescaped = segment.text;
    result = concatText(result, escaped);
  }
  return result;
}

export function quoteGoString(text: Text, asciiOnly = false): Text {
  const body = escapeWithBackslashes(text, (segment) =>
    segment.replace(/[^ !#-[\]-~]/gu, (character) => escapeGoCharacter(character, '"', asciiOnly)),
  );
  return encloseText(QUOTE, body, QUOTE);
}

const ANY_ESCAPE = /\\(?:x\p{AHex}{2}|u\p{AHex}{4}|U00(?:0\p{AHex}|10)\p{AHex}{4}|[abfnrtv"'/\\])/gu;

/** Decodes JSON, JavaScript and Go escapes. Invalid escapes are kept, because `text` may have been truncated. */
export function unescapeBackslashes(text: string): string {
  if (!text.includes("\\")) return text;
  return text.replace(ANY_ESCAPE, (sequence) => {
    const letter = sequence.charAt(1);
    if (sequence.length === 2) return LETTER_ESCAPES[letter] ?? letter;
    const code = Number.parseInt(sequence.slice(2), 16);
    return letter === "x" && code > 0x7f ? "\ufffd" : String.fromCodePoint(code);
  });
}
