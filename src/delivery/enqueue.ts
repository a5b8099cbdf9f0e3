import { computeShortHash, type Notification } from "../model/notification.ts";
import type { Router } from "../routing/router.ts";
import type { DeliveryState, EnqueueRequest, NewDelivery, TtlEntry } from "../store/store.ts";
import type { DeliveryContext } from "./context.ts";
import { reportDeadLetters } from "./dead-letters/dead-letters.ts";
import { computeGroupId, createDelivery, getHighestPriority, parseRecord } from "./delivery.ts";
import { createLastDeadLetterEntry } from "./notification-log.ts";
import type { DestinationSettings } from "./settings.ts";

const MAX_QUEUE_BYTES = 256 * 1024 * 1024;
// GitHub can redeliver an event for three days.
const EVENT_DUPLICATE_WINDOW_MS = 3 * 24 * 60 * 60 * 1000;
const QUEUE_FULL_REASON = "the queue was full";
const MAX_LOGGED_NAMES_LENGTH = 200;

/** The part of the config that an enqueuer reads. */
export interface EnqueueConfig {
  readonly destinations: ReadonlyMap<string, DestinationSettings>;
  readonly application: { readonly duplicateWindowMs: number };
}

export interface EnqueueResult {
  /** With `full` and `ignored`, nothing was stored. */
  readonly status: "stored" | "duplicate" | "unrouted" | "ignored" | "full";
  readonly deliveries: { readonly id: number; readonly destination: string; readonly state: DeliveryState }[];
}

/** Routes, deduplicates and stores a notification. Resolves after the sync, or rejects with a `StoreError`. */
export type EnqueueNotification = (notification: Notification, routeName?: string) => Promise<EnqueueResult>;

export function createEnqueuer(config: EnqueueConfig, router: Router, context: DeliveryContext) {
  const { duplicateWindowMs } = config.application;
  const { store, metrics, log } = context;

  function reportNotQueued({ state, destination, alertCount, record }: NewDelivery, id: number): void {
    if (state === "duplicate") {
      metrics.getDestinationMetrics(destination).duplicates.inc();
    } else if (state === "unrouted") {
      metrics.unrouted.inc();
      log.warn({ id, alerts: alertCount }, `unrouted: ${parseRecord(record).reason}`);
    } else {
      metrics.deliveries.error.inc();
      reportDeadLetters(destination, 1, QUEUE_FULL_REASON, context);
    }
  }

  return async (incoming: Notification, routeName?: string): Promise<EnqueueResult> => {
    const { targets, unrouted } = router.route(incoming, routeName);
    if (targets.length === 0 && !unrouted) return { status: "ignored", deliveries: [] };
    const group = computeGroupId(incoming);
    const acceptedAt = Date.now();
    const requests = targets.map(({ destination, notification, via }): EnqueueRequest => {
      const priority = getHighestPriority(notification.alerts, context.getSeverity);
      const metadata = { destination, group, acceptedAt, priority };
      const { queueSize } = config.destinations.get(destination) as DestinationSettings;
      const key = `${group}:last:${destination}`;
      return {
        delivery: createDelivery(metadata, "waiting", notification, { via, routeName }),
        deduplicationEntry: createDeduplicationEntry(notification, key, acceptedAt, duplicateWindowMs),
        queueLimit: { groupCount: queueSize, bytes: MAX_QUEUE_BYTES },
      };
    });
    const statuses = requests.length > 0 ? await store.enqueueDeliveries(requests) : [];
    if (requests.length > 0 && statuses.every((status) => status === "full")) {
      return { status: "full", deliveries: [] };
    }

    const deliveries: EnqueueResult["deliveries"] = [];
    const inserts: NewDelivery[] = [];
    const ttlEntries: TtlEntry[] = [];
    for (const [index, { delivery, deduplicationEntry }] of requests.entries()) {
      const status = statuses[index];
      if (typeof status === "number") {
        deliveries.push({ id: status, destination: delivery.destination, state: "waiting" });
      } else if (status === "duplicate") {
        inserts.push({ ...delivery, state: "duplicate" });
      } else {
        const record = JSON.stringify({ ...parseRecord(delivery.record), reason: QUEUE_FULL_REASON });
        inserts.push({ ...delivery, state: "dead", record });
        ttlEntries.push(createLastDeadLetterEntry(delivery.destination, acceptedAt, context));
        if (deduplicationEntry) ttlEntries.push(deduplicationEntry);
      }
    }
    if (unrouted) {
      const names = unrouted.names.map((name) => JSON.stringify(name)).join(", ");
      const reason = `no route is named ${names.slice(0, MAX_LOGGED_NAMES_LENGTH)}`;
      const priority = getHighestPriority(unrouted.notification.alerts, context.getSeverity);
      const metadata = { destination: "", group, acceptedAt, priority };
      const record = { via: [], reason, routeName };
      inserts.push(createDelivery(metadata, "unrouted", unrouted.notification, record));
    }
    const ids = inserts.length > 0 ? await store.commit({ inserts, ttlEntries }) : [];
    for (const [index, insert] of inserts.entries()) {
      deliveries.push({ id: ids[index] as number, destination: insert.destination, state: insert.state });
      reportNotQueued(insert, ids[index] as number);
    }
    if (requests.length === 0) return { status: "unrouted", deliveries };
    const isDuplicate = statuses.every((status) => status === "duplicate");
    return { status: isDuplicate ? "duplicate" : "stored", deliveries };
  };
}

/** The group's next notification is a duplicate if it produces the same entry before this one expires. */
function createDeduplicationEntry(
  { alerts, event, groupKey }: Notification,
  key: string,
  now: number,
  windowMs: number,
): TtlEntry | undefined {
  if (event)
    return groupKey ? { key, value: "event", expiresAt: now + EVENT_DUPLICATE_WINDOW_MS } : undefined;
  if (windowMs === 0) return undefined;
  const states = alerts.map(({ id, status, startsAt }) => `${id}${status}${startsAt}`);
  return { key, value: computeShortHash(states.sort().join()), expiresAt: now + windowMs };
}
