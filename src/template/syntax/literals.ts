import type { Int } from "../values/go-type.ts";
import { fitsInt64, parseFloat64, parseInteger, toInt } from "../values/numbers.ts";
import { fromBytes, toBytes } from "../values/utf8.ts";

/** An untyped constant. Its type depends on the parameter that it is passed to. */
export interface NumberLiteral {
  readonly text: string;
  readonly float: number;
  /** Defined if the value is an integer in the int64 range, in any notation. */
  readonly int: Int | undefined;
  readonly hasFloatSyntax: boolean;
}

export function parseNumber(text: string): NumberLiteral {
  if (text.endsWith("i")) throw new Error(`complex numbers are not supported: ${text}`);
  const integer = parseInteger(text);
  if (integer !== undefined) {
    const isInt64 = fitsInt64(integer);
    if (!isInt64 && (integer >= 2n ** 64n || /^[+-]/.test(text)))
      throw new Error(`integer overflow: ${text}`);
    // Go treats the E of a signed hexadecimal integer as an exponent.
    const hasFloatSyntax = /^[+-]0x.*e/i.test(text);
    return { text, float: Number(integer), int: isInt64 ? toInt(integer) : undefined, hasFloatSyntax };
  }
  const float = /[.ep]/i.test(text) ? parseFloat64(text) : undefined;
  if (float === undefined) throw new Error(`illegal number syntax: ${text}`);
  const isInteger = Number.isInteger(float) && fitsInt64(BigInt(float));
  return { text, float, int: isInteger ? toInt(BigInt(float)) : undefined, hasFloatSyntax: true };
}

export const LETTER_ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

const ESCAPE = /\\(?:x\p{AHex}{2}|[0-3][0-7]{2}|u\p{AHex}{4}|U\p{AHex}{8}|.)/gu;

/** `\x` and octal escapes denote one byte, which `decodeByte` converts to text. */
function unescapeBody(literal: string, decodeByte: (value: number) => string): string {
  return literal.slice(1, -1).replace(ESCAPE, (sequence) => {
    const letter = sequence.charAt(1);
    if (sequence.length > 3) {
      if (letter < "4") return decodeByte(Number.parseInt(sequence.slice(1), 8));
      const code = Number.parseInt(sequence.slice(2), 16);
      if (letter === "x") return decodeByte(code);
      if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code);
    } else if (letter === "\\" || letter === literal[0]) return letter;
    else if (LETTER_ESCAPES[letter]) return LETTER_ESCAPES[letter];
    throw new Error(`invalid escape ${sequence} in ${literal}; write a backslash as \\\\`);
  });
}

export function parseString(literal: string): string {
  if (literal.startsWith("`")) return literal.slice(1, -1).replaceAll("\r", "");
  const text = unescapeBody(literal, (value) => String.fromCharCode(value < 0x80 ? value : 0xdc00 + value));
  return text.isWellFormed() ? text : fromBytes(toBytes(text));
}

export function parseCharacter(literal: string): NumberLiteral {
  const [character, ...rest] = unescapeBody(literal, String.fromCharCode);
  const code = character?.codePointAt(0);
  if (code === undefined || rest.length > 0) throw new Error(`malformed character constant: ${literal}`);
  return { text: literal, float: code, int: code, hasFloatSyntax: false };
}
