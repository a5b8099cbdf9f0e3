import type { DatabaseSync } from "node:sqlite";
import type { Logger } from "../../common/logger.ts";
import type { DeliveryQuery } from "../history-store.ts";
import type { LeaseClaim, LeaseListener } from "../lease-store.ts";
import type { EnqueueRequest, EnqueueStatus, QueueStats, WriteBatch } from "../queue-store.ts";
import { RETENTION_CATEGORIES, type RetentionPolicy } from "../retention.ts";
import type { Store } from "../store.ts";
import type { DeliveryMetadata, DeliveryPayload, NewDelivery, StoredDelivery } from "../stored-delivery.ts";
import { ClockJumpDetector } from "./clock-jump-detector.ts";
import { openDatabase } from "./database.ts";
import { DeliveryTable } from "./delivery-table.ts";
import { DiskSpaceGuard } from "./disk-space.ts";
import { searchDeliveries } from "./search.ts";
import { JournaledTtlMap } from "./ttl-map.ts";
import { SqliteWriter } from "./writer.ts";

export interface SqliteStoreOptions {
  /** Undefined for an in-memory store, whose data is lost when it is closed. */
  readonly dataDir: string | undefined;
  readonly retention: RetentionPolicy;
  readonly log: Logger;
}

const SIZE_CHECK_INTERVAL_MS = 1000;
const EXPIRY_CHECK_INTERVAL_MS = 60_000;

/** The default store: one file, which one process owns. That process is granted every lease immediately. */
export class SqliteStore implements Store {
  readonly isShared = false;
  readonly #options: SqliteStoreOptions;
  readonly #database: DatabaseSync;
  readonly #deliveries: DeliveryTable;
  readonly #diskSpace: DiskSpaceGuard;
  readonly #ttlMap: JournaledTtlMap;
  readonly #writer: SqliteWriter;
  readonly #clock = new ClockJumpDetector();
  readonly #listenerByDestination = new Map<string, LeaseListener>();
  readonly #listenerByLease = new Map<{ isHeld: boolean }, LeaseListener>();
  /** The deliveries that became `waiting` in the current transaction. */
  readonly #addedDeliveries: DeliveryMetadata[] = [];
  readonly #timers: NodeJS.Timeout[];
  #registeredDestinations = new Set<string>();
  #isDiskWarningDue = true;

  constructor(options: SqliteStoreOptions) {
    const database = openDatabase(options.dataDir);
    this.#options = options;
    this.#database = database;
    this.#deliveries = new DeliveryTable(database);
    this.#diskSpace = new DiskSpaceGuard(database);
    this.#ttlMap = new JournaledTtlMap(database);
    this.#writer = new SqliteWriter(database, {
      log: options.log,
      beforeCommit: () => this.#ttlMap.flushJournal(),
      afterCommit: () => {
        for (const delivery of this.#addedDeliveries.splice(0))
          this.#listenerByDestination.get(delivery.destination)?.onDeliveryAdded(delivery);
      },
      afterRollback: () => {
        this.#addedDeliveries.length = 0;
        this.#deliveries.loadCounters();
        this.#ttlMap.load();
      },
    });
    this.#timers = [
      setInterval(() => this.#enforceRetention(false), SIZE_CHECK_INTERVAL_MS).unref(),
      setInterval(() => this.#enforceRetention(true), EXPIRY_CHECK_INTERVAL_MS).unref(),
    ];
  }

  get isAvailable(): boolean {
    return this.#writer.isAvailable;
  }

  async waitUntilReady(): Promise<void> {
    // The constructor has opened the file.
  }

  enqueueDeliveries(requests: readonly EnqueueRequest[]): Promise<EnqueueStatus[]> {
    return this.#writer.write((now) =>
      requests.map(({ delivery, deduplicationEntry: entry, queueLimit }) => {
        if (entry && this.#ttlMap.isDuplicate(entry, now)) return "duplicate";
        const { groups, bytes } = this.#deliveries.counters.getQueue(delivery.destination);
        if (bytes >= queueLimit.bytes) return "full";
        if (groups.size >= queueLimit.groupCount && !groups.has(delivery.group)) return "full";
        if (!this.#diskSpace.tryReserve(Buffer.byteLength(delivery.body), bytes)) return "full";
        if (entry) this.#ttlMap.set(entry, now);
        return this.#insertDelivery(delivery, now);
      }),
    );
  }

  commit({ inserts = [], updates = [], ttlEntries = [] }: WriteBatch): Promise<number[]> {
    return this.#writer.write((now) => {
      for (const update of updates) {
        const isApplied = this.#deliveries.update(update, now);
        if (isApplied && update.state === "waiting" && update.expectedState !== "waiting") {
          this.#addedDeliveries.push(update.metadata ?? update.previous);
        }
      }
      for (const entry of ttlEntries) this.#ttlMap.set(entry, now);
      return inserts.map((delivery) => this.#insertDelivery(delivery, now));
    });
  }

  async getPayloads(ids: readonly number[]): Promise<(DeliveryPayload | undefined)[]> {
    return ids.map((id) => this.#deliveries.getPayload(id));
  }

  async getTtlValues(keys: readonly string[]): Promise<(string | undefined)[]> {
    const now = Date.now();
    return keys.map((key) => this.#ttlMap.get(key, now));
  }

  async getQueueStats(): Promise<Map<string, QueueStats>> {
    return this.#deliveries.counters.getQueueStats();
  }

  searchDeliveries(query: DeliveryQuery): Promise<StoredDelivery[]> {
    return searchDeliveries(this.#database, query);
  }

  registerDestinations(destinations: readonly string[]): void {
    this.#registeredDestinations = new Set(destinations);
  }

  async listOrphanedDestinations(): Promise<string[]> {
    return this.#deliveries.counters
      .listNonEmptyQueues()
      .filter((name) => !this.#listenerByDestination.has(name) && !this.#registeredDestinations.has(name));
  }

  requestLease(_partition: string, destinations: readonly string[], listener: LeaseListener): LeaseClaim {
    const lease = { isHeld: true, commit: this.commit.bind(this), transferLease: () => false };
    this.#listenerByLease.set(lease, listener);
    for (const destination of destinations) this.#listenerByDestination.set(destination, listener);
    const waiting = destinations
      .flatMap((name) => [...this.#deliveries.counters.getQueue(name).iterateWaiting()])
      .sort((left, right) => left.id - right.id);
    listener.onAcquired(lease, waiting);
    return {
      release: async () => {
        if (!this.#listenerByLease.delete(lease)) return;
        lease.isHeld = false;
        for (const destination of destinations) this.#listenerByDestination.delete(destination);
      },
    };
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    this.#writer.close();
    for (const [lease, listener] of this.#listenerByLease) {
      lease.isHeld = false;
      listener.onLost();
    }
    this.#listenerByLease.clear();
  }

  #insertDelivery(delivery: NewDelivery, now: number): number {
    const metadata = this.#deliveries.insert(delivery, now);
    if (delivery.state === "waiting") this.#addedDeliveries.push(metadata);
    return metadata.id;
  }

  /** Lowers the history's size limit while the disk has too little free space. */
  #getEffectiveRetention(): RetentionPolicy {
    const { retention, log } = this.#options;
    const deficitBytes = this.#diskSpace.getDeficitBytes();
    if (deficitBytes === 0) return retention;
    if (this.#isDiskWarningDue) log.warn(this.#diskSpace.formatWarning());
    this.#isDiskWarningDue = false;
    const availableBytes = Math.max(0, this.#deliveries.counters.history.bytes - deficitBytes);
    const maxBytes = Math.min(availableBytes, retention.history.maxBytes);
    return { ...retention, history: { ...retention.history, maxBytes } };
  }

  /** Uses short transactions, so that requests are served between them. */
  async #enforceRetention(isExpiryCheck: boolean): Promise<void> {
    try {
      if (isExpiryCheck) this.#isDiskWarningDue = true;
      const retention = this.#getEffectiveRetention();
      if (isExpiryCheck) this.#ttlMap.deleteExpired(Date.now());
      if (this.#ttlMap.isCompactionDue) await this.#writer.write((now) => this.#ttlMap.compactJournal(now));
      for (const category of RETENTION_CATEGORIES) {
        const limit = retention[category];
        while (isExpiryCheck || this.#deliveries.exceedsLimit(category, limit)) {
          const count = await this.#writer.write((now) => {
            // Dead letters are undelivered alerts, so a jump of the wall clock must not expire them.
            const isAgeUnreliable = category === "deadLetters" && this.#clock.hasJumpedWithin(limit.maxAgeMs);
            return this.#deliveries.prune(category, limit, isAgeUnreliable ? Number.NEGATIVE_INFINITY : now);
          });
          if (count === 0) break;
          if (category === "deadLetters")
            this.#options.log.warn({ count }, "removed the oldest dead letters");
        }
      }
    } catch {
      // The writer has logged the error, and the next run retries.
    }
  }
}
