import type { DeliveryState, StoredDelivery } from "./stored-delivery.ts";

/** A search returns fewer than `limit` deliveries only if there are no more, or if their sizes reach this sum. */
export const MAX_PAGE_BYTES = 4 * 1024 * 1024;
const ITERATION_PAGE_SIZE = 500;

/** A delivery matches if it meets every condition that is set. */
export interface DeliveryQuery {
  readonly ids?: readonly number[];
  readonly states?: readonly DeliveryState[];
  readonly destination?: string;
  readonly group?: string;
  /** Strings that the body must contain, ignoring the case of ASCII letters. */
  readonly substrings?: readonly string[];
  /** A prefilter that a store may ignore. Returns false for a body that the caller would discard. */
  readonly bodyPredicate?: (body: string) => boolean;
  /** A prefilter that a store may ignore. Every relevant body contains these, ignoring Unicode case and accents. */
  readonly foldedSubstrings?: readonly string[];
  readonly beforeId?: number;
  readonly limit: number;
}

/** Search over the stored deliveries, in any state. */
export interface HistoryStore {
  /** Returns the matches by descending id. */
  searchDeliveries(query: DeliveryQuery): Promise<StoredDelivery[]>;
}

/** Yields all matches in pages, by descending id. */
export async function* iterateDeliveries(
  store: HistoryStore,
  query: Omit<DeliveryQuery, "limit">,
): AsyncGenerator<StoredDelivery[]> {
  for (let beforeId = query.beforeId; ;) {
    const page = await store.searchDeliveries({ ...query, beforeId, limit: ITERATION_PAGE_SIZE });
    if (page.length === 0) return;
    yield page;
    beforeId = page.at(-1)?.id;
  }
}
