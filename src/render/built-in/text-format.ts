import { type Alert, getLabel } from "../../model/notification.ts";
import { SEVERITIES, type SeverityResolver } from "../../model/severity.ts";
import type { DisplayLevel } from "../format.ts";
import { formatDuration } from "./time-formatter.ts";

// A storm or a few retries cause a shorter delay, which is not worth reporting.
const LATE_AFTER_MS = 30_000;

export const SEPARATOR = " · ";
export const DEFAULT_ALERT_NAME = "Alert";

export const ICONS: Readonly<Record<DisplayLevel, string>> = {
  critical: "🔴",
  warning: "🟠",
  info: "🔵",
  resolved: "✅",
};

export function getAlertName({ labels }: Alert): string {
  return getLabel(labels, "alertname")?.trim() || DEFAULT_ALERT_NAME;
}

/** Returns the severity of the most severe firing alert, or `resolved` if none is firing. */
export function getDisplayLevel(alerts: readonly Alert[], getSeverity: SeverityResolver): DisplayLevel {
  let severityIndex: number = SEVERITIES.length;
  for (const alert of alerts) {
    if (alert.status === "firing")
      severityIndex = Math.min(severityIndex, SEVERITIES.indexOf(getSeverity(alert)));
  }
  return SEVERITIES[severityIndex] ?? "resolved";
}

/** Joins the parts that are not empty. */
export function joinParts(parts: readonly string[], separator = SEPARATOR): string {
  let joined = "";
  for (const part of parts) if (part !== "") joined += joined === "" ? part : separator + part;
  return joined;
}

export function formatCount(count: number, noun: string): string {
  return count === 0 ? "" : `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Returns text such as `3 firing, 1 resolved`. */
export function formatStatusCounts(alerts: readonly Alert[]): string {
  let firingCount = 0;
  for (const { status } of alerts) if (status === "firing") firingCount++;
  const resolvedCount = alerts.length - firingCount;
  const firingText = firingCount > 0 ? `${firingCount} firing` : "";
  return joinParts([firingText, resolvedCount > 0 ? `${resolvedCount} resolved` : ""], ", ");
}

export interface DeliveryNoteOptions {
  readonly waitedMs: number;
  readonly isContinued: boolean;
  /** The number of alerts that later messages will contain. */
  readonly remainingAlertCount: number;
  readonly truncatedAlertCount: number;
  /** Whether the message's text continues in the next message. */
  readonly isTruncated?: boolean;
}

/** Returns a note about the message itself, such as its delay. Usually empty; never contains sender data. */
export function formatDeliveryNote(options: DeliveryNoteOptions): string {
  const truncatedAlerts = formatCount(options.truncatedAlertCount, "alert");
  return joinParts([
    options.waitedMs >= LATE_AFTER_MS ? `Sent ${formatDuration(options.waitedMs)} late` : "",
    options.isContinued ? "Continued from an earlier message" : "",
    options.isTruncated ? "The text goes on in a later message" : "",
    options.remainingAlertCount > 0 ? `${formatCount(options.remainingAlertCount, "alert")} to follow` : "",
    options.truncatedAlertCount > 0 ? `${truncatedAlerts} truncated by the sender's limit on alerts` : "",
  ]);
}
