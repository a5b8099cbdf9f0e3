import { formatFloatDigits } from "../format/float.ts";
import { DURATION, formatDuration, parseDuration, toSeconds } from "../time/duration.ts";
import { formatTime, RFC_3339 } from "../time/layout.ts";
import { parseTime } from "../time/parse-time.ts";
import { Time } from "../time/time.ts";
import { formatTimeAsText, TIME } from "../time/time-type.ts";
import { findZone, loadZone, UTC } from "../time/zone.ts";
import { ANY, type Int, STRING, TEXT, type Value } from "../values/go-type.ts";
import { getInteger, getRawValue, getType, getTypeName } from "../values/inspect.ts";
import { parseFloat64 } from "../values/numbers.ts";
import { isText, type Text, toPlainString } from "../values/text.ts";
import { defineFunction, defineVariadicFunction } from "./define.ts";
import { trimText } from "./strings.ts";

const DEFAULT_LAYOUT = "2006-01-02 15:04:05 MST";
const SMALL_UNITS = ["s", "ms", "us", "ns", "ps", "fs", "as", "zs", "ys"];

function coerceToTime(value: Value): Time {
  const raw = getRawValue(value);
  if (raw instanceof Time) return raw;
  if (isText(raw)) return parseTime(RFC_3339, toPlainString(trimText(raw)));
  throw new Error(`expected a time or an RFC 3339 string; got ${getTypeName(value)}`);
}

function formatAnyTime(...args: Value[]): Text {
  const layout = args.length > 1 ? args[0] : DEFAULT_LAYOUT;
  if (!isText(layout)) throw new Error(`expected a layout string as argument 1; got ${getTypeName(layout)}`);
  return formatTimeAsText(coerceToTime(args.at(-1)), layout);
}

function parseTimeOrZero(layout: string, text: string): Time {
  try {
    return parseTime(layout, text);
  } catch {
    return Time.ZERO;
  }
}

/** As in calert, an unknown zone produces an error text in the output instead of a failure. */
function formatInZone(time: Time, zoneName: string): string {
  const zone = findZone(zoneName);
  return zone
    ? formatTime(time.inZone(zone), DEFAULT_LAYOUT)
    : `Error loading timezone: unknown time zone ${zoneName}`;
}

/** As in sprig, an integer is Unix seconds, any other non-time is the current time, and an unknown zone is UTC. */
function formatDateInZone(layout: Text, date: Value, zoneName: string): Text {
  const zone = findZone(zoneName) ?? UTC;
  const raw = getRawValue(date);
  const seconds = getInteger(date);
  if (raw instanceof Time) return formatTimeAsText(raw.inZone(zone), layout);
  const time = seconds === undefined ? Time.now(zone) : new Time(Number(seconds), 0, zone);
  return formatTimeAsText(time, layout);
}

function formatElapsedTime(time: Time): string {
  const seconds = Math.trunc(toSeconds(Time.now(UTC).since(time)));
  return `${Math.trunc(seconds / 3600)}h ${Math.trunc(seconds / 60) % 60}m ${seconds % 60}s`;
}

function coerceToDuration(value: Value): Int {
  if (getType(value) === DURATION) return getRawValue(value) as Int;
  if (isText(value)) return parseDuration(toPlainString(trimText(value)));
  throw new Error(`expected a duration or a string such as "90s"; got ${getTypeName(value)}`);
}

function coerceToSeconds(value: Value): number {
  const type = getType(value);
  if (type === DURATION) return toSeconds(getRawValue(value) as Int);
  if (type.kind === "int" || type.kind === "float") return Number(getRawValue(value));
  if (!isText(value)) throw new Error(`can't convert ${getTypeName(value)} to float`);
  const text = toPlainString(value);
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const seconds = parseFloat64(text);
  if (seconds === undefined) throw new Error(`${JSON.stringify(text)} is not a number`);
  return seconds;
}

function humanizeSeconds(seconds: number): string {
  if (!Number.isFinite(seconds)) return Number.isNaN(seconds) ? "NaN" : seconds > 0 ? "+Inf" : "-Inf";
  if (seconds < 0) return `-${humanizeSeconds(-seconds)}`;
  if (seconds >= 60) {
    const wholeSeconds = BigInt(Math.trunc(seconds));
    const text = `${wholeSeconds / 86_400n}d ${(wholeSeconds / 3600n) % 24n}h ${(wholeSeconds / 60n) % 60n}m ${wholeSeconds % 60n}s`;
    return text.replace(/^0d (?:0h )?/, "");
  }
  let magnitude = Math.abs(seconds);
  let unitIndex = 0;
  for (; magnitude > 0 && magnitude < 1 && unitIndex < SMALL_UNITS.length - 1; unitIndex++) magnitude *= 1000;
  return `${formatFloatDigits(magnitude, "g", 4)}${SMALL_UNITS[unitIndex]}`;
}

export const TIME_FUNCTIONS = {
  now: defineFunction([], TIME, () => Time.now(loadZone("Local"))),
  since: defineFunction([TIME], DURATION, (time) => Time.now(UTC).since(time)),
  tz: defineFunction([STRING, TIME], TIME, (zone, time) => time.inZone(loadZone(zone)), {
    checkFirstLiteral: loadZone,
  }),
  date: defineFunction([TEXT, ANY], TEXT, formatAnyTime),
  formatTime: defineFunction([ANY, ANY], TEXT, formatAnyTime, { optionalCount: 1 }),
  dateInZone: defineFunction([TEXT, ANY, STRING], TEXT, formatDateInZone),
  toDate: defineFunction([STRING, STRING], TIME, parseTimeOrZero),
  mustToDate: defineFunction([STRING, STRING], TIME, parseTime),
  duration: defineFunction([ANY], STRING, (value) => formatDuration(coerceToDuration(value))),
  humanizeDuration: defineFunction([ANY], STRING, (value) => humanizeSeconds(coerceToSeconds(value))),
  CurrentTime: defineVariadicFunction([], STRING, STRING, (...zones) =>
    formatInZone(Time.now(UTC), zones[0] || "Local"),
  ),
  ConvertTZ: defineFunction([TIME, STRING], STRING, formatInZone),
  DurationSince: defineFunction([TIME], STRING, formatElapsedTime),
};
