import type { WriteBatch } from "./queue-store.ts";
import type { DeliveryMetadata } from "./stored-delivery.ts";

/** The exclusive right to send to a partition's destinations. */
export interface Lease {
  /** Must be checked immediately before each attempt. */
  readonly isHeld: boolean;
  /** Like `QueueStore.commit`, but rejects if the lease has been lost. */
  commit(batch: WriteBatch): Promise<number[]>;
  /** Starts a transfer to another replica. Returns false if no other replica has requested this lease. */
  transferLease(): boolean;
}

export interface LeaseListener {
  /** `waiting` is sorted by ascending id. */
  onAcquired(lease: Lease, waiting: readonly DeliveryMetadata[]): void;
  /** Called once, in order, for each delivery that becomes `waiting` after the lease is acquired. */
  onDeliveryAdded(delivery: DeliveryMetadata): void;
  /** The lease is moving to another replica. Must start no more attempts, and resolve when all have settled. */
  onRevoked(): Promise<void>;
  /** `onAcquired` may be called again later. */
  onLost(): void;
}

export interface LeaseClaim {
  release(): Promise<void>;
}

/** Decides which process sends to each destination. */
export interface LeaseStore {
  /** True if other replicas use the same store, and take over the leases that this process releases. */
  readonly isShared: boolean;
  /** Declares all destinations in this process's config, including those for which it has not requested a lease yet. */
  registerDestinations(destinations: readonly string[]): void;
  /** Returns the destinations with waiting deliveries that no live process has registered or requested a lease for. */
  listOrphanedDestinations(): Promise<string[]>;
  /** Requests the lease on `partition` and all its `destinations`. The request stands until it is released. */
  requestLease(partition: string, destinations: readonly string[], listener: LeaseListener): LeaseClaim;
}
