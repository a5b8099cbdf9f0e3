import type { HistoryStore } from "./history-store.ts";
import type { LeaseStore } from "./lease-store.ts";
import type { QueueStore } from "./queue-store.ts";
import type { TtlStore } from "./ttl-store.ts";

export * from "./history-store.ts";
export type * from "./lease-store.ts";
export * from "./queue-store.ts";
export type { RetentionLimit, RetentionPolicy } from "./retention.ts";
export * from "./store-error.ts";
export * from "./stored-delivery.ts";
export type * from "./ttl-store.ts";

/** What a backend implements. Code that needs only one of the four interfaces should depend on that one. */
export interface Store extends QueueStore, TtlStore, HistoryStore, LeaseStore {
  readonly isAvailable: boolean;
  commit: QueueStore["commit"];
  /** Resolves when the store is available. Rejects with a `StartupError`, or with the signal's reason. */
  waitUntilReady(signal?: AbortSignal): Promise<void>;
  close(): Promise<void>;
}
