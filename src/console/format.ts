import type { DeliveryState } from "../http/admin/api-types.ts";
import type { Badge } from "./elements.ts";

export const STATE_BADGES: Readonly<Record<DeliveryState, Badge>> = {
  waiting: ["Waiting", "warning"],
  sent: ["Sent", "success"],
  merged: ["Merged", "neutral"],
  suppressed: ["Suppressed", "neutral"],
  duplicate: ["Duplicate", "neutral"],
  unrouted: ["Unrouted", "error"],
  dead: ["Dead letter", "error"],
  rerouted: ["Rerouted", "neutral"],
  discarded: ["Discarded", "neutral"],
};

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** Uses the largest unit in which the duration is at least 2. */
export function formatDuration(durationMs: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, min: 60_000 });
  const [unit, unitMs] = units.find(([, ms]) => durationMs >= 2 * ms) ?? ["s", 1000];
  return `${Math.floor(Math.max(0, durationMs) / unitMs)}\u00a0${unit}`;
}

/** Uses the browser's time zone, and omits the date if it is today. */
export function formatTime(timestamp: number | string): string {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${date.toLocaleDateString([], { day: "numeric", month: "short" })}, `;
  return day + date.toLocaleTimeString([], { timeStyle: "medium", hourCycle: "h23" });
}
