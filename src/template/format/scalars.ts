// The printf verbs for numbers and strings. Each formatter returns undefined for an unsupported verb.

import { consumeTextSteps } from "../limits.ts";
import type { Int } from "../values/go-type.ts";
import { concatText, encloseText, sliceText, type Text, toPlainString } from "../values/text.ts";
import { toBytes } from "../values/utf8.ts";
import { formatFloatDigits } from "./float.ts";
import { escapeGoCharacter, formatHex, isPrintable, quoteGoString } from "./quote.ts";

/** The flags, width, precision and verb of a printf directive. */
export interface FormatSpec {
  readonly verb: string;
  readonly plus?: boolean;
  readonly minus?: boolean;
  readonly sharp?: boolean;
  readonly space?: boolean;
  readonly zero?: boolean;
  readonly width?: number;
  readonly precision?: number;
  /** Set for the operand of a bad verb. Go then calls no methods and treats `+` and `#` as ordinary flags. */
  readonly isBadVerb?: boolean;
}

/** Counts up to `maxCount` code points, and returns the count and the UTF-16 offset after the last one. */
function countCodePoints(text: string, maxCount: number): { end: number; count: number } {
  consumeTextSteps(text.length);
  let end = 0;
  let count = 0;
  for (; end < text.length && count < maxCount; count++) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return { end, count };
}

export function padText(text: Text, { width, minus, zero }: FormatSpec, allowsZeroPadding = true): Text {
  if (!width) return text;
  consumeTextSteps(width);
  const paddingLength = width - countCodePoints(toPlainString(text), width).count;
  if (minus) return concatText(text, " ".repeat(paddingLength));
  return concatText((zero && allowsZeroPadding ? "0" : " ").repeat(paddingLength), text);
}

function getSign(negative: boolean, { verb, plus, space, isBadVerb }: FormatSpec): string {
  if (negative) return "-";
  return plus && (verb !== "v" || isBadVerb) ? "+" : space ? " " : "";
}

function getZeroPaddedWidth({ zero, minus, width }: FormatSpec, sign: string): number {
  return zero && !minus && width ? width - sign.length : 0;
}

function toCharacter(code: Int): string {
  const isValid = code >= 0 && code <= 0x10ffff && !(code >= 0xd800 && code <= 0xdfff);
  return isValid ? String.fromCodePoint(Number(code)) : "\ufffd";
}

const BASES: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };

export function formatInteger(value: Int, spec: FormatSpec, unsigned: boolean): Text | undefined {
  const { verb, precision, sharp } = spec;
  consumeTextSteps(precision ?? 0);
  if (verb === "c") return padText(toCharacter(value), spec);
  if (verb === "q") return padText(`'${escapeGoCharacter(toCharacter(value), "'", spec.plus)}'`, spec);
  if (verb === "U") {
    const character = toCharacter(value);
    const includesCharacter = sharp && isPrintable(character) && character.codePointAt(0) === value;
    const code = formatHex(BigInt.asUintN(64, BigInt(value)), Math.max(4, precision ?? 0)).toUpperCase();
    return padText(`U+${code}${includesCharacter ? ` '${character}'` : ""}`, spec, false);
  }
  const base = verb === "v" && sharp && unsigned && !spec.isBadVerb ? 16 : BASES[verb];
  if (base === undefined) return undefined;
  if (precision === 0 && value === 0) return padText("", spec, false);
  const sign = getSign(value < 0, spec);
  let digits = (value < 0 ? -value : value)
    .toString(base)
    .padStart(precision ?? getZeroPaddedWidth(spec, sign), "0");
  if (sharp && base === 8 && !digits.startsWith("0")) digits = `0${digits}`;
  if (sharp && (base === 2 || base === 16)) digits = (base === 2 ? "0b" : "0x") + digits;
  if (verb === "O") digits = `0o${digits}`;
  return padText(sign + (verb === "X" ? digits.toUpperCase() : digits), spec, false);
}

export function formatFloat(value: number, spec: FormatSpec): Text | undefined {
  const isFiniteValue = Number.isFinite(value);
  const verb = spec.isBadVerb ? "g" : spec.verb;
  const digits = formatFloatDigits(isFiniteValue ? Math.abs(value) : 0, verb, spec.precision, spec.sharp);
  if (digits === undefined) return undefined;
  const sign = getSign(value < 0 || Object.is(value, -0), spec);
  if (!isFiniteValue) return padText(Number.isNaN(value) ? `${sign}NaN` : `${sign || "+"}Inf`, spec, false);
  return padText(sign + digits.padStart(getZeroPaddedWidth(spec, sign), "0"), spec, false);
}

function formatTextAsHex(text: string, { verb, precision, sharp, space }: FormatSpec): string {
  consumeTextSteps(text.length * 8);
  const digits = toBytes(text).subarray(0, precision).toHex();
  const prefix = sharp && digits ? "0x" : "";
  const formatted = prefix + (space ? digits.replace(/..(?!$)/g, `$& ${prefix}`) : digits);
  return verb === "X" ? formatted.toUpperCase() : formatted;
}

const NOT_BACKQUOTABLE = /[^\t -_a-~\x80-\ud7ff\ue000-\ufefe\uff00-\u{10ffff}]/u;

export function formatText(value: Text, spec: FormatSpec): Text | undefined {
  const { verb, precision, sharp } = spec;
  if (verb === "x" || verb === "X") return padText(formatTextAsHex(toPlainString(value), spec), spec);
  let text = value;
  if (precision !== undefined) text = sliceText(text, 0, countCodePoints(toPlainString(text), precision).end);
  if (verb === "s" || (verb === "v" && !sharp)) return padText(text, spec);
  if (verb !== "q" && verb !== "v") return undefined;
  consumeTextSteps(toPlainString(text).length * 4);
  const usesBackquotes = verb === "q" && sharp && !NOT_BACKQUOTABLE.test(toPlainString(text));
  if (usesBackquotes) return padText(encloseText("`", text, "`"), spec);
  return padText(quoteGoString(text, verb === "q" && spec.plus), spec);
}
