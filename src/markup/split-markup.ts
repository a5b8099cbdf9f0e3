import { truncateText } from "../common/truncate.ts";
import type { SplitRules } from "./markup.ts";

// A chunk ends at a line break or a space if there is one within this distance of its limit.
const BREAK_SEARCH_LENGTH = 200;
// Without this limit, unclosed tags in a template would make every chunk longer than the previous one.
const MAX_OPEN_SPANS = 8;
// No message can contain a longer token, so the token search can stop this far after the chunk.
const MAX_TOKEN_LENGTH = 65_536;

interface Span {
  readonly opener: string;
  readonly closer: string;
}

/** An offset in a text, and the spans that are open at that offset. */
export interface MarkupPosition {
  readonly offset: number;
  readonly openSpans: readonly Span[];
}

export const START_POSITION: MarkupPosition = { offset: 0, openSpans: [] };

/** Advances to `offset`, or to the start of the token that contains it. If that token starts at `from`, to its end. */
export function advancePosition(
  text: string,
  from: MarkupPosition,
  offset: number,
  { tokenPattern, getClosingToken }: SplitRules,
): MarkupPosition {
  const openSpans = [...from.openSpans];
  if (tokenPattern === undefined) return { offset, openSpans };
  let end = offset;
  const prefix = text.slice(0, offset + MAX_TOKEN_LENGTH);
  tokenPattern.lastIndex = from.offset;
  for (let match = tokenPattern.exec(prefix); match && match.index < end; match = tokenPattern.exec(prefix)) {
    if (tokenPattern.lastIndex > end) {
      if (match.index > from.offset) return { offset: match.index, openSpans };
      end = tokenPattern.lastIndex;
    }
    const [token] = match;
    const closedIndex = openSpans.findLastIndex((span) => span.closer === token);
    const closer = closedIndex === -1 ? getClosingToken?.(token) : undefined;
    if (closedIndex !== -1) openSpans.length = closedIndex;
    else if (closer && openSpans.length < MAX_OPEN_SPANS) openSpans.push({ opener: token, closer });
  }
  return { offset: end, openSpans };
}

/** Returns a non-empty chunk of about `length` characters. It reopens and closes spans, so it is valid alone. */
export function takeChunk(
  text: string,
  from: MarkupPosition,
  length: number,
  rules: SplitRules,
): { chunk: string; to: MarkupPosition } {
  let end = Math.min(from.offset + length, text.length);
  if (end < text.length) {
    const suffix = text.slice(end - Math.min(BREAK_SEARCH_LENGTH, length >> 2), end);
    const breakIndex = Math.max(suffix.lastIndexOf("\n"), suffix.lastIndexOf(" "));
    if (breakIndex !== -1) end -= suffix.length - breakIndex - 1;
    // Does not split a surrogate pair.
    else if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end += end - from.offset > 1 ? -1 : 1;
  }
  const to = advancePosition(text, from, end, rules);
  const openers = from.openSpans.map((span) => span.opener).join("");
  const closers = to.openSpans.reduce((inner, span) => span.closer + inner, "");
  return { chunk: openers + text.slice(from.offset, to.offset) + closers, to };
}

/** Splits `text` into chunks of at most `maxLength`, unless a single token is longer than that. */
export function splitMarkup(text: string, maxLength: number, rules: SplitRules): string[] {
  if (text.length <= maxLength) return [text];
  const chunks: string[] = [];
  for (let from = START_POSITION; from.offset < text.length;) {
    let length = maxLength;
    let next = takeChunk(text, from, length, rules);
    // The tags that close and reopen a span also count toward `maxLength`.
    while (next.chunk.length > maxLength && length > 1) {
      length = Math.max(1, length - (next.chunk.length - maxLength));
      next = takeChunk(text, from, length, rules);
    }
    chunks.push(next.chunk);
    from = next.to;
  }
  return chunks;
}

/** Collapses plain text to one line of at most `maxLength`. Reads only the start of `text`, which can be megabytes. */
export function truncateLine(text: string, maxLength: number): string {
  const start = text.slice(0, maxLength * 2);
  const line = (/[\n\r\t]/.test(start) ? start.replace(/\s+/g, " ") : start).trim();
  return truncateText(start.length < text.length ? `${line}…` : line, maxLength);
}
