import type { Int } from "../values/go-type.ts";
import { clampInt } from "../values/numbers.ts";
import { type CalendarDate, fromEpochDays, SECONDS_PER_DAY, toEpochDays } from "./calendar.ts";
import { UTC, type Zone } from "./zone.ts";
import type { ZoneOffset } from "./zone-file.ts";

/** The date and time fields of an instant in one time zone. */
export interface WallClock extends CalendarDate {
  /** Days since 1970-01-01. */
  readonly epochDays: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly nanosecond: number;
  readonly zoneOffset: ZoneOffset;
}

const NANOSECONDS_PER_SECOND = 1_000_000_000n;
const ZERO_TIME_SECONDS = toEpochDays(1, 1, 1) * SECONDS_PER_DAY;

/** Go's `time.Time`: an instant with nanosecond precision, and its display time zone. */
export class Time {
  static readonly ZERO = new Time(ZERO_TIME_SECONDS, 0, UTC);

  readonly unixSeconds: number;
  readonly nanosecond: number;
  readonly zone: Zone;

  constructor(unixSeconds: number, nanosecond: number, zone: Zone) {
    this.unixSeconds = unixSeconds;
    this.nanosecond = nanosecond;
    this.zone = zone;
  }

  static now(zone: Zone): Time {
    const nowMs = Date.now();
    return new Time(Math.floor(nowMs / 1000), (nowMs % 1000) * 1e6, zone);
  }

  get isZero(): boolean {
    return this.unixSeconds === ZERO_TIME_SECONDS && this.nanosecond === 0;
  }

  get unixNanoseconds(): bigint {
    return BigInt(this.unixSeconds) * NANOSECONDS_PER_SECOND + BigInt(this.nanosecond);
  }

  get wallClock(): WallClock {
    const zoneOffset = this.zone.getOffset(this.unixSeconds);
    const localSeconds = this.unixSeconds + zoneOffset.seconds;
    const epochDays = Math.floor(localSeconds / SECONDS_PER_DAY);
    const secondOfDay = localSeconds - epochDays * SECONDS_PER_DAY;
    const { year, month, day } = fromEpochDays(epochDays);
    const hour = Math.floor(secondOfDay / 3600);
    const minute = Math.floor(secondOfDay / 60) % 60;
    const second = secondOfDay % 60;
    return { year, month, day, epochDays, hour, minute, second, nanosecond: this.nanosecond, zoneOffset };
  }

  inZone(zone: Zone): Time {
    return new Time(this.unixSeconds, this.nanosecond, zone);
  }

  compare(other: Time): number {
    return Math.sign(this.unixSeconds - other.unixSeconds || this.nanosecond - other.nanosecond);
  }

  add(duration: Int): Time {
    const total = BigInt(duration) + BigInt(this.nanosecond);
    const nanosecond = ((total % NANOSECONDS_PER_SECOND) + NANOSECONDS_PER_SECOND) % NANOSECONDS_PER_SECOND;
    const seconds = Number((total - nanosecond) / NANOSECONDS_PER_SECOND);
    return new Time(this.unixSeconds + seconds, Number(nanosecond), this.zone);
  }

  addDate(years: number, months: number, days: number): Time {
    const { wallClock, zone } = this;
    const epochDays = toEpochDays(wallClock.year + years, wallClock.month + months, wallClock.day + days);
    const deltaSeconds = (epochDays - wallClock.epochDays) * SECONDS_PER_DAY;
    const localSeconds = this.unixSeconds + wallClock.zoneOffset.seconds + deltaSeconds;
    if (!Number.isSafeInteger(localSeconds)) throw new Error("the date is out of range");
    // Resolves a skipped or repeated local time to the same offset as Go does.
    const offset = zone.getOffset(localSeconds - zone.getOffset(localSeconds).seconds).seconds;
    return new Time(localSeconds - offset, this.nanosecond, zone);
  }

  /** The result is clamped to the maximum duration, about 292 years. */
  since(earlier: Time): Int {
    return clampInt(this.unixNanoseconds - earlier.unixNanoseconds);
  }

  /** Rounds down, or to the nearest value, to a multiple of `unit` since the zero time. */
  roundToMultiple(unit: Int, toNearest: boolean): Time {
    if (unit <= 0) return this;
    const divisor = BigInt(unit);
    const remainder = (((this.unixNanoseconds - Time.ZERO.unixNanoseconds) % divisor) + divisor) % divisor;
    return this.add(toNearest && 2n * remainder >= divisor ? divisor - remainder : -remainder);
  }
}
