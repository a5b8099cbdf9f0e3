import { PayloadError } from "./payload.ts";

const MAX_DEPTH = 64;
// An empty object takes 3 bytes in JSON, but about 60 bytes in memory.
const MAX_CONTAINERS = 1_000_000;
const MAX_VALUES = 4_000_000;
// V8 keeps a hidden class, of up to 1 kB, for each distinct prefix of an object's key sequence.
const MAX_KEY_SEQUENCES = 200_000;
/** A shorter text cannot exceed `MAX_VALUES` or `MAX_KEY_SEQUENCES`. */
const MIN_LENGTH_FOR_KEY_LIMITS = '"":0,'.length * MAX_KEY_SEQUENCES;
/** Matches the text that needs no inspection: everything except brackets, strings with escapes and long integers. */
const PLAIN_JSON = /(?:"[^"\\]*"|[^"[\]{}\d-]+|(?!-?\d{16,}(?![\d.eE]))[\d-][\d.eE+-]*){0,256}/y;
const LONG_INTEGER = /-?\d{16,}(?![\d.eE])/y;

const decoder = new TextDecoder();

/** Integers that are too long for a double, such as old group keys, are returned as strings. */
export function parseJson(bytes: Uint8Array): unknown {
  const text = preprocessJson(decoder.decode(bytes));
  if (text.length > MIN_LENGTH_FOR_KEY_LIMITS) assertKeyLimits(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8's message can quote the body, which may contain secrets, so only its position or token is copied.
    const { message } = error as Error;
    const location = /^Unexpected (?:token '[!-~]'|end)|at position \d+/
      .exec(message)?.[0]
      .replace(/^U/, "at an u");
    if (text.trim() === "") throw new PayloadError("the body is empty");
    throw new PayloadError(`the body is not valid JSON${location ? ` ${location}` : ""}`);
  }
}

/** Enforces `MAX_DEPTH` and `MAX_CONTAINERS`, and quotes long integers. */
function preprocessJson(text: string): string {
  let depth = 0;
  let containerCount = 0;
  let output = "";
  let copiedLength = 0;
  for (let offset = 0; offset < text.length;) {
    const start = findMatchEnd(PLAIN_JSON, text, offset);
    const next = text[start];
    offset = start + 1;
    if (next === '"') {
      offset = findStringEnd(text, offset);
    } else if (next === "{" || next === "[") {
      if (++depth > MAX_DEPTH) throw new PayloadError(`the JSON is nested more than ${MAX_DEPTH} deep`);
      if (++containerCount > MAX_CONTAINERS) {
        throw new PayloadError(`the JSON has more than ${MAX_CONTAINERS} objects and lists`);
      }
    } else if (next === "}" || next === "]") {
      depth--;
    } else {
      offset = findMatchEnd(LONG_INTEGER, text, start);
      if (offset === start) continue;
      output += `${text.slice(copiedLength, start)}"${text.slice(start, offset)}"`;
      copiedLength = offset;
    }
  }
  return copiedLength === 0 ? text : output + text.slice(copiedLength);
}

function assertKeyLimits(text: string): void {
  const sequenceHashes = new Set<number>();
  const parentHashes: number[] = [];
  let hash = 0;
  let valueCount = 0;
  let keyOffset = 0;
  for (let offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '"') {
      keyOffset = offset;
      offset = findStringEnd(text, offset + 1) - 1;
    } else if (character === "{") {
      parentHashes.push(hash);
      hash = 0;
    } else if (character === "}") {
      hash = parentHashes.pop() ?? 0;
    } else if (character === "," && ++valueCount > MAX_VALUES) {
      throw new PayloadError(`the JSON has more than ${MAX_VALUES} values`);
    } else if (character === ":") {
      // FNV-1a over the keys of this object so far.
      for (; keyOffset < offset; keyOffset++) hash = Math.imul(hash ^ text.charCodeAt(keyOffset), 0x01000193);
      if (sequenceHashes.add(hash).size > MAX_KEY_SEQUENCES) {
        throw new PayloadError(`the JSON has more than ${MAX_KEY_SEQUENCES} distinct keys or key orders`);
      }
    }
  }
}

function findMatchEnd(stickyPattern: RegExp, text: string, start: number): number {
  stickyPattern.lastIndex = start;
  return stickyPattern.test(text) ? stickyPattern.lastIndex : start;
}

function findStringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashCount = 0;
    while (text[quote - 1 - backslashCount] === "\\") backslashCount++;
    if (backslashCount % 2 === 0) return quote + 1;
  }
  return text.length;
}
