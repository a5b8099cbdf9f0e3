import {
  type AlertState,
  applyLoggedState,
  getAlertStateKey,
  getLastDeadLetterKey,
  getPendingAlerts,
  isRepeatedResolution,
  mergeLatestState,
  type PendingAlert,
} from "../notification-log.ts";
import type { DestinationQueue } from "../queue/destination-queue.ts";
import { type BatchItem, createBatchItem } from "./batch-item.ts";
import type { SelectedGroup } from "./batch-selector.ts";

/** Reads the next alerts of the selected groups, and checks them against the notification log. */
export async function loadBatchItems(
  queue: DestinationQueue,
  selected: readonly SelectedGroup[],
): Promise<{ items: BatchItem[]; hasDeadLetters: boolean }> {
  const deliveries = await queue.loadDeliveries(selected.map(({ group }) => group));
  const { settings, context } = queue;
  const candidates = deliveries.map((delivery, index) =>
    getPendingAlerts(delivery, selected[index]?.maxAlertCount),
  );
  const keys = [getLastDeadLetterKey(settings.name)];
  // Two groups of one digest can contain the same alert, and must not report different states for it.
  const batchStates = new Map<string, AlertState>();
  for (const { alert, order } of candidates.flat()) {
    keys.push(getAlertStateKey(settings.name, alert.id));
    if (deliveries.length > 1) mergeLatestState(batchStates, alert, order);
  }
  const values = await context.store.getTtlValues(keys);
  const lastDeadLetterAt = Number(values[0] ?? 0);
  const now = Date.now();
  let valueIndex = 1;
  const items = deliveries.map((delivery, index) => {
    const pendingAlerts: PendingAlert[] = [];
    const suppressedAlerts: PendingAlert[] = [];
    for (const candidate of candidates[index] as PendingAlert[]) {
      const pending = applyLoggedState(candidate, values[valueIndex++], batchStates.get(candidate.alert.id));
      const isSuppressed = isRepeatedResolution(pending, lastDeadLetterAt, now, context);
      (isSuppressed ? suppressedAlerts : pendingAlerts).push(pending);
    }
    return createBatchItem(delivery, pendingAlerts, suppressedAlerts, settings, context.getSeverity);
  });
  return { items, hasDeadLetters: values[0] !== undefined };
}
