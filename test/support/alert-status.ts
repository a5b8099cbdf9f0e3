import type { MessageView } from "./mock-server.ts";

export type AlertStatus = "firing" | "resolved";

const STATUS_PATTERN = /\b(firing|resolved)\b/i;
const ENTRY_START_PATTERN = /^(\s*$|•|\p{Extended_Pictographic})/u;

/**
 * Returns the status that a message reports for the alert identified by `name`: the status word in the
 * alert's own entry or, if there is none, the nearest one above it.
 */
export function getAlertStatus({ text }: MessageView, name: string): AlertStatus | undefined {
  const lines = text.split("\n");
  const start = lines.findLastIndex((line) => line.includes(name));
  if (start < 0) return undefined;
  const end = lines.findIndex((line, index) => index > start && ENTRY_START_PATTERN.test(line));
  const parseStatus = (line: string) =>
    STATUS_PATTERN.exec(line)?.[0].toLowerCase() as AlertStatus | undefined;
  const entryStatus = lines
    .slice(start, end < 0 ? undefined : end)
    .map(parseStatus)
    .find(Boolean);
  return entryStatus ?? parseStatus(lines.slice(0, start).findLast(parseStatus) ?? "");
}

/** Returns the alert's status in each message that contains `name`. */
export function getAlertStatuses(
  messages: readonly MessageView[],
  name: string,
): (AlertStatus | undefined)[] {
  return messages.filter(({ text }) => text.includes(name)).map((message) => getAlertStatus(message, name));
}
