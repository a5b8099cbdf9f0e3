/*
 * The search index has a Bloom filter for each delivery. It contains the body's n-grams of 1, 2, 3 and 5
 * characters, the destination and the group. A search reads a body only if its filter contains all the
 * query's hashes. A hash consists of a base and a stride, and its bit is base + salt × stride.
 * The hash functions are part of the stored format.
 */
import type { DeliveryQuery } from "../history-store.ts";
import type { DeliveryMetadata } from "../stored-delivery.ts";

const BASE_BITS = 12;
export const FILTER_BITS = 1 << BASE_BITS;
/** A slot of the index has one byte for the salt, followed by the filter. */
export const SLOT_BYTES = 1 + FILTER_BITS / 8;
/** A longer body would set nearly every bit. */
const SATURATION_LENGTH = 128 * 1024;
const MAX_QUERY_HASHES = 256;
/** A name or a single character can be a query's only token, so it needs several hashes to be selective. */
const HASHES_PER_TOKEN = 4;
const GOLDEN_RATIO = 0x9e3779b1;

// Bodies are very similar. With a constant salt, an n-gram that collided with a common one would match them all.
let lastSalt = 0;
let hashBuffer = new Int32Array(0);
const isByteSeen = new Uint8Array(256);

function mixBits(value: number): number {
  return Math.imul(value ^ (value >>> 15), 0x2c1b3c6d) >>> 8;
}

/** Removes accents and case from each character separately, which preserves the substring relation. */
function foldText(text: string): string {
  if (Buffer.byteLength(text) === text.length) return text;
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().toUpperCase();
}

/** The result ignores the case and accents of `text`. The next call overwrites it. */
function computeHashes(text: string, names: readonly string[]): Int32Array {
  const folded = foldText(text);
  const maxCount = 3 * folded.length + HASHES_PER_TOKEN * (isByteSeen.length + names.length);
  if (hashBuffer.length < maxCount) hashBuffer = new Int32Array(2 * maxCount);
  const hashes = hashBuffer;
  const tokens = names.map(hashName);
  let count = 0;
  let lastFourBytes = 0;
  isByteSeen.fill(0);
  for (let index = 0; index < folded.length; index++) {
    const code = folded.charCodeAt(index);
    const byte = code < 0x80 ? code | 0x20 : ((code + (code >>> 7)) & 0xff) | 0x80;
    const fifthLastByte = lastFourBytes >>> 24;
    lastFourBytes = (lastFourBytes << 8) | byte;
    if (isByteSeen[byte] === 0) tokens.push(byte);
    isByteSeen[byte] = 1;
    if (index >= 1) hashes[count++] = mixBits(lastFourBytes & 0xffff);
    if (index >= 2) hashes[count++] = mixBits(lastFourBytes & 0xffffff);
    if (index >= 4) hashes[count++] = mixBits((lastFourBytes + Math.imul(fifthLastByte, GOLDEN_RATIO)) | 0);
  }
  for (const token of tokens) {
    for (let seed = 1; seed <= HASHES_PER_TOKEN; seed++) {
      hashes[count++] = mixBits(Math.imul(token, GOLDEN_RATIO + 2 * seed * 0x1003f));
    }
  }
  return hashes.subarray(0, count);
}

function hashName(name: string): number {
  let hash = GOLDEN_RATIO;
  for (let index = 0; index < name.length; index++)
    hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return hash;
}

/** Returns the content of the delivery's slot in the index. */
export function createBloomFilter(
  { destination, group }: Pick<DeliveryMetadata, "destination" | "group">,
  body: string,
): Buffer {
  const isSaturated = body.length > SATURATION_LENGTH;
  const slot = Buffer.allocUnsafe(SLOT_BYTES).fill(isSaturated ? 0xff : 0);
  if (isSaturated) return slot;
  lastSalt = (lastSalt + 1) & 0xff;
  const salt = lastSalt;
  const hashes = computeHashes(body, [destination, group]);
  slot[0] = salt;
  for (let index = 0; index < hashes.length; index++) {
    const hash = hashes[index] as number;
    const bit = (hash + salt * (hash >>> BASE_BITS)) & (FILTER_BITS - 1);
    (slot[1 + (bit >>> 3)] as number) |= 1 << (bit & 7);
  }
  return slot;
}

/** Returns hashes that the filter of every match contains. */
export function getQueryHashes(query: DeliveryQuery): number[] {
  const { destination, group, substrings = [], foldedSubstrings = [] } = query;
  const texts = [...substrings, ...foldedSubstrings];
  const textHashes = new Set(texts.flatMap((text) => [...computeHashes(text, [])]));
  // Sorting by hash makes the truncated list a sample of all the substrings, rather than of their start.
  const sample = [...textHashes].sort((left, right) => left - right).slice(0, MAX_QUERY_HASHES);
  const names = [destination, group].filter((name) => name !== undefined);
  return [...computeHashes("", names), ...sample];
}
