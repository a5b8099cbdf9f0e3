import { type HistoryStore, iterateDeliveries, type StoredDelivery } from "../../store/store.ts";
import { parseBody } from "../body.ts";
import { type AlertState, mergeLatestState } from "../notification-log.ts";

/**
 * Returns a function that finds the latest stored states of `alertIds`, for one destination or for all. Each
 * call reads only the deliveries added since the last. States older than the delivery `minId` may be skipped.
 */
export function createAlertStateScanner(
  store: HistoryStore,
  alertIds: ReadonlySet<string>,
  minId: number,
  destination?: string,
): () => Promise<ReadonlyMap<string, AlertState>> {
  const states = new Map<string, AlertState>();
  let lastScannedId = minId - 1;
  let hasScanned = false;

  function mergeStates({ id, body }: StoredDelivery): void {
    for (const alert of parseBody(body).alerts)
      if (alertIds.has(alert.id)) mergeLatestState(states, alert, id);
  }

  async function scanNewDeliveries(): Promise<void> {
    const stopId = lastScannedId;
    for await (const page of iterateDeliveries(store, { destination })) {
      for (const stored of page) {
        if (stored.id <= stopId) return;
        lastScannedId = Math.max(lastScannedId, stored.id);
        mergeStates(stored);
      }
    }
  }

  return async () => {
    if (!hasScanned) {
      hasScanned = true;
      // An older delivery can contain newer states that were merged into it, and outlive their history.
      const query = { destination, beforeId: minId, states: ["waiting", "dead"] } as const;
      for await (const page of iterateDeliveries(store, query)) page.forEach(mergeStates);
      // The first scan can take seconds, so a second one reads the deliveries added during it.
      await scanNewDeliveries();
    }
    await scanNewDeliveries();
    return states;
  };
}
