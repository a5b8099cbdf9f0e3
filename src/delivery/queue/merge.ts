import { replaceAlerts, ZERO_TIME } from "../../model/notification.ts";
import type { SeverityResolver } from "../../model/severity.ts";
import type { DeliveryMetadata, DeliveryUpdate } from "../../store/store.ts";
import { serializeBody } from "../body.ts";
import {
  createStateUpdate,
  type Delivery,
  encodeCompletedBitmap,
  getHighestPriority,
  type VersionedAlert,
} from "../delivery.ts";

interface MergeItem {
  readonly alert: VersionedAlert & { readonly order: number };
  readonly isCompleted: boolean;
}

/** Merges a group's waiting deliveries, oldest first, into the oldest, which keeps its queue position. */
export function mergeDeliveries(
  deliveries: readonly Delivery[],
  getSeverity: SeverityResolver,
): { updates: DeliveryUpdate[]; metadata: DeliveryMetadata } {
  const [oldest, ...newer] = deliveries as [Delivery, ...Delivery[]];
  const newest = deliveries.at(-1) as Delivery;
  const items = getLatestItems(deliveries);
  const alerts = items.map((item) => item.alert);
  const remainingIndexes = items.flatMap((item, index) => (item.isCompleted ? [] : [index]));
  const hasOlderAlerts = alerts.some((alert) => alert.order !== newest.metadata.id);
  const { body, bytes } = serializeBody(
    hasOlderAlerts ? replaceAlerts(newest.notification, alerts) : { ...newest.notification, alerts },
  );
  const remainingAlerts = remainingIndexes.map((index) => alerts[index] as VersionedAlert);
  const priority = getHighestPriority(remainingAlerts, getSeverity);
  const metadata = { ...oldest.metadata, priority, alertCount: remainingIndexes.length, bytes };
  const record = {
    ...oldest.record,
    via: [...new Set(deliveries.flatMap((delivery) => delivery.record.via))],
    done: encodeCompletedBitmap(alerts.length, remainingIndexes),
    // The retry limits restart, because the new alerts have not failed yet.
    failures: undefined,
    failingMs: undefined,
  };
  const updates = newer.map((delivery) =>
    createStateUpdate(delivery.metadata, "merged", { ...delivery.record, mergedInto: metadata.id }),
  );
  updates.unshift({ ...createStateUpdate(oldest.metadata, "waiting", record, metadata), body });
  return { metadata, updates };
}

/** Returns each alert in its latest state: those of the newest delivery, then the other unsent ones. */
function getLatestItems(deliveries: readonly Delivery[]): MergeItem[] {
  // The values are arrays, because a notification can contain the same labels twice and both must be sent.
  const itemsById = new Map<string, MergeItem[]>();
  let newestItemsById = new Map<string, MergeItem[]>();
  for (const { metadata, notification, record } of deliveries) {
    const items = notification.alerts.map((alert: VersionedAlert, index) => ({
      alert: { ...alert, order: alert.order ?? metadata.id },
      isCompleted: record.done?.[index] === "1",
    }));
    newestItemsById = Map.groupBy(items, ({ alert }) => alert.id);
    for (const [id, newItems] of newestItemsById) itemsById.set(id, mergeItems(itemsById.get(id), newItems));
  }
  const olderItems = [...itemsById].flatMap(([id, items]) =>
    newestItemsById.has(id) ? [] : items.filter((item) => !item.isCompleted),
  );
  return [...newestItemsById.keys().flatMap((id) => itemsById.get(id) ?? []), ...olderItems];
}

function mergeItems(existing: MergeItem[] | undefined, added: MergeItem[]): MergeItem[] {
  if (!existing) return added;
  const isInOrder = (existing[0] as MergeItem).alert.order <= (added[0] as MergeItem).alert.order;
  const [older, newer] = isInOrder ? [existing, added] : [added, existing];
  return newer.map((item, index) => (older[index] ? supersedeItem(older[index], item) : item));
}

function supersedeItem(olderItem: MergeItem, newerItem: MergeItem): MergeItem {
  const [older, newer] = [olderItem.alert, newerItem.alert];
  const isUnchanged = older.status === newer.status && older.startsAt === newer.startsAt;
  const isCompleted = newerItem.isCompleted || (olderItem.isCompleted && isUnchanged);
  if (newer.status === "firing") return { alert: newer, isCompleted };
  const startsAt = newer.startsAt === ZERO_TIME ? older.startsAt : newer.startsAt;
  const firedOrder = newer.firedOrder ?? (older.status === "firing" ? older.order : older.firedOrder);
  return { alert: { ...newer, startsAt, firedOrder }, isCompleted };
}
