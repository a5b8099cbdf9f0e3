import { StoreError } from "./store-error.ts";
import type { DeliveryMetadata, DeliveryPayload, DeliveryState, NewDelivery } from "./stored-delivery.ts";
import type { TtlEntry } from "./ttl-store.ts";

export interface QueueSize {
  readonly groupCount: number;
  readonly bytes: number;
}

export interface QueueStats extends QueueSize {
  readonly deadLetterCount: number;
  /** The acceptance time of the oldest waiting delivery. */
  readonly oldestAcceptedAt: number | undefined;
}

/** A conditional insert of a waiting delivery. */
export interface EnqueueRequest {
  readonly delivery: NewDelivery;
  /** The status is `duplicate` if the TTL map has this key with this value. Otherwise the insert also sets it. */
  readonly deduplicationEntry: TtlEntry | undefined;
  /** The status is `full` if the queue has reached `bytes`, or has reached `groupCount` and the group is new. */
  readonly queueLimit: QueueSize;
}

/** The new delivery's id, or the reason why it was not inserted. */
export type EnqueueStatus = number | "duplicate" | "full";

/** Has no effect unless the delivery is in `expectedState`, so it is safe to repeat. */
export interface DeliveryUpdate {
  readonly previous: DeliveryMetadata;
  readonly expectedState: DeliveryState;
  readonly state: DeliveryState;
  readonly record: string;
  /** Set to change the priority, the alert count or the size. */
  readonly metadata?: DeliveryMetadata;
  readonly body?: string;
}

/** Writes that are applied in one transaction. */
export interface WriteBatch {
  readonly inserts?: readonly NewDelivery[];
  readonly updates?: readonly DeliveryUpdate[];
  readonly ttlEntries?: readonly TtlEntry[];
}

/** The destinations' queues. Writes are atomic, apply in call order, and resolve after the sync to disk. */
export interface QueueStore {
  enqueueDeliveries(requests: readonly EnqueueRequest[]): Promise<EnqueueStatus[]>;
  /** Resolves with the ids of `batch.inserts`. */
  commit(batch: WriteBatch): Promise<number[]>;
  getPayloads(ids: readonly number[]): Promise<(DeliveryPayload | undefined)[]>;
  /** Has an entry for each destination with waiting deliveries or dead letters. */
  getQueueStats(): Promise<Map<string, QueueStats>>;
}

/** Throws a `StoreError` if a payload is missing. Use it for waiting deliveries, which are never pruned. */
export async function requirePayloads(
  store: Pick<QueueStore, "getPayloads">,
  deliveries: readonly DeliveryMetadata[],
): Promise<DeliveryPayload[]> {
  const payloads = await store.getPayloads(deliveries.map(({ id }) => id));
  const missing = deliveries[payloads.indexOf(undefined)];
  if (missing) throw new StoreError(`delivery ${missing.id} is missing from the store`);
  return payloads as DeliveryPayload[];
}
