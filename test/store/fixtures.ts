import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { Secret } from "../../src/common/secret.ts";
import { RedisStore } from "../../src/store/redis/redis-store.ts";
import { DEFAULT_TIMEOUTS, type RedisSettings, type RedisTimeouts } from "../../src/store/redis/settings.ts";
import { createRetentionPolicy } from "../../src/store/retention.ts";
import { SqliteStore } from "../../src/store/sqlite/sqlite-store.ts";
import {
  createMetadata,
  type DeliveryMetadata,
  type DeliveryState,
  type DeliveryUpdate,
  type EnqueueRequest,
  type Lease,
  type LeaseListener,
  type NewDelivery,
  type QueueSize,
  type RetentionPolicy,
  type Store,
  type TtlEntry,
} from "../../src/store/store.ts";
import { closeAfterTest } from "../support/fixture.ts";
import { requireProgram } from "../support/programs.ts";
import { RedisServer } from "../support/redis.ts";
import { waitUntil } from "../support/wait-until.ts";

export const RETENTION = createRetentionPolicy(60 * 60 * 1000);
const NULL_LOGGER = { debug() {}, info() {}, warn() {}, error() {} };

/** Heartbeats are frequent, and nothing times out on a slow machine unless a test sets a shorter timeout. */
export const TEST_TIMEOUTS: RedisTimeouts = {
  ...DEFAULT_TIMEOUTS,
  responseTimeoutMs: 60_000,
  leaseTtlMs: 60_000,
  heartbeatIntervalMs: 50,
  gracePeriodMs: 0,
  timeSliceMs: 100,
};

let sharedRedis: Promise<RedisServer> | undefined;
afterAll(async () => {
  await (await sharedRedis)?.close();
  sharedRedis = undefined;
});

/** Returns one server for all tests of a file. The tests must not stop or reconfigure it. */
export function getSharedRedis(context): Promise<RedisServer> {
  sharedRedis ??= new RedisServer(requireProgram(context, "redis-server")).start();
  return sharedRedis;
}

interface RedisStoreOverrides extends Partial<Pick<RedisSettings, "startupTimeoutMs" | "allowsDataLoss">> {
  readonly retention?: RetentionPolicy;
  readonly timeouts?: Partial<RedisTimeouts>;
  readonly warn?: (message: unknown) => void;
}

export async function openRedisStore(url: string, prefix: string, overrides: RedisStoreOverrides = {}) {
  const { retention = RETENTION, timeouts, warn = NULL_LOGGER.warn, ...settings } = overrides;
  const store = closeAfterTest(
    new RedisStore({
      settings: {
        url: new Secret(url),
        prefix,
        startupTimeoutMs: 30_000,
        allowsDataLoss: false,
        ...settings,
      },
      retention,
      log: { ...NULL_LOGGER, warn },
      timeouts: { ...TEST_TIMEOUTS, ...timeouts },
    }),
  );
  await store.waitUntilReady();
  return store;
}

export function createDataDirectory(namePrefix = "store-"): string {
  const directory = mkdtempSync(join(tmpdir(), namePrefix));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function openSqliteStore(dataDir: string, retention = RETENTION): SqliteStore {
  return closeAfterTest(new SqliteStore({ dataDir, retention, log: NULL_LOGGER }));
}

type OpenStore = (retention?: RetentionPolicy) => Promise<Store>;

/** Each function creates empty storage, and returns a function that opens a store on it. */
export const STORE_BACKENDS: Record<string, (context) => Promise<OpenStore>> = {
  async SQLite() {
    const dataDir = createDataDirectory();
    return async (retention) => openSqliteStore(dataDir, retention);
  },
  async Redis(context) {
    const [{ url }, prefix] = [await getSharedRedis(context), `${randomUUID()}:`];
    return (retention) => openRedisStore(url, prefix, { retention });
  },
};

export function createDelivery(fields: Partial<NewDelivery> = {}): NewDelivery {
  const { body = '{"alerts":[]}' } = fields;
  const metadata = {
    destination: "ops",
    group: "g",
    acceptedAt: 1_800_000_000_000,
    priority: 1,
    alertCount: 1,
  };
  return { ...metadata, bytes: Buffer.byteLength(body), state: "waiting", body, record: "{}", ...fields };
}

export function createEnqueueRequest(
  fields: Partial<NewDelivery> = {},
  { deduplicationEntry, ...limit }: Partial<QueueSize> & { deduplicationEntry?: TtlEntry } = {},
): EnqueueRequest {
  const queueLimit = { groupCount: 1e6, bytes: 1e9, ...limit };
  return { delivery: createDelivery(fields), deduplicationEntry, queueLimit };
}

export function createTtlEntry(key: string, value: string, ttlMs = 600_000): TtlEntry {
  return { key, value, expiresAt: Date.now() + ttlMs };
}

export async function insertDeliveries(
  store: Store,
  ...fieldSets: Partial<NewDelivery>[]
): Promise<DeliveryMetadata[]> {
  const inserts = fieldSets.map((fields) => createDelivery(fields));
  return (await store.commit({ inserts })).map((id, index) => createMetadata(id, inserts[index]));
}

export function createUpdate(
  previous: DeliveryMetadata,
  state: DeliveryState,
  overrides: Partial<DeliveryUpdate> = {},
): DeliveryUpdate {
  return { previous, expectedState: "waiting", state, record: "{}", ...overrides };
}

export class RecordingLeaseListener implements LeaseListener {
  lease: Lease | undefined;
  /** For the latest lease: the deliveries that were waiting, followed by those that were added. */
  deliveries: DeliveryMetadata[] = [];
  acquiredCount = 0;
  lostCount = 0;
  isRevoked = false;
  /** `onRevoked` waits for this promise. */
  inFlightAttempt: Promise<void> = Promise.resolve();

  get isHeld(): boolean {
    return this.lease?.isHeld ?? false;
  }

  onAcquired(lease: Lease, waiting: readonly DeliveryMetadata[]): void {
    this.acquiredCount++;
    this.lease = lease;
    this.deliveries = [...waiting];
  }

  onDeliveryAdded(delivery: DeliveryMetadata): void {
    this.deliveries.push(delivery);
  }

  onRevoked(): Promise<void> {
    this.isRevoked = true;
    return this.inFlightAttempt;
  }

  onLost(): void {
    this.lostCount++;
  }

  waitForLease(): Promise<Lease> {
    return waitUntil("the lease", () => this.isHeld && this.lease);
  }

  waitForDeliveries(count: number): Promise<DeliveryMetadata[]> {
    return waitUntil(
      () => `${count} deliveries; received ${this.deliveries.length}`,
      () => this.deliveries.length >= count && this.deliveries,
    );
  }
}

export function requestLease(store: Store, partition: string, ...destinations: string[]) {
  const listener = new RecordingLeaseListener();
  return Object.assign(listener, store.requestLease(partition, destinations, listener));
}
