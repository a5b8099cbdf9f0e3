import { printValue } from "../format/print.ts";
import { printf } from "../format/printf.ts";
import { consumeSteps } from "../limits.ts";
import { ANY, BOOL, INT, type Int, STRING, TEXT, TEXTS, type Value } from "../values/go-type.ts";
import { isNil } from "../values/inspect.ts";
import { concatText, joinText, sliceBytes, sliceText, type Text, toPlainString } from "../values/text.ts";
import { getByteLength } from "../values/utf8.ts";
import { toLower, toTitleCase, toUpper } from "./case.ts";
import { isEmpty } from "./conditionals.ts";
import { defineFunction, defineVariadicFunction } from "./define.ts";
import { createLiteralPattern, replaceMatches } from "./regexp.ts";

// Unlike JavaScript's white space, Go's includes U+0085 and excludes U+FEFF.
const WHITE_SPACE = /\p{White_Space}/u;

export function trimText(text: Text): Text {
  const characters = toPlainString(text);
  let start = 0;
  let end = characters.length;
  while (start < end && WHITE_SPACE.test(characters.charAt(start))) start++;
  while (start < end && WHITE_SPACE.test(characters.charAt(end - 1))) end--;
  return sliceText(text, start, end);
}

/** The notifykit functions treat nil as "". The calert functions print it as `<nil>`. */
const printOrEmpty = (value: Value): Text => (isNil(value) ? "" : printValue(value));
const printToString = (value: Value): string => toPlainString(printValue(value));
const defineTextTransform = (transform: (text: Text) => Text, toText = printValue) =>
  defineFunction([ANY], TEXT, (value) => transform(toText(value)));

function replaceLiteral(search: string, replacement: Text, text: Text): Text {
  return replaceMatches(text, createLiteralPattern(search), () => replacement);
}

function defineAffixFunction(isPresent: typeof contains, attach: (text: Text, part: Text) => Text) {
  return defineFunction([ANY, ANY], TEXT, (partValue, value) => {
    const part = trimText(printOrEmpty(partValue));
    const text = trimText(printOrEmpty(value));
    return text === "" || isPresent(toPlainString(text), toPlainString(part)) ? text : attach(text, part);
  });
}

function formatOptional(format: Text, ...values: Value[]): Text {
  const texts = values.map((value) => (isEmpty(value) ? "" : trimText(printOrEmpty(value))));
  return format === "" || texts.length === 0 || texts.includes("") ? "" : printf(format, texts);
}

function truncateBytes(limit: Int, text: Text): Text {
  const byteLength = getByteLength(toPlainString(text));
  const count = Number(limit);
  if (count >= 0) return sliceBytes(text, 0, count);
  return sliceBytes(text, Math.max(0, byteLength + count), byteLength);
}

function splitList(separator: string, text: Text): Text[] {
  const plainText = toPlainString(text);
  consumeSteps(separator === "" ? plainText.length : 0);
  let offset = 0;
  return (separator === "" ? [...plainText] : plainText.split(separator)).map(({ length }) => {
    consumeSteps(1);
    const start = offset;
    offset += length + separator.length;
    return sliceText(text, start, start + length);
  });
}

const contains = (text: string, part: string): boolean => text.includes(part);
const hasPrefix = (text: string, part: string): boolean => text.startsWith(part);
const hasSuffix = (text: string, part: string): boolean => text.endsWith(part);
const defineSubjectFirstPredicate = (test: typeof contains) =>
  defineFunction([ANY, ANY], BOOL, (text, part) => test(printToString(text), printToString(part)));
const defineSubjectLastPredicate = (test: typeof contains) =>
  defineFunction([STRING, STRING], BOOL, (part, text) => test(text, part));

export const STRING_FUNCTIONS = {
  toUpper: defineTextTransform(toUpper),
  upper: defineTextTransform(toUpper, printOrEmpty),
  toLower: defineTextTransform(toLower),
  lower: defineTextTransform(toLower, printOrEmpty),
  title: defineTextTransform(toTitleCase),
  Title: defineTextTransform(toTitleCase),
  trimSpace: defineTextTransform(trimText),
  TrimSpace: defineTextTransform(trimText),
  trim: defineTextTransform(trimText, printOrEmpty),
  contains: defineSubjectLastPredicate(contains),
  Contains: defineSubjectFirstPredicate(contains),
  hasPrefix: defineSubjectLastPredicate(hasPrefix),
  HasPrefix: defineSubjectFirstPredicate(hasPrefix),
  hasSuffix: defineSubjectLastPredicate(hasSuffix),
  HasSuffix: defineSubjectFirstPredicate(hasSuffix),
  replace: defineFunction([STRING, TEXT, TEXT], TEXT, replaceLiteral),
  Replace: defineFunction([ANY, ANY, ANY], TEXT, (text, search, replacement) =>
    replaceLiteral(printToString(search), printValue(replacement), printValue(text)),
  ),
  withPrefix: defineAffixFunction(hasPrefix, (text, part) => concatText(part, text)),
  withSuffix: defineAffixFunction(hasSuffix, concatText),
  optional: defineVariadicFunction([TEXT], ANY, TEXT, formatOptional),
  trunc: defineFunction([INT, TEXT], TEXT, truncateBytes),
  join: defineFunction([TEXT, TEXTS], TEXT, joinText),
  splitList: defineFunction([STRING, TEXT], TEXTS, splitList),
};
