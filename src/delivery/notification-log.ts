import type { AlertStatus } from "../model/notification.ts";
import type { TtlEntry } from "../store/store.ts";
import type { Delivery, VersionedAlert } from "./delivery.ts";

export interface AlertState {
  readonly status: AlertStatus;
  readonly startsAt: string;
  readonly endsAt: string;
  /** The highest order known to have this state. */
  readonly order: number;
}

/** The last state of an alert that was delivered to a destination. Stored as JSON in the TTL map. */
interface DeliveredAlertState extends AlertState {
  readonly shownOrder: number;
  readonly shownAt: number;
}

/** An alert that is about to be sent or suppressed. */
export interface PendingAlert {
  /** Index in the notification of its delivery. */
  readonly index: number;
  readonly alert: VersionedAlert;
  readonly order: number;
  readonly lastDelivered: DeliveredAlertState | undefined;
}

export interface AlertStateOptions {
  readonly resolvedTtlMs: number;
  /** How long a dead letter is stored, and therefore can be replayed. */
  readonly deadLetterRetentionMs: number;
}

/** Must be committed with every dead letter. Until it expires, all states that are delivered are logged. */
export function createLastDeadLetterEntry(name: string, now: number, options: AlertStateOptions): TtlEntry {
  return { key: getLastDeadLetterKey(name), value: `${now}`, expiresAt: now + options.deadLetterRetentionMs };
}

export function getLastDeadLetterKey(destination: string): string {
  return `death:${destination}`;
}

export function getAlertStateKey(destination: string, alertId: string): string {
  return `${alertId}:state:${destination}`;
}

/** Replaces the alert's state, which may come from a replay or another group, if `known` is newer. */
export function applyLatestState(alert: VersionedAlert, defaultOrder: number, known?: AlertState) {
  const alertOrder = alert.order ?? defaultOrder;
  if (!known || known.order <= alertOrder) return alert;
  const { status, startsAt, endsAt, order } = known;
  const firedOrder = alert.status === "firing" ? alertOrder : alert.firedOrder;
  return { ...alert, status, startsAt, endsAt, order, firedOrder };
}

/** Stores the alert's state in `states`, unless that already has a newer state of the alert. */
export function mergeLatestState(states: Map<string, AlertState>, alert: VersionedAlert, deliveryId: number) {
  const { id, status, startsAt, endsAt, order = deliveryId } = alert;
  if (order > (states.get(id)?.order ?? 0)) states.set(id, { status, startsAt, endsAt, order });
}

/** Returns the next `maxCount` alerts of a delivery, or all that remain, in their stored states. */
export function getPendingAlerts(delivery: Delivery, maxCount?: number): PendingAlert[] {
  return delivery.remainingIndexes.slice(0, maxCount).map((index) => {
    const alert = delivery.notification.alerts[index] as VersionedAlert;
    return { index, alert, order: alert.order ?? delivery.metadata.id, lastDelivered: undefined };
  });
}

/** Applies `known`, and then `loggedValue`: the value of the alert's `getAlertStateKey` in the TTL map. */
export function applyLoggedState(pending: PendingAlert, loggedValue?: string, known?: AlertState) {
  if (loggedValue === undefined && known === undefined) return pending;
  const { index, order } = pending;
  const lastDelivered =
    loggedValue === undefined ? undefined : (JSON.parse(loggedValue) as DeliveredAlertState);
  const alert = applyLatestState(applyLatestState(pending.alert, order, known), order, lastDelivered);
  return { index, alert, order: alert.order ?? order, lastDelivered };
}

/** Ignores a resolution delivered before `lastDeadLetterAt`, because the dead letter may contain a firing. */
export function isRepeatedResolution(
  { alert, lastDelivered }: PendingAlert,
  lastDeadLetterAt: number,
  now: number,
  { resolvedTtlMs }: AlertStateOptions,
): boolean {
  return (
    alert.status === "resolved" &&
    lastDelivered?.status === "resolved" &&
    lastDelivered.startsAt === alert.startsAt &&
    (alert.firedOrder ?? 0) < lastDelivered.shownOrder &&
    lastDelivered.shownAt > lastDeadLetterAt &&
    Math.abs(now - lastDelivered.shownAt) < resolvedTtlMs
  );
}

export interface StateEntryOptions extends AlertStateOptions {
  readonly destination: string;
  readonly now: number;
  /**
   * Id of the oldest waiting delivery, or 0 if dead letters exist. States with a higher order are logged,
   * so that an older delivery cannot overwrite them.
   */
  readonly minPendingOrder: number;
}

/** Appends the log entries for completed alerts to `entries`. Most firing alerts need none. */
export function appendStateEntries(
  entries: TtlEntry[],
  pendingAlerts: readonly PendingAlert[],
  outcome: "sent" | "suppressed",
  { destination, now, minPendingOrder, resolvedTtlMs, deadLetterRetentionMs }: StateEntryOptions,
): void {
  for (const { alert, order, lastDelivered } of pendingAlerts) {
    const { id, status, startsAt, endsAt } = alert;
    // The retention period is doubled, because a waiting delivery can become a dead letter later.
    const ttlMs = Math.max(
      order > minPendingOrder ? 2 * deadLetterRetentionMs : 0,
      status === "resolved" ? resolvedTtlMs : 0,
    );
    if (ttlMs === 0 && !lastDelivered) continue;
    const state: DeliveredAlertState =
      outcome === "suppressed" && lastDelivered
        ? { ...lastDelivered, order }
        : { status, startsAt, endsAt, order, shownOrder: order, shownAt: now };
    const key = getAlertStateKey(destination, id);
    entries.push({ key, value: JSON.stringify(state), expiresAt: now + ttlMs });
  }
}
