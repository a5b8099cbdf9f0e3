import { type Alert, replaceAlerts } from "../../model/notification.ts";
import type { SeverityResolver } from "../../model/severity.ts";
import type { ChunkCursor, RenderInput } from "../../render/renderer.ts";
import {
  type AttemptRecord,
  type Delivery,
  type DeliveryRecord,
  encodeCompletedBitmap,
  getHighestPriority,
} from "../delivery.ts";
import type { PendingAlert } from "../notification-log.ts";
import type { DestinationSettings } from "../settings.ts";

/** The next alerts of one delivery: the candidates for a message or, after rendering, those in it. */
export interface BatchItem {
  readonly delivery: Delivery;
  readonly pendingAlerts: readonly PendingAlert[];
  /** Repeated resolutions. They are not rendered, and are completed when the message is sent. */
  readonly suppressedAlerts: readonly PendingAlert[];
  readonly renderInput: RenderInput;
  /** Set if the message contains only a chunk of its single alert. */
  readonly chunkCursor?: ChunkCursor;
}

export function createBatchItem(
  delivery: Delivery,
  pendingAlerts: readonly PendingAlert[],
  suppressedAlerts: readonly PendingAlert[],
  { mention }: DestinationSettings,
  getSeverity: SeverityResolver,
): BatchItem {
  const { metadata, notification, record } = delivery;
  const alerts = pendingAlerts.map(({ alert }) => alert);
  const mentions = new Set<string>();
  for (const alert of alerts) {
    if (alert.status !== "firing") continue;
    for (const name of mention[getSeverity(alert)] ?? []) {
      if (!record.mentioned?.includes(name)) mentions.add(name);
    }
  }
  const renderInput: RenderInput = {
    notification: replaceAlerts(notification, alerts),
    isContinued: record.done !== undefined || record.piece !== undefined,
    waitedMs: Math.max(0, Date.now() - metadata.acceptedAt),
    mentions: [...mentions],
  };
  return { delivery, pendingAlerts, suppressedAlerts, renderInput };
}

export function countAlerts(items: readonly BatchItem[]): number {
  return items.reduce((count, item) => count + item.pendingAlerts.length, 0);
}

/** Splits the items after their first `alertCount` alerts. */
export function splitBatch(items: readonly BatchItem[], alertCount: number) {
  const head: BatchItem[] = [];
  const tail: BatchItem[] = [];
  let capacity = alertCount;
  for (const item of items) {
    if (capacity >= item.pendingAlerts.length) head.push(item);
    else if (capacity <= 0) tail.push(item);
    else {
      head.push(sliceItem(item, 0, capacity));
      tail.push(sliceItem(item, capacity));
    }
    capacity -= item.pendingAlerts.length;
  }
  return { head, tail };
}

function sliceItem(item: BatchItem, start: number, end?: number): BatchItem {
  const pendingAlerts = item.pendingAlerts.slice(start, end);
  const alerts = pendingAlerts.map(({ alert }) => alert);
  const notification = replaceAlerts(item.renderInput.notification, alerts);
  return { ...item, pendingAlerts, renderInput: { ...item.renderInput, notification } };
}

/** Writes to `record` what the delivery's next message depends on. Returns the completed alerts. */
export function recordSentItem(record: DeliveryRecord, item: BatchItem, form?: AttemptRecord["form"]) {
  const { pendingAlerts, suppressedAlerts, renderInput, chunkCursor } = item;
  if (suppressedAlerts.length > 0) record.suppressed = (record.suppressed ?? 0) + suppressedAlerts.length;
  if (renderInput.mentions.length > 0)
    record.mentioned = [...(record.mentioned ?? []), ...renderInput.mentions];
  record.isPlain = (chunkCursor && form === "plain") || undefined;
  record.piece = chunkCursor;
  return chunkCursor ? suppressedAlerts : pendingAlerts.concat(suppressedAlerts);
}

/** Writes the progress to `record`. Returns the rest of the delivery, or undefined if it is complete. */
export function advanceDelivery(
  delivery: Delivery,
  completedAlerts: readonly PendingAlert[],
  record: DeliveryRecord,
  getSeverity: SeverityResolver,
): Delivery | undefined {
  const { metadata, notification } = delivery;
  record.failures = undefined;
  record.failingMs = undefined;
  record.done = undefined;
  if (completedAlerts.length === delivery.remainingIndexes.length) return undefined;
  const remainingIndexes = getIndexesExcept(delivery, completedAlerts);
  record.done = encodeCompletedBitmap(notification.alerts.length, remainingIndexes);
  const alerts = remainingIndexes.map((index) => notification.alerts[index] as Alert);
  const priority = getHighestPriority(alerts, getSeverity, metadata.priority);
  const nextMetadata = { ...metadata, alertCount: alerts.length, priority };
  return { metadata: nextMetadata, notification, record, remainingIndexes };
}

export function getIndexesExcept(delivery: Delivery, excluded: readonly PendingAlert[]): number[] {
  const excludedIndexes = new Set(excluded.map(({ index }) => index));
  return delivery.remainingIndexes.filter((index) => !excludedIndexes.has(index));
}
