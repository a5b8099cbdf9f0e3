import { type HistoryStore, iterateDeliveries, type StoredDelivery } from "../store/store.ts";
import {
  createHistoryEntry,
  type DeliveryDetail,
  type HistoryContext,
  type ParsedDelivery,
  parseStoredDelivery,
} from "./entry.ts";
import { createMatcher } from "./query-matcher.ts";
import { parseSearchTerms } from "./query-parser.ts";

/** A notification's deliveries are stored in at most two writes, so only concurrent requests separate their ids. */
const SIBLING_ID_RANGE = 2048;

export async function findDelivery(store: HistoryStore, id: number): Promise<ParsedDelivery | undefined> {
  const [stored] = await store.searchDeliveries({ ids: [id], limit: 1 });
  return stored && parseStoredDelivery(stored);
}

export async function getDeliveryDetail(
  store: HistoryStore,
  delivery: ParsedDelivery,
  { q, skip, limit }: { q: string; skip: number; limit: number },
  context: HistoryContext,
): Promise<DeliveryDetail> {
  const { stored, notification, record } = delivery;
  const matching = notification.alerts.filter(createMatcher(parseSearchTerms(q))(notification));
  const [siblings, target] = await Promise.all([
    findSiblings(store, stored),
    findMergeTarget(store, record.mergedInto),
  ]);
  return {
    ...createHistoryEntry(delivery, context),
    receiver: notification.receiver,
    groupLabels: notification.groupLabels,
    event: notification.event,
    via: record.via,
    attempts: record.attempts ?? [],
    matching: matching.length,
    alerts: matching.slice(skip, skip + limit).map((alert) => {
      const { status, labels, annotations, startsAt, endsAt, generatorURL, fingerprint } = alert;
      const severity = context.getSeverity(alert);
      return { status, severity, labels, annotations, startsAt, endsAt, generatorURL, fingerprint };
    }),
    siblings: siblings.map((sibling) => createHistoryEntry(parseStoredDelivery(sibling), context)),
    carrier: target && { ...createHistoryEntry(target, context), attempts: target.record.attempts ?? [] },
  };
}

async function findSiblings(store: HistoryStore, self: StoredDelivery): Promise<StoredDelivery[]> {
  const ids = Array.from({ length: 2 * SIBLING_ID_RANGE }, (_, index) => self.id - SIBLING_ID_RANGE + index);
  const nearest = new Map<string, StoredDelivery>();
  for await (const page of iterateDeliveries(store, { ids: ids.filter((id) => id > 0), group: self.group })) {
    for (const other of page) {
      const isSibling = other.group === self.group && other.acceptedAt === self.acceptedAt;
      if (!isSibling || other.destination === self.destination) continue;
      // Two Alertmanager peers can send the same group within one millisecond, so use the nearest id.
      const distance = Math.abs((nearest.get(other.destination)?.id ?? Infinity) - self.id);
      if (Math.abs(other.id - self.id) < distance) nearest.set(other.destination, other);
    }
  }
  return [...nearest.values()].sort((a, b) => a.id - b.id);
}

/** A delivery is merged only into an older delivery, so the recursion terminates. */
async function findMergeTarget(store: HistoryStore, id?: number): Promise<ParsedDelivery | undefined> {
  const next = id === undefined ? undefined : await findDelivery(store, id);
  return next?.stored.state === "merged" ? findMergeTarget(store, next.record.mergedInto) : next;
}
