// Lexical functions of the JSON writer.

import { escapeJson } from "../format/json.ts";
import { getSegments, TaintFlag, type Text } from "../values/text.ts";

const INCOMPLETE_ESCAPE = /\\(?:u[\da-fA-F]{0,3})?$/y;
const AFTER_STRING = /(?:\s*[}\]])*\s*(?:[,:]\s*(?:["{[\d-]|(?:true|false|null)\b|$)|[}\]]\s*$)/y;
const ESCAPE_OR_INVALID = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|[^ -[\]-\uffff]/g;

/** Returns the offset of the closing quote, of an incomplete trailing escape, or of the end of `text`. */
export function findContentEnd(text: string, start: number): number {
  let offset = start;
  for (; offset < text.length && text[offset] !== '"'; offset++) {
    if (text[offset] !== "\\") continue;
    INCOMPLETE_ESCAPE.lastIndex = offset;
    if (INCOMPLETE_ESCAPE.test(text)) break;
    offset++;
  }
  return offset;
}

/** Whether `text` from `offset` is JSON that can follow a closing quote. */
export function canFollowString(text: string, offset: number): boolean {
  AFTER_STRING.lastIndex = offset;
  return AFTER_STRING.test(text);
}

/** Escapes control characters and backslashes that start no valid escape. Both are invalid in a JSON string. */
export function sanitizeContent(content: string): string {
  return content.replace(ESCAPE_OR_INVALID, (match) => (match.length > 1 ? match : escapeJson(match)));
}

export function hasStructure(text: Text): boolean {
  return getSegments(text).some(
    ({ text: segment, flags }) =>
      flags & TaintFlag.syntax || (flags === TaintFlag.literal && /["{}[\],]/.test(segment)),
  );
}
