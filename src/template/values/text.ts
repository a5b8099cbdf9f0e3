import { checkLength, consumeSteps } from "../limits.ts";
import { fromBytes, getByteLength, toBytes } from "./utf8.ts";

/** Bit flags that record the origin and the escaping of a character. Untrusted data has no flags. */
export const TaintFlag = {
  data: 0,
  /** Written in the template. */
  literal: 1,
  /** Passed through `safeHtml`. */
  trusted: 2,
  html: 4,
  urlquery: 8,
  safeUrl: 16,
  /** Escaped with backslashes, by `json`, `js`, `quote` or `%q`. */
  backslashed: 32,
  /** The quotes, brackets and unquoted values that `json`, `quote` or `%q` wrote. */
  syntax: 64,
} as const;

/** A maximal run of characters with the same flags, and its end offset. */
interface Segment {
  readonly text: string;
  readonly flags: number;
  readonly end: number;
  /** The original text of a complete backslash-escaped segment, which avoids decoding the escapes. */
  readonly unescaped?: string | undefined;
}

/** A string with taint flags, stored as a rope: either one segment or the concatenation of `left` and `right`. */
export class TaggedString {
  readonly text: string;
  readonly flags: number;
  readonly left: Text | undefined;
  readonly right: Text | undefined;
  unescaped: string | undefined = undefined;
  segments: readonly Segment[] | undefined = undefined;

  constructor(text: string, flags: number, left?: Text, right?: Text) {
    this.text = text;
    this.flags = flags;
    this.left = left;
    this.right = right;
  }
}

/** A Go string. A JavaScript string is untrusted data, and is escaped for its output context. */
export type Text = string | TaggedString;

export function toPlainString(text: Text): string {
  return typeof text === "string" ? text : text.text;
}

export function tagString(text: string, flags: number): Text {
  if (flags === TaintFlag.data || text === "") return text;
  return new TaggedString(text, flags);
}

/** Tags `text` as a literal of the template. */
export function tagAsLiteral(text: string): Text {
  return tagString(text, TaintFlag.literal);
}

export function concatText(left: Text, right: Text): Text {
  if (left === "") return right;
  if (right === "") return left;
  const text = toPlainString(left) + toPlainString(right);
  checkLength(text.length);
  if (typeof left === "string" && typeof right === "string") return text;
  return new TaggedString(text, TaintFlag.data, left, right);
}

export function encloseText(prefix: Text, text: Text, suffix: Text): Text {
  return concatText(concatText(prefix, text), suffix);
}

export function joinText(separator: Text, items: readonly Text[]): Text {
  consumeSteps(items.length);
  let joined = items[0] ?? "";
  for (let index = 1; index < items.length; index++)
    joined = encloseText(joined, separator, items[index] as Text);
  return joined;
}

function collectSegments(root: TaggedString): Segment[] {
  const segments: { -readonly [Key in keyof Segment]: Segment[Key] }[] = [];
  // The traversal is iterative, because a template loop can build a rope deeper than the call stack.
  const stack: Text[] = [];
  let last: (typeof segments)[number] | undefined;
  for (let part: Text | undefined = root; part !== undefined; part = stack.pop()) {
    consumeSteps(1);
    while (typeof part !== "string" && part.left !== undefined) {
      stack.push(part.right as Text);
      part = part.left;
    }
    const text = toPlainString(part);
    const flags = typeof part === "string" ? TaintFlag.data : part.flags;
    if (last?.flags === flags) {
      last.text += text;
      last.end += text.length;
      last.unescaped = undefined;
    } else {
      const unescaped = typeof part === "string" ? undefined : part.unescaped;
      last = { text, flags, end: (last?.end ?? 0) + text.length, unescaped };
      segments.push(last);
    }
  }
  return segments;
}

export function getSegments(text: Text): readonly Segment[] {
  if (typeof text === "string") return [{ text, flags: TaintFlag.data, end: text.length }];
  if (text.segments) consumeSteps(text.segments.length);
  text.segments ??= collectSegments(text);
  return text.segments;
}

/** Slices by UTF-16 offsets, and preserves the flags. */
export function sliceText(text: Text, start: number, end = toPlainString(text).length): Text {
  if (typeof text === "string") return text.slice(start, end);
  const segments = text.segments ?? getSegments(text);
  let first = 0;
  for (let upperBound = segments.length; first < upperBound;) {
    const middle = (first + upperBound) >> 1;
    if ((segments[middle] as Segment).end <= start) first = middle + 1;
    else upperBound = middle;
  }
  let part: Text = "";
  for (let index = first; index < segments.length; index++) {
    const { text: segment, flags, end: segmentEnd } = segments[index] as Segment;
    const offset = segmentEnd - segment.length;
    if (offset >= end) break;
    consumeSteps(1);
    part = concatText(part, tagString(segment.slice(Math.max(0, start - offset), end - offset), flags));
  }
  return part;
}

/** Maps each segment separately, so that data and markup keep their own flags. */
export function mapSegments(
  text: Text,
  mapText: (segment: string) => string,
  mapFlags = (flags: number) => flags,
): Text {
  if (typeof text === "string") return tagString(mapText(text), mapFlags(TaintFlag.data));
  let result: Text = "";
  for (const { text: segment, flags } of getSegments(text)) {
    result = concatText(result, tagString(mapText(segment), mapFlags(flags)));
  }
  return result;
}

export function retagText(text: Text, mapFlags: (flags: number) => number): Text {
  return mapSegments(text, (segment) => segment, mapFlags);
}

/** Slices by byte offsets, as Go does. This can split a character. */
export function sliceBytes(text: Text, start: number, end: number): Text {
  if (getByteLength(toPlainString(text)) === toPlainString(text).length) return sliceText(text, start, end);
  let offset = 0;
  return mapSegments(text, (segment) => {
    const bytes = toBytes(segment);
    const part = bytes.subarray(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += bytes.length;
    return fromBytes(part);
  });
}

export function isText(value: unknown): value is Text {
  return typeof value === "string" || value instanceof TaggedString;
}

export function isLiteral(text: Text): boolean {
  return typeof text !== "string" && getSegments(text).every(({ flags }) => flags === TaintFlag.literal);
}
