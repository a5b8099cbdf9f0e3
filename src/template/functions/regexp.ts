// Regular expressions with Go's syntax. Matching takes linear time for every input.
import { loadRe2 } from "../../common/re2.ts";
import { consumeSteps } from "../limits.ts";
import { memoize } from "../memoize.ts";
import { BOOL, STRING, TEXT } from "../values/go-type.ts";
import { concatText, encloseText, sliceText, type Text, toPlainString } from "../values/text.ts";
import { defineFunction } from "./define.ts";

interface Match {
  /** Returns -1 if the group did not participate in the match. */
  start(group: number): number;
  end(group: number): number;
}

interface Pattern {
  test(text: string): boolean;
  /** Returns a function that finds the first match at or after `fromOffset`. */
  createFinder(text: string): (fromOffset: number) => Match | undefined;
  getGroupIndex(name: string): number | undefined;
}

export function createLiteralPattern(literal: string): Pattern {
  return {
    test: (text) => text.includes(literal),
    createFinder: (text) => (fromOffset) => {
      const offset = text.indexOf(literal, fromOffset);
      return offset < 0 ? undefined : { start: () => offset, end: () => offset + literal.length };
    },
    getGroupIndex: (name) => (name === "0" ? 0 : undefined),
  };
}

function createRe2Pattern(source: string): Pattern {
  const compiled = loadRe2().RE2JS.compile(source);
  const groups = new Map(Object.entries(compiled.namedGroups()));
  for (let group = 0; group <= compiled.groupCount(); group++) groups.set(String(group), group);
  // A match cannot be interrupted, so its worst-case cost is charged in advance.
  const consumeMatchSteps = (text: string): void =>
    consumeSteps(Math.floor((text.length * compiled.programSize()) / 8));
  return {
    test(text) {
      consumeMatchSteps(text);
      return compiled.test(text);
    },
    createFinder(text) {
      consumeMatchSteps(text);
      const matcher = compiled.matcher(text);
      return (fromOffset) => (matcher.find(fromOffset) ? matcher : undefined);
    },
    getGroupIndex: (name) => groups.get(name),
  };
}

const compilePattern = memoize((source: string): Pattern => {
  consumeSteps(source.length * 16);
  return /[\\.+*?()|[\]{}^$]/.test(source) ? createRe2Pattern(source) : createLiteralPattern(source);
});

/** As in Go, an empty match directly after another match is skipped. */
export function replaceMatches(text: Text, pattern: Pattern, replacement: (match: Match) => Text): Text {
  const subject = toPlainString(text);
  const find = pattern.createFinder(subject);
  let result: Text = "";
  let copiedLength = 0;
  for (let fromOffset = 0; fromOffset <= subject.length;) {
    const match = find(fromOffset);
    if (!match) break;
    consumeSteps(4);
    const start = match.start(0);
    const end = match.end(0);
    if (end > copiedLength || start === 0)
      result = encloseText(result, sliceText(text, copiedLength, start), replacement(match));
    copiedLength = end;
    fromOffset = Math.max(end, fromOffset + ((subject.codePointAt(fromOffset) ?? 0) > 0xffff ? 2 : 1));
  }
  return copiedLength === 0 && result === "" ? text : concatText(result, sliceText(text, copiedLength));
}

const GROUP_REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

/** Splits a replacement into parts, each with literal text and then an optional group name or number. */
const parseReplacement = memoize((replacement: Text) => {
  const parts: { literal: Text; group: string | undefined }[] = [];
  let offset = 0;
  for (const reference of toPlainString(replacement).matchAll(GROUP_REFERENCE)) {
    const group = reference[1] ?? reference[2];
    const literalEnd = reference.index + (group === undefined ? 1 : 0);
    parts.push({ literal: sliceText(replacement, offset, literalEnd), group });
    offset = reference.index + reference[0].length;
  }
  return [...parts, { literal: sliceText(replacement, offset), group: undefined }];
});

function replaceAllMatches(source: string, replacement: Text, text: Text): Text {
  const pattern = compilePattern(source);
  const parts = parseReplacement(replacement);
  return replaceMatches(text, pattern, (match) => {
    consumeSteps(parts.length);
    let expanded: Text = "";
    for (const { literal, group } of parts) {
      expanded = concatText(expanded, literal);
      const groupIndex = group === undefined ? undefined : pattern.getGroupIndex(group);
      if (groupIndex === undefined || match.start(groupIndex) < 0) continue;
      expanded = concatText(expanded, sliceText(text, match.start(groupIndex), match.end(groupIndex)));
    }
    return expanded;
  });
}

const matchesPattern = (source: string, text: string): boolean => compilePattern(source).test(text);
const OPTIONS = { checkFirstLiteral: compilePattern };

export const REGEXP_FUNCTIONS = {
  match: defineFunction([STRING, STRING], BOOL, matchesPattern, OPTIONS),
  reReplaceAll: defineFunction([STRING, TEXT, TEXT], TEXT, replaceAllMatches, OPTIONS),
};
