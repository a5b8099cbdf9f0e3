import { memoize } from "../memoize.ts";
import { fromEpochDays, MONTHS, SECONDS_PER_DAY, toEpochDays, WEEKDAYS } from "./calendar.ts";
import { splitLayout } from "./layout.ts";
import { Time } from "./time.ts";
import { createFixedZone, UTC } from "./zone.ts";

const getUnnamedZone = memoize((offset: number) => (offset === 0 ? UTC : createFixedZone("", offset)));

function parseNanoseconds(digits: string): number {
  return Number(digits.slice(0, 9).padEnd(9, "0"));
}

const RFC_3339_TEXT =
  /^(\d{4})-(\d\d)-(\d\d)[Tt ](\d\d):(\d\d):(\d\d)(?:[.,](\d+))?(?:[Zz]|([+-])(\d\d):(\d\d))$/;

/** Parses an already validated RFC 3339 timestamp. It does not check field ranges. */
export function parseTimestamp(text: string): Time {
  const parts = RFC_3339_TEXT.exec(text);
  if (!parts) throw new Error(`${JSON.stringify(text)} is not an RFC 3339 time`);
  const epochDays = toEpochDays(Number(parts[1]), Number(parts[2]), Number(parts[3]));
  const secondOfDay = Number(parts[4]) * 3600 + Number(parts[5]) * 60 + Number(parts[6]);
  const offset = parts[8]
    ? (Number(parts[9]) * 3600 + Number(parts[10]) * 60) * (parts[8] === "-" ? -1 : 1)
    : 0;
  const unixSeconds = epochDays * SECONDS_PER_DAY + secondOfDay - offset;
  return new Time(unixSeconds, parseNanoseconds(parts[7] ?? ""), getUnnamedZone(offset));
}

type Unit = "year" | "month" | "day" | "yearDay" | "hour" | "minute" | "second";

/** Maps each numeric layout element to its unit, pattern, minimum and maximum. */
const NUMERIC_ELEMENTS: Readonly<Record<string, readonly [Unit, RegExp, number, number]>> = {
  "2006": ["year", /^\d{4}/, 0, 9999],
  "01": ["month", /^\d\d/, 1, 12],
  "1": ["month", /^\d\d?/, 1, 12],
  "02": ["day", /^\d\d/, 1, 31],
  _2: ["day", /^ ?\d\d?/, 1, 31],
  "2": ["day", /^\d\d?/, 1, 31],
  "002": ["yearDay", /^\d{3}/, 1, 366],
  __2: ["yearDay", /^ {0,2}\d{1,3}/, 1, 366],
  "15": ["hour", /^\d\d?/, 0, 23],
  "03": ["hour", /^\d\d/, 0, 12],
  "3": ["hour", /^\d\d?/, 0, 12],
  "04": ["minute", /^\d\d/, 0, 59],
  "4": ["minute", /^\d\d?/, 0, 59],
  "05": ["second", /^\d\d/, 0, 59],
  "5": ["second", /^\d\d?/, 0, 59],
};

const ABBREVIATION =
  /^(?:UTC|ChST|MeST|GMT(?:[+-]0*(?:2[0-3]|1?\d)(?!\d))?|[+-]0*(?:2[0-3]|1?\d)(?!\d)|(?:WITA|[A-Z]{3,4}T|[A-Z]{3})(?![A-Z]))/;

class TimeParser {
  private remainingText: string;
  private readonly units: Partial<Record<Unit, number>> = {};
  private nanosecond = 0;
  private meridiem: string | undefined;
  private offset: number | undefined;
  private abbreviation = "";

  constructor(text: string) {
    this.remainingText = text;
  }

  parse(layout: string): Time {
    const parts = splitLayout(layout);
    parts.forEach((part, index) => {
      if (index % 2 === 0) this.parseLiteral(part);
      else this.parseElement(part, parts[index + 2] ?? "");
    });
    if (this.remainingText !== "") throw new Error(`extra text: "${this.remainingText}"`);
    const { minute = 0, second = 0 } = this.units;
    let { hour = 0 } = this.units;
    if (this.meridiem === "pm" && hour < 12) hour += 12;
    if (this.meridiem === "am" && hour === 12) hour = 0;
    const localSeconds = this.getEpochDays() * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
    const { offset, abbreviation, nanosecond } = this;
    if (abbreviation === "UTC") return new Time(localSeconds, nanosecond, UTC);
    // An abbreviation does not determine an offset. Go treats the time as UTC and keeps the abbreviation.
    const displayOffset = offset ?? Number(/^GMT(.+)/.exec(abbreviation)?.[1] ?? 0) * 3600;
    const zone = abbreviation ? createFixedZone(abbreviation, displayOffset) : getUnnamedZone(displayOffset);
    return new Time(localSeconds - (offset ?? 0), nanosecond, zone);
  }

  private getEpochDays(): number {
    const { year = 0, month, day, yearDay } = this.units;
    const epochDays =
      yearDay === undefined ? toEpochDays(year, month ?? 1, day ?? 1) : toEpochDays(year, 1, yearDay);
    const date = fromEpochDays(epochDays);
    if (date.year === year && date.month === (month ?? date.month) && date.day === (day ?? date.day))
      return epochDays;
    throw new Error("day out of range");
  }

  private consumePattern(pattern: RegExp, element: string): string {
    const match = pattern.exec(this.remainingText)?.[0];
    if (match === undefined) throw new Error(`cannot parse "${this.remainingText}" as "${element}"`);
    this.remainingText = this.remainingText.slice(match.length);
    return match;
  }

  private parseLiteral(text: string): void {
    for (const [token] of text.matchAll(/ +|[^ ]+/g)) {
      if (token.startsWith(" ")) this.consumePattern(/^(?: +|$)/, text);
      else if (this.remainingText.startsWith(token))
        this.remainingText = this.remainingText.slice(token.length);
      else throw new Error(`cannot parse "${this.remainingText}" as "${text}"`);
    }
  }

  private parseName(names: readonly string[], element: string): number {
    const candidates = names.map((name) => (element.length === 3 ? name.slice(0, 3) : name).toLowerCase());
    const match = this.consumePattern(new RegExp(`^(?:${candidates.join("|")})`, "i"), element);
    return candidates.indexOf(match.toLowerCase());
  }

  private parseFraction(pattern: RegExp, element: string): void {
    const fraction = this.consumePattern(pattern, element);
    if (fraction) this.nanosecond = parseNanoseconds(fraction.slice(1));
  }

  private parseElement(element: string, nextElement: string): void {
    const numericElement = NUMERIC_ELEMENTS[element];
    if (numericElement) {
      const [unit, pattern, min, max] = numericElement;
      const value = Number(this.consumePattern(pattern, element));
      if (value < min || value > max) throw new Error(`${unit} out of range`);
      this.units[unit] = value;
      // A fraction may follow the seconds even if the layout has none.
      if (unit === "second" && !/^[.,]/.test(nextElement)) this.parseFraction(/^(?:[.,]\d+)?/, element);
    } else if (element === "06") {
      const year = Number(this.consumePattern(/^[\d+-]\d/, element));
      this.units.year = year + (year >= 69 ? 1900 : 2000);
    } else if (element.startsWith("Jan")) this.units.month = this.parseName(MONTHS, element) + 1;
    else if (element.startsWith("Mon")) this.parseName(WEEKDAYS, element);
    else if (element === "PM") this.meridiem = this.consumePattern(/^[AP]M/, element).toLowerCase();
    else if (element === "pm") this.meridiem = this.consumePattern(/^[ap]m/, element);
    else if (element === "MST") this.abbreviation = this.consumePattern(ABBREVIATION, element);
    else if (/^[.,]9/.test(element)) this.parseFraction(/^(?:[.,]\d+)?/, element);
    else if (/^[.,]/.test(element))
      this.parseFraction(new RegExp(`^[.,]\\d{${element.length - 1}}`), element);
    else this.parseZoneOffset(element);
  }

  private parseZoneOffset(element: string): void {
    const digits = element.slice(1).replace(/\d/g, "\\d");
    const pattern = new RegExp(`^(?:${element.startsWith("Z") ? "Z|" : ""}[+-]${digits})`);
    const text = this.consumePattern(pattern, element);
    const [hours = 0, minutes = 0, seconds = 0] = text.match(/\d\d/g)?.map(Number) ?? [];
    if (hours > 24 || minutes > 60 || seconds > 60) throw new Error("time zone offset out of range");
    this.offset = (text.startsWith("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
  }
}

/** Go's `time.Parse`. */
export function parseTime(layout: string, text: string): Time {
  try {
    return new TimeParser(text).parse(layout);
  } catch (error) {
    throw new Error(`parsing time "${text}" as "${layout}": ${(error as Error).message}`);
  }
}
