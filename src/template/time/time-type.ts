import { BOOL, createStructType, GoType, INT, INT64, type Int, STRING, TEXT } from "../values/go-type.ts";
import { toInt } from "../values/numbers.ts";
import { isLiteral, type Text, tagAsLiteral, toPlainString } from "../values/text.ts";
import { getWeekday, MONTHS, WEEKDAYS } from "./calendar.ts";
import { DURATION } from "./duration.ts";
import { formatTime, getYearDay, RFC_3339 } from "./layout.ts";
import { parseTimestamp } from "./parse-time.ts";
import { Time } from "./time.ts";
import { loadConfiguredZone, loadZone, UTC, type Zone } from "./zone.ts";

function createEnumType(name: string, names: readonly string[], firstValue: number): GoType<Int> {
  return new GoType<Int>("int", `time.${name}`).addMethod("String", [], STRING, (value) => {
    return names[Number(value) - firstValue] ?? `%!${name}(${value})`;
  });
}

const MONTH = createEnumType("Month", MONTHS, 1);
const WEEKDAY = createEnumType("Weekday", WEEKDAYS, 0);
const LOCATION = createStructType<Zone>("*time.Location");
LOCATION.addMethod("String", [], STRING, (zone) => zone.name);

/** Formatting adds only digits, letters and signs, so the result is a literal if `layout` is a literal. */
export function formatTimeAsText(time: Time, layout: Text): Text {
  const text = formatTime(time, toPlainString(layout));
  return isLiteral(layout) ? tagAsLiteral(text) : text;
}

function formatGoSyntax(time: Time): string {
  const { year, month, day, hour, minute, second, nanosecond } = time.wallClock;
  const { name } = time.zone;
  const zone = name === "UTC" || name === "Local" ? `time.${name}` : `time.Location("${name}")`;
  return `time.Date(${[year, `time.${MONTHS[month - 1]}`, day, hour, minute, second, nanosecond, zone].join(", ")})`;
}

function createUnixTimeConverter(unitsPerSecond: number): (time: Time) => Int {
  return ({ unixSeconds, nanosecond }) => {
    const fraction = Math.floor(nanosecond / (1e9 / unitsPerSecond));
    return toInt(BigInt(unixSeconds) * BigInt(unitsPerSecond) + BigInt(fraction));
  };
}

export const TIME = createStructType<Time>("time.Time");
TIME.addMethod("String", [], STRING, (time) => formatTime(time, "2006-01-02 15:04:05.999999999 -0700 MST"))
  .addMethod("GoString", [], STRING, formatGoSyntax)
  .addMethod("Format", [TEXT], TEXT, formatTimeAsText)
  .addMethod("IsZero", [], BOOL, (time) => time.isZero)
  .addMethod("IsDST", [], BOOL, (time) => time.wallClock.zoneOffset.isDst)
  .addMethod("Add", [DURATION], TIME, (time, duration) => time.add(duration))
  .addMethod("AddDate", [INT, INT, INT], TIME, (time, years, months, days) =>
    time.addDate(Number(years), Number(months), Number(days)),
  )
  .addMethod("Sub", [TIME], DURATION, (time, other) => time.since(other))
  .addMethod("Round", [DURATION], TIME, (time, unit) => time.roundToMultiple(unit, true))
  .addMethod("Truncate", [DURATION], TIME, (time, unit) => time.roundToMultiple(unit, false))
  .addMethod("After", [TIME], BOOL, (time, other) => time.compare(other) > 0)
  .addMethod("Before", [TIME], BOOL, (time, other) => time.compare(other) < 0)
  .addMethod("Equal", [TIME], BOOL, (time, other) => time.compare(other) === 0)
  .addMethod("Compare", [TIME], INT, (time, other) => time.compare(other))
  .addMethod("UTC", [], TIME, (time) => time.inZone(UTC))
  .addMethod("Local", [], TIME, (time) => time.inZone(loadZone("Local")))
  .addMethod("In", [LOCATION], TIME, (time, zone) => time.inZone(zone))
  .addMethod("Location", [], LOCATION, (time) => time.zone)
  .addMethod("Unix", [], INT64, (time) => time.unixSeconds)
  .addMethod("UnixMilli", [], INT64, createUnixTimeConverter(1e3))
  .addMethod("UnixMicro", [], INT64, createUnixTimeConverter(1e6))
  .addMethod("UnixNano", [], INT64, createUnixTimeConverter(1e9))
  .addMethod("Year", [], INT, (time) => time.wallClock.year)
  .addMethod("Month", [], MONTH, (time) => time.wallClock.month)
  .addMethod("Day", [], INT, (time) => time.wallClock.day)
  .addMethod("YearDay", [], INT, (time) => getYearDay(time.wallClock))
  .addMethod("Weekday", [], WEEKDAY, (time) => getWeekday(time.wallClock.epochDays))
  .addMethod("Hour", [], INT, (time) => time.wallClock.hour)
  .addMethod("Minute", [], INT, (time) => time.wallClock.minute)
  .addMethod("Second", [], INT, (time) => time.wallClock.second)
  .addMethod("Nanosecond", [], INT, (time) => time.nanosecond);

TIME.marshal = (raw) => {
  const time = raw as Time;
  const { year } = time.wallClock;
  if (year < 0 || year > 9999) throw new Error("a year outside 0 to 9999 cannot be written as JSON");
  return formatTime(time, RFC_3339);
};

/**
 * Go's `time.Time`, parsed lazily from RFC 3339 text and converted to the zone `zoneName` if it is given. The
 * zero time means "not set" and is not converted.
 */
export function createTimestampType(zoneName?: string): GoType<string> {
  const zone = zoneName ? loadConfiguredZone(zoneName) : undefined;
  return TIME.adaptFrom((text: string) => {
    const time = text === "" ? Time.ZERO : parseTimestamp(text);
    return zone && !time.isZero ? time.inZone(zone) : time;
  });
}
