import { type Alert, computeShortHash, type Notification } from "../model/notification.ts";
import { SEVERITIES, type SeverityResolver } from "../model/severity.ts";
import type { ChunkCursor } from "../render/renderer.ts";
import type {
  DeliveryMetadata,
  DeliveryPayload,
  DeliveryState,
  DeliveryUpdate,
  NewDelivery,
} from "../store/store.ts";
import { parseBody, serializeBody } from "./body.ts";
import type { DestinationSettings } from "./settings.ts";

/** An alert's *order* is the version of its state: the id of the delivery that reported it. Stored as JSON. */
export interface VersionedAlert extends Alert {
  /** Defaults to the id of the delivery that contains the alert. */
  readonly order?: number;
  /** Order of a firing state that this resolution replaced before it was delivered. */
  readonly firedOrder?: number;
}

/** Stored as JSON, and returned by the admin API. */
export interface AttemptRecord {
  readonly at: number;
  readonly outcome: "sent" | "retry" | "rejected";
  readonly form: "card" | "plain" | "digest";
  readonly reason?: string;
}

/** The progress of a delivery. Stored as JSON, so its property names are part of the store's schema. */
export interface DeliveryRecord {
  /** The routes and rules that selected the destination. */
  via: readonly string[];
  /** Why the delivery is a dead letter or unrouted. */
  reason?: string;
  /** The `route` parameter of the request. */
  routeName?: string;
  mergedInto?: number;
  /** Set after a partial send. Has one character for each alert: `1` if it is completed, otherwise `0`. */
  done?: string;
  piece?: ChunkCursor;
  mentioned?: readonly string[];
  /** Number of alerts omitted as repeated resolutions. */
  suppressed?: number;
  /** Number of rejected alerts that were moved to separate dead letters. */
  refused?: number;
  /** `failures`, `failingMs` and `isPlain` apply to the next message only. */
  failures?: number;
  failingMs?: number;
  isPlain?: boolean;
  /** The first attempt and the most recent ones. */
  attempts?: readonly AttemptRecord[];
}

/** A delivery parsed from the store. */
export interface Delivery {
  readonly metadata: DeliveryMetadata;
  readonly notification: Notification & { readonly alerts: readonly VersionedAlert[] };
  readonly record: DeliveryRecord;
  /** Indexes of the alerts that are not completed, in sending order. */
  readonly remainingIndexes: readonly number[];
}

export const CRITICAL_PRIORITY = 0;
export const PRIORITY_COUNT = 2 * SEVERITIES.length;

/** A lower value is a higher priority: firing before resolved, then by severity. */
function getAlertPriority(alert: Alert, getSeverity: SeverityResolver): number {
  return SEVERITIES.indexOf(getSeverity(alert)) + (alert.status === "firing" ? 0 : SEVERITIES.length);
}

/** Stops at the first alert with `knownHighest`, which avoids a full scan of a large group. */
export function getHighestPriority(
  alerts: Iterable<Alert>,
  getSeverity: SeverityResolver,
  knownHighest = CRITICAL_PRIORITY,
): number {
  let priority = PRIORITY_COUNT - 1;
  for (const alert of alerts) {
    priority = Math.min(priority, getAlertPriority(alert, getSeverity));
    if (priority <= knownHighest) break;
  }
  return priority;
}

/** Identifies a group within one destination. */
export function computeGroupId({ source, receiver, groupKey, groupLabels, alerts }: Notification): string {
  let key: unknown = groupKey;
  if (!key) {
    const labels = Object.entries(groupLabels).sort();
    key = labels.length > 0 ? labels : alerts.map((alert) => alert.id).sort();
  }
  return computeShortHash(JSON.stringify([source, receiver, key]));
}

export function createDelivery(
  { destination, group, acceptedAt, priority }: Omit<DeliveryMetadata, "id" | "alertCount" | "bytes">,
  state: DeliveryState,
  notification: Notification,
  initialRecord: DeliveryRecord,
): NewDelivery {
  const { body, bytes } = serializeBody(notification);
  const alertCount = notification.alerts.length;
  const record = JSON.stringify(initialRecord);
  return { destination, group, acceptedAt, priority, alertCount, bytes, state, body, record };
}

export function parseRecord(text: string): DeliveryRecord {
  return JSON.parse(text) as DeliveryRecord;
}

export function parseDelivery(metadata: DeliveryMetadata, payload: DeliveryPayload): Delivery {
  const notification = parseBody(payload.body);
  const record = parseRecord(payload.record);
  const remainingIndexes: number[] = [];
  for (let index = 0; index < notification.alerts.length; index++) {
    if (record.done?.[index] !== "1") remainingIndexes.push(index);
  }
  return { metadata, notification, record, remainingIndexes };
}

/** Sorts only a delivery that is likely to be split, so that its first message has the most urgent alerts. */
export function sortAlertsByPriority(
  delivery: Delivery,
  settings: DestinationSettings,
  getSeverity: SeverityResolver,
): Delivery {
  if (delivery.metadata.bytes <= settings.destination.messageBytes) return delivery;
  const priorities = delivery.notification.alerts.map((alert) => getAlertPriority(alert, getSeverity));
  const compareIndexes = (a: number, b: number) => (priorities[a] as number) - (priorities[b] as number);
  return { ...delivery, remainingIndexes: delivery.remainingIndexes.toSorted(compareIndexes) };
}

/** Returns the value of `DeliveryRecord.done`. */
export function encodeCompletedBitmap(alertCount: number, remainingIndexes: number[]): string | undefined {
  if (remainingIndexes.length === alertCount) return undefined;
  const bitmap = Buffer.alloc(alertCount, "1");
  for (const index of remainingIndexes) bitmap[index] = "0".charCodeAt(0);
  return bitmap.toString("latin1");
}

/** Creates the update that moves a waiting delivery to `state`. */
export function createStateUpdate(
  previous: DeliveryMetadata,
  state: DeliveryState,
  record: DeliveryRecord,
  metadata?: DeliveryMetadata,
): DeliveryUpdate {
  return { previous, expectedState: "waiting", state, record: JSON.stringify(record), metadata };
}
