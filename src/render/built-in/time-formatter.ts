import { type Alert, ZERO_TIME } from "../../model/notification.ts";
import { createTimestampType, TemplateSet } from "../../template/engine.ts";

const MAX_CACHED_MINUTES = 1024;
const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

/** Formats the two largest units, as in `2h 5m`. */
export function formatDuration(durationMs: number): string {
  const seconds = Math.floor(durationMs / 1000);
  const index = UNITS.findIndex(([, size]) => seconds >= size);
  const [large, small] = index === -1 ? [] : UNITS.slice(index);
  if (large === undefined) return "0s";
  const remainder = small ? Math.floor((seconds % large[1]) / small[1]) : 0;
  return `${Math.floor(seconds / large[1])}${large[0]}${remainder > 0 ? ` ${remainder}${small?.[0]}` : ""}`;
}

/** Formats timestamps in `timezone`, or each in its own zone if `timezone` is empty. */
export class TimeFormatter {
  readonly #format: (time: string) => string;
  readonly #cacheByMinute = new Map<string, string>();

  constructor(timezone: string) {
    const set = new TemplateSet();
    set.parse({ name: "time", text: '{{.Format "2 Jan 15:04 MST"}}' });
    this.#format = set.compile("time", createTimestampType(timezone || undefined));
  }

  /** Returns text such as `14 Mar 09:26 UTC`, or "" for the zero time. */
  formatTime(time: string): string {
    if (time === ZERO_TIME) return "";
    const minute = time.slice(0, 16) + (time.endsWith("Z") ? "" : time.slice(-6));
    if (this.#cacheByMinute.size > MAX_CACHED_MINUTES) this.#cacheByMinute.clear();
    return this.#cacheByMinute.getOrInsertComputed(minute, () => this.#format(time));
  }

  /** Returns `since …` for a firing alert, and the start, end and duration for a resolved alert. */
  formatTimeRange({ status, startsAt, endsAt }: Alert): string {
    const start = this.formatTime(startsAt);
    if (status === "firing") return start && `since ${start}`;
    const end = this.formatTime(endsAt);
    if (start === "" || end === "") return end ? `at ${end}` : start && `began ${start}`;
    const [day, month, time, zone] = start.split(" ");
    const [endDay, endMonth, endTime, endZone] = end.split(" ");
    const isSameDay = day === endDay && month === endMonth && zone === endZone;
    const range = isSameDay ? `${day} ${month} ${time}–${endTime} ${zone}` : `${start} – ${end}`;
    const durationMs = Date.parse(endsAt) - Date.parse(startsAt);
    return durationMs >= 0 ? `${range}, lasted ${formatDuration(durationMs)}` : range;
  }
}
