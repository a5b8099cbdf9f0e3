// A parser for TZif files (RFC 8536). They contain abbreviations such as CEST, which Intl and Temporal lack.
import { fromEpochDays, getWeekday, modulo, SECONDS_PER_DAY, toEpochDays } from "./calendar.ts";

/** The UTC offset of a time zone at one instant. */
export interface ZoneOffset {
  /** Seconds east of UTC. */
  readonly seconds: number;
  readonly abbreviation: string;
  readonly isDst: boolean;
}

export type OffsetResolver = (unixSeconds: number) => ZoneOffset;

const HEADER_BYTES = 44;

function locateDataBlock(file: Buffer, headerOffset: number, timeBytes: number) {
  const readCount = (index: number): number => file.readUInt32BE(headerOffset + 20 + 4 * index);
  const times = headerOffset + HEADER_BYTES;
  const indexes = times + readCount(3) * timeBytes;
  const types = indexes + readCount(3);
  const names = types + readCount(4) * 6;
  const end = names + readCount(5) + readCount(2) * (timeBytes + 4) + readCount(1) + readCount(0);
  return { transitionCount: readCount(3), times, indexes, types, names, end };
}

export function parseZoneFile(file: Buffer): OffsetResolver {
  if (!/^TZif[2-9]/.test(file.toString("latin1", 0, 5)))
    throw new Error("expected a TZif file of version 2 or later");
  const block = locateDataBlock(file, locateDataBlock(file, 0, 4).end, 8);
  const readZoneOffset = (type: number): ZoneOffset => {
    const recordOffset = block.types + type * 6;
    const nameOffset = block.names + file.readUInt8(recordOffset + 5);
    const abbreviation = file.toString("latin1", nameOffset, file.indexOf(0, nameOffset));
    return { seconds: file.readInt32BE(recordOffset), isDst: file[recordOffset + 4] === 1, abbreviation };
  };
  const transitionTimes = Array.from({ length: block.transitionCount }, (_, index) =>
    Number(file.readBigInt64BE(block.times + index * 8)),
  );
  const offsets = [
    readZoneOffset(0),
    ...transitionTimes.map((_, index) => readZoneOffset(file.readUInt8(block.indexes + index))),
  ];
  const resolveByRule = parsePosixRule(file.toString("latin1", block.end).trim());
  return (seconds) => {
    // Times in alerts are recent, so the search starts from the end.
    const offsetIndex = transitionTimes.findLastIndex((start) => start <= seconds) + 1;
    return resolveByRule && offsetIndex === transitionTimes.length
      ? resolveByRule(seconds)
      : (offsets[offsetIndex] as ZoneOffset);
  };
}

const ZONE = "(?:<([^>]+)>|([A-Za-z]+))([-+\\d:]*)";
const TRANSITION = ",M(\\d+)\\.(\\d)\\.(\\d)(?:/([-+\\d:]+))?";
const RULE = new RegExp(`^${ZONE}(?:${ZONE}${TRANSITION}${TRANSITION})?$`);

/** Parses a signed time such as `-03:30`. */
export function parseOffsetSeconds(clock: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = clock.split(":").map((part) => Math.abs(Number(part)));
  return (clock.startsWith("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

/** Returns the local time of a transition such as "the last Sunday of March at 02:00". Week 5 is the last week. */
function getTransitionTime(year: number, [month, week, weekday, clock = "2"]: (string | undefined)[]) {
  const firstDay = toEpochDays(year, Number(month), 1);
  let day = firstDay + modulo(Number(weekday) - getWeekday(firstDay), 7) + 7 * (Number(week) - 1);
  if (day >= toEpochDays(year, Number(month) + 1, 1)) day -= 7;
  return day * SECONDS_PER_DAY + parseOffsetSeconds(clock);
}

/** Parses the POSIX rule that applies after the last listed transition, such as `CET-1CEST,M3.5.0,M10.5.0/3`. */
function parsePosixRule(rule: string): OffsetResolver | undefined {
  const parts: (string | undefined)[] | null = RULE.exec(rule);
  if (!parts) return undefined;
  const standardSeconds = 0 - parseOffsetSeconds(parts[3] ?? "");
  const standard = { abbreviation: parts[1] ?? parts[2] ?? "", seconds: standardSeconds, isDst: false };
  const abbreviation = parts[4] ?? parts[5];
  if (!abbreviation) return () => standard;
  const daylightSeconds = parts[6] ? 0 - parseOffsetSeconds(parts[6]) : standardSeconds + 3600;
  const daylight = { abbreviation, seconds: daylightSeconds, isDst: true };
  return (seconds) => {
    const { year } = fromEpochDays(Math.floor(seconds / SECONDS_PER_DAY));
    const start = getTransitionTime(year, parts.slice(7, 11)) - standard.seconds;
    const end = getTransitionTime(year, parts.slice(11, 15)) - daylight.seconds;
    const isDst = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return isDst ? daylight : standard;
  };
}
