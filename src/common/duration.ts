import { z } from "zod";

const NANOSECONDS_BY_UNIT = new Map([
  ["ns", 1n],
  ["us", 1000n],
  ["\u00b5s", 1000n],
  ["\u03bcs", 1000n],
  ["ms", 1_000_000n],
  ["s", 1_000_000_000n],
  ["m", 60_000_000_000n],
  ["h", 3_600_000_000_000n],
]);
const TERM = /(\d{0,40})(?:\.(\d*))?([^\d.]+)/gy;

/** Go's `time.ParseDuration`. Returns undefined if `text` is invalid or the result overflows an int64. */
export function parseDurationNs(text: string): bigint | undefined {
  const body = text.replace(/^[+-]/, "");
  if (body === "0") return 0n;
  let total = 0n;
  let parsedLength = 0;
  for (const [term, integerPart = "", fraction = "", name = ""] of body.matchAll(TERM)) {
    const unit = NANOSECONDS_BY_UNIT.get(name);
    if (!unit || integerPart + fraction === "") return undefined;
    const fractionDigits = fraction.slice(0, 18);
    total += BigInt(integerPart) * unit;
    total += BigInt(Math.trunc(Number(fractionDigits) * (Number(unit) / 10 ** fractionDigits.length)));
    parsedLength += term.length;
  }
  if (text.startsWith("-")) total = -total;
  return body !== "" && parsedLength === body.length && BigInt.asIntN(64, total) === total
    ? total
    : undefined;
}

/** Returns NaN if `text` is invalid. */
function parseDurationMs(text: string): number {
  return Number(parseDurationNs(text)) / 1e6;
}

/**
 * Parses a Go duration from `min` to `max` into whole milliseconds.
 * `needsQuotes` is false for a flag or an environment variable, and affects only the error message.
 */
export function createDurationSchema(min: string, max: string, { needsQuotes = true } = {}) {
  const quotes = needsQuotes ? "in quotes and " : "";
  const formatError = `expected a duration ${quotes}with a unit (ms, s, m or h), such as "90s" or "1h30m"`;
  return z.string(formatError).transform((text, context) => {
    const durationMs = parseDurationMs(text.trim().toLowerCase());
    if (durationMs >= parseDurationMs(min) && durationMs <= parseDurationMs(max))
      return Math.ceil(durationMs);
    const message = Number.isNaN(durationMs) ? formatError : `expected a duration from ${min} to ${max}`;
    context.issues.push({ code: "custom", message, input: text });
    return z.NEVER;
  });
}
