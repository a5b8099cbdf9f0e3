import { parseDurationNs } from "../../common/duration.ts";
import { FLOAT64, GoType, INT64, type Int, STRING } from "../values/go-type.ts";
import { clampInt, toInt } from "../values/numbers.ts";

const SECOND = 1_000_000_000n;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;

function formatInUnit(magnitude: bigint, unit: bigint): string {
  const fraction = String(unit + (magnitude % unit))
    .slice(1)
    .replace(/0+$/, "");
  return fraction ? `${magnitude / unit}.${fraction}` : String(magnitude / unit);
}

export function formatDuration(duration: Int): string {
  if (duration < 0) return `-${formatDuration(-duration)}`;
  const magnitude = BigInt(duration);
  if (magnitude === 0n) return "0s";
  if (magnitude < 1000n) return `${magnitude}ns`;
  if (magnitude < 1_000_000n) return `${formatInUnit(magnitude, 1000n)}\u00b5s`;
  if (magnitude < SECOND) return `${formatInUnit(magnitude, 1_000_000n)}ms`;
  const hours = magnitude >= HOUR ? `${magnitude / HOUR}h` : "";
  const minutes = magnitude >= MINUTE ? `${(magnitude % HOUR) / MINUTE}m` : "";
  return `${hours}${minutes}${formatInUnit(magnitude % MINUTE, SECOND)}s`;
}

/** Go's `time.ParseDuration`, in nanoseconds. */
export function parseDuration(text: string): Int {
  const nanoseconds = parseDurationNs(text);
  if (nanoseconds === undefined) throw new Error(`invalid duration ${JSON.stringify(text)}`);
  return toInt(nanoseconds);
}

function createUnitConverter(unit: bigint): (duration: Int) => number {
  return (duration) => Number(BigInt(duration) / unit) + Number(BigInt(duration) % unit) / Number(unit);
}

export const toSeconds = createUnitConverter(SECOND);

function roundDuration(duration: Int, unit: Int): Int {
  if (unit <= 0) return duration;
  const magnitude = BigInt(duration < 0 ? -duration : duration);
  const rounded = ((2n * magnitude + BigInt(unit)) / (2n * BigInt(unit))) * BigInt(unit);
  return clampInt(duration < 0 ? -rounded : rounded);
}

export const DURATION = new GoType<Int>("int", "time.Duration");
DURATION.addMethod("String", [], STRING, formatDuration)
  .addMethod("Hours", [], FLOAT64, createUnitConverter(HOUR))
  .addMethod("Minutes", [], FLOAT64, createUnitConverter(MINUTE))
  .addMethod("Seconds", [], FLOAT64, toSeconds)
  .addMethod("Milliseconds", [], INT64, (duration) => toInt(BigInt(duration) / 1_000_000n))
  .addMethod("Microseconds", [], INT64, (duration) => toInt(BigInt(duration) / 1000n))
  .addMethod("Nanoseconds", [], INT64, (duration) => duration)
  .addMethod("Abs", [], DURATION, (duration) => clampInt(BigInt(duration < 0 ? -duration : duration)))
  .addMethod("Round", [DURATION], DURATION, roundDuration)
  .addMethod("Truncate", [DURATION], DURATION, (duration, unit) =>
    unit <= 0 ? duration : toInt(BigInt(duration) - (BigInt(duration) % BigInt(unit))),
  );
