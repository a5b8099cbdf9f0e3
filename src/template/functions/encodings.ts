// Functions that escape or encode. The escapers tag their result, so that output escaping is not duplicated.

import { toJson } from "../format/json.ts";
import { printAll, printValue } from "../format/print.ts";
import {
  escapeWithBackslashes,
  formatHex,
  HTML_ESCAPES,
  isPrintable,
  quoteGoString,
} from "../format/quote.ts";
import { consumeEscapeSteps, consumeSteps } from "../limits.ts";
import { ANY, STRING, TEXT, type Value } from "../values/go-type.ts";
import { isNil } from "../values/inspect.ts";
import { joinText, mapSegments, retagText, TaintFlag, type Text, toPlainString } from "../values/text.ts";
import { fromBytes, isInvalidUtf8Byte, toBytes } from "../values/utf8.ts";
import { defineFunction, defineVariadicFunction } from "./define.ts";

const ORIGIN_FLAGS = TaintFlag.literal | TaintFlag.trusted;

function escapeHtml(text: Text): Text {
  return mapSegments(
    text,
    (segment) => segment.replace(/["'&<>\0]/g, (character) => HTML_ESCAPES.get(character) ?? "\ufffd"),
    (flags) => (flags & (ORIGIN_FLAGS | TaintFlag.urlquery | TaintFlag.safeUrl)) | TaintFlag.html,
  );
}

function escapeJavaScript(text: Text): Text {
  return escapeWithBackslashes(text, (segment) =>
    segment.replace(/[\\'"<>&=]|[^ -\x7f]/gu, (character) => {
      const code = character.codePointAt(0) ?? 0;
      if ("\\'\"".includes(character)) return `\\${character}`;
      if (code > 0x7f && (isPrintable(character) || isInvalidUtf8Byte(code))) return character;
      return `\\u${formatHex(code, 4).toUpperCase()}`;
    }),
  );
}

function escapeUrlQuery(text: Text): Text {
  const encode = (unsafe: string): string =>
    toBytes(unsafe)
      .toHex()
      .toUpperCase()
      .replace(/../g, (byte) => (byte === "20" ? "+" : `%${byte}`));
  return mapSegments(
    text,
    (segment) => segment.replace(/[^\w.~-]+/g, encode),
    (flags) => (flags & ORIGIN_FLAGS) | TaintFlag.urlquery,
  );
}

function defineEscaper(escapeText: (text: Text) => Text) {
  return defineVariadicFunction([], ANY, TEXT, (...values) => {
    const text = printAll(values.map((value) => value ?? "<no value>"));
    consumeSteps(toPlainString(text).length);
    return escapeText(text);
  });
}

function defineTaggingFunction(addedFlag: number) {
  return defineFunction([TEXT], TEXT, (text) => retagText(text, (flags) => flags | addedFlag));
}

function unescapeUrl(text: string): string {
  consumeEscapeSteps(text);
  const invalidEscape = /%(?![\da-f]{2}).{0,2}/is.exec(text);
  if (invalidEscape) throw new Error(`invalid URL escape ${JSON.stringify(invalidEscape[0])}`);
  const bytes = toBytes(text.replaceAll("+", " ")).toString("latin1");
  const decoded = bytes.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return fromBytes(Buffer.from(decoded, "latin1"));
}

function encodeBase64(text: string): string {
  return toBytes(text).toBase64({ alphabet: "base64url" });
}

function decodeBase64(text: string): string {
  const encoded = text.replace(/[\r\n]/g, "");
  if (encoded.length % 4 !== 0 || !/^[\w-]*={0,2}$/.test(encoded)) throw new Error("illegal base64 data");
  return fromBytes(Buffer.from(encoded, "base64url"));
}

function quoteValues(...values: Value[]): Text {
  const quoted = values.filter((value) => !isNil(value)).map((value) => quoteGoString(printValue(value)));
  return joinText(" ", quoted);
}

const JSON_FUNCTION = defineFunction([ANY], TEXT, (value) => toJson(value), { isJson: true });

export const ENCODING_FUNCTIONS = {
  html: defineEscaper(escapeHtml),
  js: defineEscaper(escapeJavaScript),
  urlquery: defineEscaper(escapeUrlQuery),
  json: JSON_FUNCTION,
  toJson: JSON_FUNCTION,
  quote: defineVariadicFunction([], ANY, TEXT, quoteValues),
  safeHtml: defineTaggingFunction(TaintFlag.trusted),
  safeUrl: defineTaggingFunction(TaintFlag.safeUrl),
  urlUnescape: defineFunction([STRING], STRING, unescapeUrl),
  base64encode: defineFunction([STRING], STRING, encodeBase64),
  base64decode: defineFunction([STRING], STRING, decodeBase64),
};
