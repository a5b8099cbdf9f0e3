import { truncateText } from "../common/truncate.ts";
import { type AttemptRecord, type Delivery, parseDelivery } from "../delivery/delivery.ts";
import {
  type Alert,
  type AlertStatus,
  getCommonFields,
  getGroupStatus,
  getLabel,
  type Labels,
  type NotificationEvent,
} from "../model/notification.ts";
import { SEVERITIES, type Severity, type SeverityResolver } from "../model/severity.ts";
import { sortLabelsForDisplay } from "../render/built-in/label-order.ts";
import { getAlertName } from "../render/built-in/text-format.ts";
import type { DeliveryState, StoredDelivery } from "../store/store.ts";
import { formatOutcome } from "./outcome.ts";

/** The summary of one delivery. */
export interface HistoryEntry {
  readonly id: number;
  /** Empty for an unrouted notification. */
  readonly destination: string;
  readonly state: DeliveryState;
  /** A sentence that describes what happened to the delivery. */
  readonly outcome: string;
  /** `outcome` without a leading state name, for display next to `state`. Can be empty. */
  readonly outcomeDetail: string;
  readonly acceptedAt: number;
  readonly updatedAt: number;
  readonly source: string;
  /** If true, `status`, `firing` and `resolved` have no meaning. */
  readonly isEvent: boolean;
  /** The alerts' names, or the event's title. */
  readonly title: string;
  /** The `summary` annotation that its alerts share, or else the first alert's. */
  readonly summary: string;
  readonly status: AlertStatus;
  readonly severity: Severity;
  readonly firing: number;
  readonly resolved: number;
  /** The labels that all its alerts share. */
  readonly labels: Labels;
  readonly mergedInto?: number;
}

export interface HistoryPage {
  /** Newest first. */
  readonly entries: readonly HistoryEntry[];
  /** Pass it as `before` to get the next page. It can be present even if `entries` is short or empty. */
  readonly next?: number;
}

export type AlertView = Omit<Alert, "id" | "grafana"> & { readonly severity: Severity };

export interface DeliveryDetail extends HistoryEntry {
  readonly receiver: string;
  readonly groupLabels: Labels;
  readonly event?: NotificationEvent;
  /** The config keys of the routes and rules that selected the destination. */
  readonly via: readonly string[];
  /** The first attempt and the most recent ones. A failed attempt has the service's response as its `reason`. */
  readonly attempts: readonly AttemptRecord[];
  /** The number of alerts that match the search. `alerts` is one page of them. */
  readonly matching: number;
  readonly alerts: readonly AlertView[];
  /** The same notification's deliveries for other destinations. */
  readonly siblings: readonly HistoryEntry[];
  /** For a merged delivery, the final merge target, unless that has expired. */
  readonly carrier?: HistoryEntry & { readonly attempts: readonly AttemptRecord[] };
}

export interface ParsedDelivery extends Delivery {
  readonly stored: StoredDelivery;
}

export interface HistoryContext {
  readonly getSeverity: SeverityResolver;
  readonly redact: (text: string) => string;
}

const MAX_NAMES = 3;
const MAX_LABELS = 30;
/** 300 characters and an ellipsis. */
const MAX_TEXT_LENGTH = 301;

export function parseStoredDelivery(stored: StoredDelivery): ParsedDelivery {
  return { ...parseDelivery(stored, stored), stored };
}

export function createHistoryEntry(
  { stored, notification, record }: ParsedDelivery,
  { getSeverity, redact }: HistoryContext,
): HistoryEntry {
  const { alerts, event } = notification;
  // Redact first, because a truncated secret would not be recognized.
  const truncateField = (text: string): string => truncateText(redact(text), MAX_TEXT_LENGTH);
  const names = [...new Set(alerts.map(getAlertName))];
  const suffix = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  const common = getCommonFields(notification);
  const summary =
    getLabel(common.annotations, "summary") ?? getLabel(alerts[0]?.annotations ?? {}, "summary");
  const severities = new Set(alerts.map(getSeverity));
  const firingCount = alerts.filter(({ status }) => status === "firing").length;
  const commonLabels = alerts.length === 1 ? (alerts[0] as Alert).labels : common.labels;
  const labels = sortLabelsForDisplay(Object.keys(commonLabels))
    .slice(0, MAX_LABELS)
    .map((name) => [name, commonLabels[name] as string].map(truncateField));
  return {
    id: stored.id,
    destination: stored.destination,
    state: stored.state,
    ...formatOutcome(stored, record),
    acceptedAt: stored.acceptedAt,
    updatedAt: stored.updatedAt,
    source: notification.source,
    isEvent: event !== undefined,
    title: truncateField(event?.title || names.slice(0, MAX_NAMES).join(", ") + suffix),
    summary: truncateField(event?.text ?? summary ?? ""),
    status: getGroupStatus(alerts),
    severity: SEVERITIES.find((severity) => severities.has(severity)) ?? "warning",
    firing: firingCount,
    resolved: alerts.length - firingCount,
    labels: Object.fromEntries(labels),
    mergedInto: record.mergedInto,
  };
}
