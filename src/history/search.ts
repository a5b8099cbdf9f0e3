import { type DeliveryQuery, type HistoryStore, MAX_PAGE_BYTES } from "../store/store.ts";
import {
  createHistoryEntry,
  type HistoryContext,
  type HistoryEntry,
  type HistoryPage,
  parseStoredDelivery,
} from "./entry.ts";
import { createPrefilter } from "./prefilter.ts";
import { createMatcher } from "./query-matcher.ts";
import { parseSearchTerms } from "./query-parser.ts";

export interface SearchQuery extends Pick<DeliveryQuery, "states" | "destination" | "beforeId" | "limit"> {
  readonly text: string;
}

/** After this time, the search returns a partial page, and the caller continues from its `next`. */
const PAGE_TIMEOUT_MS = 150;
const CANDIDATE_BATCH_SIZE = 200;

/** The store selects candidates by their serialized text. Each candidate is then parsed and matched exactly. */
export async function searchHistory(
  store: HistoryStore,
  { text, limit, ...query }: SearchQuery,
  context: HistoryContext,
): Promise<HistoryPage> {
  const terms = parseSearchTerms(text);
  const matcher = createMatcher(terms);
  const prefilter = createPrefilter(terms);
  const deadline = performance.now() + PAGE_TIMEOUT_MS;
  const entries: HistoryEntry[] = [];
  for (let { beforeId } = query, batchSize = limit + 1; ; batchSize = CANDIDATE_BATCH_SIZE) {
    const page = await store.searchDeliveries({ ...query, ...prefilter, beforeId, limit: batchSize });
    for (const stored of page) {
      if (prefilter.bodyPredicate?.(stored.body) === false) continue;
      const delivery = parseStoredDelivery(stored);
      if (!delivery.notification.alerts.some(matcher(delivery.notification))) continue;
      if (entries.length === limit) return { entries, next: stored.id + 1 };
      entries.push(createHistoryEntry(delivery, context));
    }
    const byteCount = page.reduce((sum, stored) => sum + stored.bytes, 0);
    if (page.length < batchSize && byteCount < MAX_PAGE_BYTES) return { entries };
    beforeId = page.at(-1)?.id;
    if (performance.now() > deadline) return { entries, next: beforeId };
  }
}
