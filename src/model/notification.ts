import { hash } from "node:crypto";

export type AlertStatus = "firing" | "resolved";

/** A sender can use any name, such as `constructor`, so read a label with `getLabel`. */
export type Labels = Readonly<Record<string, string>>;

/** Go's zero time, which Alertmanager sends for an unset timestamp. */
export const ZERO_TIME = "0001-01-01T00:00:00Z";

/** The source name of `/dispatch`. */
export const DISPATCH_SOURCE = "dispatch";

/** The notification type, in a rule's `types`, of an alert group. */
export const ALERT_TYPE = "alert";

export interface Alert {
  /** The alert's identity, from `computeAlertId`. A sender's fingerprint can be missing or not unique. */
  readonly id: string;
  readonly status: AlertStatus;
  readonly labels: Labels;
  readonly annotations: Labels;
  /** RFC 3339 as sent, with its offset and nanoseconds, or `ZERO_TIME`. */
  readonly startsAt: string;
  readonly endsAt: string;
  /** As sent, so possibly empty, relative or malformed. This applies to every URL field. */
  readonly generatorURL: string;
  readonly fingerprint: string;
  readonly grafana?: GrafanaAlertFields;
}

export interface GrafanaAlertFields {
  readonly silenceURL: string;
  readonly dashboardURL: string;
  readonly panelURL: string;
  readonly imageURL: string;
  readonly valueString: string;
  readonly values: Readonly<Record<string, number>>;
}

export interface GrafanaGroupFields {
  readonly orgId: number;
  readonly title: string;
  readonly message: string;
  readonly state: string;
}

/** A one-time event, such as an opened pull request. It is never resolved. */
export interface NotificationEvent {
  /** Matched by a rule's `types`, for example `pull_request.opened` or `message`. */
  readonly type: string;
  readonly title: string;
  readonly text: string;
  readonly url: string;
  readonly author: string;
  /** Additional fields to display, by display name. */
  readonly facts: Labels;
}

export interface Notification {
  /** The source's configured name, or `dispatch`. */
  readonly source: string;
  /** As sent: Alertmanager escapes it as a regular expression. */
  readonly receiver: string;
  /** Empty if the payload has none. For an event, its unique id. */
  readonly groupKey: string;
  readonly groupLabels: Labels;
  /** As sent. Absent if the alerts imply it or were replaced, so read it with `getCommonFields`. */
  readonly common?: CommonFields;
  readonly externalURL: string;
  readonly truncatedAlerts: number;
  readonly notificationReason?: string;
  readonly routeLabels?: Labels;
  readonly grafana?: GrafanaGroupFields;
  /** Never empty. An event is represented as one firing alert whose labels are the event's attributes. */
  readonly alerts: readonly Alert[];
  readonly event?: NotificationEvent;
}

export interface CommonFields {
  readonly labels: Labels;
  readonly annotations: Labels;
}

export function getLabel(labels: Labels, name: string): string | undefined {
  const value: unknown = labels[name];
  return typeof value === "string" ? value : undefined;
}

/**
 * A 72-bit hash. Finding a second preimage is infeasible, and the probability of a collision among a million
 * hashes is 1e-10. V8 copies a slice of this length, so the full digest is not retained.
 */
export function computeShortHash(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 12);
}

/** The result does not depend on the order of the labels. */
export function computeAlertId(labels: Labels): string {
  const names = Object.keys(labels);
  // Senders written in Go serialize maps in sorted order.
  const isSorted = names.every((name, index) => index === 0 || (names[index - 1] as string) < name);
  return computeShortHash(
    JSON.stringify(isSorted ? labels : Object.fromEntries(names.sort().map((name) => [name, labels[name]]))),
  );
}

export function getGroupStatus(alerts: readonly Alert[]): AlertStatus {
  return alerts.some((alert) => alert.status === "firing") ? "firing" : "resolved";
}

export function intersectLabels(maps: readonly Labels[]): Labels {
  const [first = {}] = maps;
  if (maps.length === 1) return first;
  return Object.fromEntries(
    Object.entries(first).filter(([name, value]) => maps.every((map) => map[name] === value)),
  );
}

export function getCommonFields({ common, alerts }: Notification): CommonFields {
  return (
    common ?? {
      labels: intersectLabels(alerts.map((alert) => alert.labels)),
      annotations: intersectLabels(alerts.map((alert) => alert.annotations)),
    }
  );
}

/** Returns the notification after a merge, split or suppression has changed its alerts. */
export function replaceAlerts(notification: Notification, alerts: readonly Alert[]): Notification {
  const previous = notification.alerts;
  const isUnchanged =
    alerts.length === previous.length && alerts.every((alert, index) => alert === previous[index]);
  return isUnchanged ? notification : { ...notification, alerts, common: undefined };
}
