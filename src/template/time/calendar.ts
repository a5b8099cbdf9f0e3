// The proleptic Gregorian calendar, in days since 1970-01-01. Months start at 1. The conversions use `Date`,
// because `Temporal.PlainDate` is about 10 times slower.

export const SECONDS_PER_DAY = 86_400;
const DAYS_PER_400_YEARS = 146_097;
const MS_PER_DAY = SECONDS_PER_DAY * 1000;

export const MONTHS =
  "January February March April May June July August September October November December".split(" ");
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

export interface CalendarDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

export function modulo(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor;
}

// The calendar repeats every 400 years, so both conversions shift the year into a range that `Date` supports.

/** Normalizes an out-of-range month or day, as Go's `time.Date` does. */
export function toEpochDays(year: number, month: number, day: number): number {
  const normalizedYear = year + Math.floor((month - 1) / 12);
  const cycles = Math.floor(normalizedYear / 400) - 5;
  const firstDayOfMonth = Date.UTC(normalizedYear - cycles * 400, modulo(month - 1, 12)) / MS_PER_DAY;
  return firstDayOfMonth + cycles * DAYS_PER_400_YEARS + day - 1;
}

export function fromEpochDays(epochDays: number): CalendarDate {
  const cycles = Math.floor(epochDays / DAYS_PER_400_YEARS);
  const date = new Date((epochDays - cycles * DAYS_PER_400_YEARS) * MS_PER_DAY);
  const year = date.getUTCFullYear() + cycles * 400;
  return { year, month: date.getUTCMonth() + 1, day: date.getUTCDate() };
}

/** Sunday is 0. */
export function getWeekday(epochDays: number): number {
  return modulo(epochDays + 4, 7);
}

export function padNumber(value: number, digits: number): string {
  return value < 0 ? `-${padNumber(-value, digits)}` : String(value).padStart(digits, "0");
}
