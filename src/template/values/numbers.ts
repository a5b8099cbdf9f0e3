import type { Int } from "./go-type.ts";

const MAX_INT64 = 2n ** 63n - 1n;
const MIN_INT64 = -(2n ** 63n);

/** Wraps around at 64 bits, as Go's arithmetic does. */
export function toInt(value: bigint): Int {
  const wrapped = BigInt.asIntN(64, value);
  const asNumber = Number(wrapped);
  return Number.isSafeInteger(asNumber) ? asNumber : wrapped;
}

export function fitsInt64(value: bigint): boolean {
  return value >= MIN_INT64 && value <= MAX_INT64;
}

/** Clamps `value` to the int64 range. */
export function clampInt(value: bigint): Int {
  if (fitsInt64(value)) return toInt(value);
  return value < 0n ? MIN_INT64 : MAX_INT64;
}

const INTEGER = /^([+-]?)(0x(?:_?[\da-f])+|0o?(?:_?[0-7])+|0b(?:_?[01])+|0|[1-9](?:_?\d)*)$/i;
const DECIMAL = /^[+-]?(?:\d(?:_?\d)*(?:\.(?:\d(?:_?\d)*)?)?|\.\d(?:_?\d)*)(?:e[+-]?\d(?:_?\d)*)?$/i;
const HEXADECIMAL = /^([+-]?)0x((?:_?[\da-f])*)(?:\.((?:[\da-f](?:_?[\da-f])*)?))?p([+-]?\d(?:_?\d)*)$/i;
const MAX_NUMBER_LENGTH = 2000;

/** Parses a Go integer literal in any base. */
export function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length <= MAX_NUMBER_LENGTH && INTEGER.exec(text)) || [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replaceAll("_", "").replace(/^0(?=\d)/, "0o"));
  return sign === "-" ? -magnitude : magnitude;
}

/** Parses a Go floating-point literal. Returns undefined if it is invalid or not finite. */
export function parseFloat64(text: string): number | undefined {
  if (text.length > MAX_NUMBER_LENGTH) return undefined;
  let value = DECIMAL.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
  const parts = HEXADECIMAL.exec(text)?.map((part) => part?.replaceAll("_", ""));
  const [, sign, integerPart = "", fraction = "", exponent] = parts ?? [];
  if (integerPart + fraction !== "") {
    const magnitude = Number(BigInt(`0x${integerPart}${fraction}`));
    value = (sign === "-" ? -magnitude : magnitude) * 2 ** (Number(exponent) - 4 * fraction.length);
  }
  return Number.isFinite(value) ? value : undefined;
}
