// A Go layout shows how to format the reference time, Mon Jan 2 15:04:05 MST 2006.

import { memoize } from "../memoize.ts";
import { getWeekday, MONTHS, padNumber, toEpochDays, WEEKDAYS } from "./calendar.ts";
import type { Time, WallClock } from "./time.ts";

const ELEMENT =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|002|0[1-6]|15|2006|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?!\d))/;

export const RFC_3339 = "2006-01-02T15:04:05.999999999Z07:00";

/** Returns literal text at even indexes and layout elements at odd indexes. */
export function splitLayout(layout: string): string[] {
  return layout.split(ELEMENT);
}

export function getYearDay({ epochDays, year }: WallClock): number {
  return epochDays - toEpochDays(year, 1, 0);
}

type ElementFormatter = (wallClock: WallClock) => string;

const getMonthName: ElementFormatter = ({ month }) => MONTHS[month - 1] ?? "";
const getWeekdayName: ElementFormatter = ({ epochDays }) => WEEKDAYS[getWeekday(epochDays)] ?? "";

const ELEMENT_FORMATTERS: Readonly<Record<string, ElementFormatter>> = {
  January: getMonthName,
  Jan: (wallClock) => getMonthName(wallClock).slice(0, 3),
  Monday: getWeekdayName,
  Mon: (wallClock) => getWeekdayName(wallClock).slice(0, 3),
  "2006": ({ year }) => padNumber(year, 4),
  "06": ({ year }) => padNumber(Math.abs(year) % 100, 2),
  "01": ({ month }) => padNumber(month, 2),
  "1": ({ month }) => String(month),
  "02": ({ day }) => padNumber(day, 2),
  _2: ({ day }) => String(day).padStart(2),
  "2": ({ day }) => String(day),
  "002": (wallClock) => padNumber(getYearDay(wallClock), 3),
  __2: (wallClock) => String(getYearDay(wallClock)).padStart(3),
  "15": ({ hour }) => padNumber(hour, 2),
  "03": ({ hour }) => padNumber(hour % 12 || 12, 2),
  "3": ({ hour }) => String(hour % 12 || 12),
  "04": ({ minute }) => padNumber(minute, 2),
  "4": ({ minute }) => String(minute),
  "05": ({ second }) => padNumber(second, 2),
  "5": ({ second }) => String(second),
  PM: ({ hour }) => (hour < 12 ? "AM" : "PM"),
  pm: ({ hour }) => (hour < 12 ? "am" : "pm"),
  MST: ({ zoneOffset }) => zoneOffset.abbreviation || formatOffset("-0700", zoneOffset.seconds),
};

function formatOffset(element: string, offset: number): string {
  if (offset === 0 && element.startsWith("Z")) return "Z";
  const magnitude = Math.abs(offset);
  const parts = [Math.floor(magnitude / 3600), Math.floor(magnitude / 60) % 60, magnitude % 60];
  const digits = element.slice(1).replace(/\d\d/g, () => padNumber(parts.shift() ?? 0, 2));
  return (offset <= -60 ? "-" : "+") + digits;
}

function formatFraction(element: string, nanosecond: number): string {
  const digits = padNumber(nanosecond, 9).slice(0, element.length - 1);
  const fraction = element[1] === "9" ? digits.replace(/0+$/, "") : digits;
  return fraction && element.charAt(0) + fraction;
}

const compileLayout = memoize((layout: string) =>
  splitLayout(layout).map((part, index): ElementFormatter | string => {
    if (index % 2 === 0) return part;
    if (/^[.,]/.test(part)) return ({ nanosecond }) => formatFraction(part, nanosecond);
    return ELEMENT_FORMATTERS[part] ?? (({ zoneOffset }) => formatOffset(part, zoneOffset.seconds));
  }),
);

export function formatTime(time: Time, layout: string): string {
  const { wallClock } = time;
  let text = "";
  for (const part of compileLayout(layout)) text += typeof part === "string" ? part : part(wallClock);
  return text;
}
