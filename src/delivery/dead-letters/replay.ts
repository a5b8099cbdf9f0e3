import { replaceAlerts } from "../../model/notification.ts";
import type { Router } from "../../routing/router.ts";
import {
  createMetadata,
  type DeliveryQuery,
  type DeliveryState,
  type DeliveryUpdate,
  iterateDeliveries,
  type Store,
  type StoredDelivery,
} from "../../store/store.ts";
import { parseBody, serializeBody } from "../body.ts";
import type { DeliveryContext } from "../context.ts";
import { type Delivery, getHighestPriority, parseDelivery, type VersionedAlert } from "../delivery.ts";
import type { EnqueueNotification } from "../enqueue.ts";
import {
  type AlertState,
  applyLatestState,
  applyLoggedState,
  createLastDeadLetterEntry,
  getAlertStateKey,
  getPendingAlerts,
} from "../notification-log.ts";
import type { DestinationSettings } from "../settings.ts";
import { createAlertStateScanner } from "./alert-state-scanner.ts";

/** A reload can replace these properties during a replay, so they are read again for each page. */
export interface ReplayContext {
  readonly config: { readonly destinations: ReadonlyMap<string, DestinationSettings> };
  readonly router: Router;
  readonly enqueue: EnqueueNotification;
  readonly context: DeliveryContext;
}

/** Without `ids`, it selects all replayable deliveries. */
export type DeliveryFilter = Pick<DeliveryQuery, "ids" | "destination">;

export interface BulkResult {
  readonly ids: number[];
  readonly skipped: { readonly id: number; readonly reason: string }[];
}

/** An unrouted notification, or a dead letter of a removed destination, with its remaining alerts. */
interface OrphanedDelivery extends Delivery {
  readonly alerts: readonly VersionedAlert[];
}

type AlertStates = ReadonlyMap<string, AlertState>;

export const REPLAYABLE_STATES: readonly DeliveryState[] = ["dead", "unrouted"];

/**
 * Queues dead letters again, and reroutes orphaned deliveries. Each alert is sent in its latest known state:
 * this function scans the history, and the worker applies the notification log, which outlives the history.
 */
export async function replayDeadLetters(filter: DeliveryFilter, bridge: ReplayContext): Promise<BulkResult> {
  const { store } = bridge.context;
  const alertIds = new Set<string>();
  const idPages = await selectIdPages(filter, store, (body) => {
    for (const { id } of parseBody(body).alerts) alertIds.add(id);
  });
  const minId = idPages[0]?.at(-1) ?? 0;
  const scanAllStates = createAlertStateScanner(store, alertIds, minId);
  const scanStates = (destination: string) => createAlertStateScanner(store, alertIds, minId, destination)();
  const statesByDestination = new Map<string, AlertStates>();

  return updatePages(filter, idPages, store, async (page, { skipped }) => {
    const { destinations } = bridge.config;
    const updates: DeliveryUpdate[] = [];
    for (const stored of page.filter(({ destination }) => destinations.has(destination))) {
      const { destination } = stored;
      const states = statesByDestination.get(destination) ?? (await scanStates(destination));
      statesByDestination.set(destination, states);
      updates.push(createRequeueUpdate(stored, states, bridge.context));
    }
    const orphans = page.filter(({ destination }) => !destinations.has(destination));
    if (orphans.length === 0) return updates;
    const deliveries = await Promise.all(orphans.map((stored) => loadOrphanedDelivery(stored, store)));
    // Scanned last and for each page, because the new destinations may not log what they deliver meanwhile.
    const states = await scanAllStates();
    const errors = await Promise.all(deliveries.map((delivery) => rerouteDelivery(delivery, states, bridge)));
    for (const [index, stored] of orphans.entries()) {
      const reason = errors[index];
      if (reason === undefined) updates.push(createTransition(stored, "rerouted"));
      else skipped.push({ id: stored.id, reason });
    }
    return updates;
  });
}

/** Discards dead letters and unrouted notifications. They stay in the history. */
export async function discardDeadLetters(filter: DeliveryFilter, bridge: ReplayContext): Promise<BulkResult> {
  const { store } = bridge.context;
  return updatePages(filter, await selectIdPages(filter, store), store, (page) =>
    page.map((stored) => createTransition(stored, "discarded")),
  );
}

/**
 * Alert states are logged only for destinations with dead letters. If the store has deliveries for a removed
 * destination, this enables logging for all, because a replay can reroute them to any destination.
 */
export async function enableStateTrackingForOrphans({ config, context }: ReplayContext): Promise<void> {
  const stats = await context.store.getQueueStats();
  if (stats.keys().every((name) => config.destinations.has(name))) return;
  const names = [...config.destinations.keys()];
  const ttlEntries = names.map((name) => createLastDeadLetterEntry(name, Date.now(), context));
  await context.store.commit({ ttlEntries });
}

function createRequeueUpdate(stored: StoredDelivery, states: AlertStates, context: DeliveryContext) {
  const delivery = parseDelivery(createMetadata(stored.id, stored), stored);
  const alerts = getPendingAlerts(delivery).map(({ alert }) =>
    applyLatestState(alert, stored.id, states.get(alert.id)),
  );
  const { body, bytes } = serializeBody(replaceAlerts(delivery.notification, alerts));
  const { via, routeName, attempts } = delivery.record;
  const priority = getHighestPriority(alerts, context.getSeverity);
  return {
    ...createTransition(stored, "waiting"),
    record: JSON.stringify({ via, routeName, attempts }),
    metadata: { ...delivery.metadata, priority, alertCount: alerts.length, bytes },
    body,
  } satisfies DeliveryUpdate;
}

/** Applies the newer states that the original destination delivered before it was removed. */
async function loadOrphanedDelivery(stored: StoredDelivery, store: Store): Promise<OrphanedDelivery> {
  const delivery = parseDelivery(stored, stored);
  const pendingAlerts = getPendingAlerts(delivery);
  const keys = pendingAlerts.map(({ alert }) => getAlertStateKey(stored.destination, alert.id));
  const loggedValues = await store.getTtlValues(keys);
  // Without an explicit `order`, an old state would take the id of the new delivery and count as the newest.
  const alerts = pendingAlerts.map((pending, index) => {
    const { alert, order } = applyLoggedState(pending, loggedValues[index]);
    return { ...alert, order };
  });
  return { ...delivery, alerts };
}

/** Returns the reason if the delivery was not accepted. */
async function rerouteDelivery(orphan: OrphanedDelivery, states: AlertStates, bridge: ReplayContext) {
  const { metadata, record } = orphan;
  const alerts = orphan.alerts.map((alert) => applyLatestState(alert, metadata.id, states.get(alert.id)));
  const notification = replaceAlerts(orphan.notification, alerts);
  const { targets } = bridge.router.route(notification, record.routeName);
  if (targets.length === 0) return "there is still no route for it";
  return bridge.enqueue(notification, record.routeName).then(
    ({ status }) => (status === "full" ? "the queue is full" : undefined),
    (error: Error) => error.message,
  );
}

function createTransition(stored: StoredDelivery, state: DeliveryState): DeliveryUpdate {
  const previous = createMetadata(stored.id, stored);
  return { previous, expectedState: stored.state, state, record: stored.record };
}

/** Returns the matching ids in pages that each fit in one read, oldest page first. Ids in a page descend. */
async function selectIdPages(filter: DeliveryFilter, store: Store, onBody?: (body: string) => void) {
  const idPages: number[][] = [];
  for await (const page of iterateDeliveries(store, { ...filter, states: REPLAYABLE_STATES })) {
    idPages.push(page.map(({ id }) => id));
    for (const { body } of page) onBody?.(body);
  }
  return idPages.reverse();
}

/** Processes the oldest delivery first, so that the notifications of a group keep their order. */
async function updatePages(
  { ids: requestedIds = [] }: DeliveryFilter,
  idPages: readonly number[][],
  store: Store,
  createUpdates: (page: StoredDelivery[], result: BulkResult) => DeliveryUpdate[] | Promise<DeliveryUpdate[]>,
): Promise<BulkResult> {
  const foundIds = new Set(idPages.flat());
  const reason = "no dead letter or unrouted notification has this id";
  const skipped = requestedIds.filter((id) => !foundIds.has(id)).map((id) => ({ id, reason }));
  const result: BulkResult = { ids: [], skipped };
  for (const ids of idPages) {
    const page = await store.searchDeliveries({ ids, states: REPLAYABLE_STATES, limit: ids.length });
    const updates = await createUpdates(page.reverse(), result);
    await store.commit({ updates });
    result.ids.push(...updates.map(({ previous }) => previous.id));
  }
  return result;
}
