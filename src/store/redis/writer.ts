import type { RedisArgument } from "../../redis/connection.ts";
import type { EnqueueRequest, EnqueueStatus, WriteBatch } from "../queue-store.ts";
import { StoreError } from "../store-error.ts";
import type { NewDelivery } from "../stored-delivery.ts";
import type { TtlEntry } from "../ttl-store.ts";
import { createBloomFilter } from "./bloom-filter.ts";
import { loadScript } from "./load-script.ts";
import { RequestBatcher } from "./request-batcher.ts";
import { encodeState } from "./schema.ts";
import type { ScriptClient } from "./script-client.ts";

const WRITE_SCRIPT = loadScript("write");

export const OUT_OF_MEMORY_MESSAGE = "Redis has reached its maxmemory";

/** Redis rejects the commit unless this lease still owns this partition. */
export interface FencingToken {
  readonly partition: string;
  readonly leaseId: string;
}

export class FencedError extends StoreError {
  constructor() {
    super("the lease is lost");
  }
}

/** Runs the writes of one event-loop iteration in one script, so that they share one sync to disk. */
export class RedisWriter {
  readonly #client: ScriptClient;
  readonly #batcher: RequestBatcher<EnqueueStatus[] | "fenced" | "out of memory">;
  /** A lease's owner retries a commit whose response was lost, and inserts are not idempotent by themselves. */
  readonly #idempotencyKeys = new WeakMap<WriteBatch, string>();
  #idempotencyKeyCount = 0;

  constructor(client: ScriptClient) {
    this.#client = client;
    this.#batcher = new RequestBatcher((calls) => client.runWriteScript(WRITE_SCRIPT, calls.flat()));
  }

  enqueueDeliveries(requests: readonly EnqueueRequest[]): Promise<EnqueueStatus[]> {
    const args: RedisArgument[] = ["enqueue", requests.length];
    for (const { delivery, queueLimit, deduplicationEntry } of requests) {
      appendDelivery(args, delivery);
      args.push(queueLimit.groupCount, queueLimit.bytes, deduplicationEntry ? 1 : 0);
      if (deduplicationEntry) appendTtlEntry(args, deduplicationEntry);
    }
    return this.#write(args);
  }

  async commit(batch: WriteBatch, token?: FencingToken): Promise<number[]> {
    const { updates = [], ttlEntries = [], inserts = [] } = batch;
    const idempotencyKey = token && inserts.length > 0 ? this.#getIdempotencyKey(batch) : "";
    const args: RedisArgument[] = ["commit", token?.partition ?? "", token?.leaseId ?? "", idempotencyKey];
    args.push(updates.length);
    for (const { previous, expectedState, state, record, metadata = previous, body } of updates) {
      args.push(previous.id, encodeState(expectedState), encodeState(state));
      args.push(metadata.priority, metadata.alertCount, metadata.bytes, record);
      if (body === undefined) args.push(0);
      else args.push(1, body, createBloomFilter(previous, body));
    }
    args.push(ttlEntries.length);
    for (const entry of ttlEntries) appendTtlEntry(args, entry);
    args.push(inserts.length);
    for (const delivery of inserts) appendDelivery(args, delivery);
    const ids = await this.#write(args);
    if (idempotencyKey) this.#idempotencyKeys.delete(batch);
    return ids as number[];
  }

  flush(): Promise<unknown> {
    return this.#batcher.flush();
  }

  #getIdempotencyKey(batch: WriteBatch): string {
    const createKey = (): string => `${this.#client.replicaId}.${++this.#idempotencyKeyCount}`;
    return this.#idempotencyKeys.getOrInsertComputed(batch, createKey);
  }

  async #write(args: readonly RedisArgument[]): Promise<EnqueueStatus[]> {
    const result = await this.#batcher.add(args);
    if (result === "fenced") throw new FencedError();
    if (result === "out of memory") throw new StoreError(OUT_OF_MEMORY_MESSAGE);
    return result;
  }
}

function appendDelivery(args: RedisArgument[], delivery: NewDelivery): void {
  const { destination, group, acceptedAt, priority, alertCount, bytes, state, record, body } = delivery;
  args.push(destination, group, acceptedAt, priority, alertCount, bytes, encodeState(state));
  args.push(record, body, createBloomFilter(delivery, body));
}

/** Sends a TTL rather than a timestamp, so that the server's clock may differ from this process's. */
function appendTtlEntry(args: RedisArgument[], { key, value, expiresAt }: TtlEntry): void {
  args.push(key, value, Math.ceil(expiresAt - Date.now()));
}
