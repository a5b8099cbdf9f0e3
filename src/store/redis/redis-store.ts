import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../../common/logger.ts";
import { RedisConnection, type SendCommand } from "../../redis/connection.ts";
import type { DeliveryQuery } from "../history-store.ts";
import type { LeaseClaim, LeaseListener } from "../lease-store.ts";
import type { EnqueueRequest, EnqueueStatus, QueueStats, WriteBatch } from "../queue-store.ts";
import type { RetentionPolicy } from "../retention.ts";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";
import type { DeliveryPayload, StoredDelivery } from "../stored-delivery.ts";
import { readSessionEvents } from "./leases/event-stream.ts";
import { LeaseManager } from "./leases/lease-manager.ts";
import { PeriodicTask } from "./periodic-task.ts";
import { pruneDeliveries } from "./prune.ts";
import { RedisReader } from "./reader.ts";
import { createUnavailableError, ScriptClient } from "./script-client.ts";
import { searchDeliveries } from "./search.ts";
import { DEFAULT_TIMEOUTS, type RedisSettings, type RedisTimeouts } from "./settings.ts";
import { validateServer } from "./validate-server.ts";
import { waitForRedis } from "./wait-for-redis.ts";
import { OUT_OF_MEMORY_MESSAGE, RedisWriter } from "./writer.ts";

export interface RedisStoreOptions {
  readonly settings: RedisSettings;
  readonly retention: RetentionPolicy;
  readonly log: Logger;
  readonly timeouts?: RedisTimeouts;
}

const RECONNECT_DELAY_MS = 200;
const EVENT_RETRY_DELAY_MS = 50;
const PRUNE_INTERVAL_MS = 1000;

/** The store that replicas share. It has a second connection for the blocking read of its event stream. */
export class RedisStore implements Store {
  readonly isShared = true;
  readonly #options: RedisStoreOptions;
  readonly #timeouts: RedisTimeouts;
  readonly #connection: RedisConnection;
  readonly #eventConnection: RedisConnection;
  readonly #client: ScriptClient;
  readonly #reader: RedisReader;
  readonly #writer: RedisWriter;
  readonly #leases: LeaseManager;
  readonly #heartbeatTask = new PeriodicTask(() => this.#sendHeartbeat());
  readonly #tasks = [
    this.#heartbeatTask,
    new PeriodicTask(() => this.#readEvents()),
    new PeriodicTask(() => this.#enforceRetention()),
  ];
  #runId: string | undefined;
  #loggedWarnings: readonly string[] = [];
  #unavailableReason: string | undefined;
  #isOpen = false;

  constructor(options: RedisStoreOptions) {
    const { settings, log, timeouts = DEFAULT_TIMEOUTS } = options;
    const requestHeartbeat = (): void => this.#heartbeatTask.runNow();
    this.#options = options;
    this.#timeouts = timeouts;
    this.#connection = new RedisConnection(settings.url, {
      timeoutMs: timeouts.responseTimeoutMs,
      onConnect: (send) => this.#validateConnection(send),
      onDisconnect: (error) => {
        // After a failover, the event connection would otherwise stay on the old server.
        this.#eventConnection.disconnect(error);
        requestHeartbeat();
      },
    });
    this.#eventConnection = new RedisConnection(settings.url, {
      timeoutMs: timeouts.responseTimeoutMs + timeouts.heartbeatIntervalMs,
      onConnect: (send) => this.#validateEventConnection(send),
      onDisconnect: requestHeartbeat,
    });
    const client = new ScriptClient(this.#connection, settings.prefix);
    const [reader, writer] = [new RedisReader(client), new RedisWriter(client)];
    this.#client = client;
    this.#reader = reader;
    this.#writer = writer;
    this.#leases = new LeaseManager({ client, reader, writer, timeouts, log, requestHeartbeat });
  }

  get isAvailable(): boolean {
    return this.#isOpen && this.#connection.isConnected && this.#unavailableReason === undefined;
  }

  async waitUntilReady(signal?: AbortSignal): Promise<void> {
    const { settings, log } = this.#options;
    const startSession = async (): Promise<void> => {
      await this.#connect();
      await this.#leases.sendHeartbeat();
    };
    await waitForRedis(startSession, settings.startupTimeoutMs, log, signal);
    this.#isOpen = true;
    for (const task of this.#tasks) task.start();
  }

  enqueueDeliveries(requests: readonly EnqueueRequest[]): Promise<EnqueueStatus[]> {
    return this.#writer.enqueueDeliveries(requests);
  }

  commit(batch: WriteBatch): Promise<number[]> {
    return this.#writer.commit(batch);
  }

  getPayloads(ids: readonly number[]): Promise<(DeliveryPayload | undefined)[]> {
    return this.#reader.getPayloads(ids);
  }

  getTtlValues(keys: readonly string[]): Promise<(string | undefined)[]> {
    return this.#reader.getTtlValues(keys);
  }

  getQueueStats(): Promise<Map<string, QueueStats>> {
    return this.#reader.getQueueStats();
  }

  searchDeliveries(query: DeliveryQuery): Promise<StoredDelivery[]> {
    return searchDeliveries(this.#client, query);
  }

  registerDestinations(destinations: readonly string[]): void {
    this.#leases.registerDestinations(destinations);
    // A new destination must be registered before its first delivery, and the next heartbeat may come too late.
    const key = `${this.#options.settings.prefix}config:${this.#client.replicaId}`;
    if (destinations.length > 0) this.#connection.send("SADD", key, ...destinations).catch(() => {});
  }

  async listOrphanedDestinations(): Promise<string[]> {
    const { session } = this.#leases;
    // After an outage, the other replicas need time to reconnect and register their destinations.
    if (session.ageMs < this.#timeouts.gracePeriodMs) return [];
    const orphaned = await this.#reader.listOrphanedDestinations();
    if (orphaned.length === 0 || !session.isLive) return [];
    const localDestinations = this.#leases.destinations;
    return orphaned.filter((name) => !localDestinations.has(name));
  }

  requestLease(partition: string, destinations: readonly string[], listener: LeaseListener): LeaseClaim {
    return this.#leases.requestLease({ partition, destinations, listener });
  }

  async close(): Promise<void> {
    this.#isOpen = false;
    for (const task of this.#tasks) task.stop();
    this.#eventConnection.close();
    await Promise.all([this.#writer.flush(), this.#leases.close()]);
    this.#connection.close();
  }

  async #connect(): Promise<void> {
    await this.#connection.connect();
    await this.#eventConnection.connect().catch((error: Error) => {
      this.#connection.disconnect(error);
      throw error;
    });
  }

  async #validateConnection(send: SendCommand): Promise<void> {
    const { settings, log } = this.#options;
    const { runId, warnings } = await validateServer(send, settings);
    for (const warning of warnings) if (!this.#loggedWarnings.includes(warning)) log.warn(warning);
    this.#loggedWarnings = warnings;
    // A restarted or replaced server may lack the latest writes. New leases reload the queues from it.
    if (this.#isOpen && (runId === undefined || runId !== this.#runId)) this.#leases.session.end();
    this.#runId = runId;
  }

  async #validateEventConnection(send: SendCommand): Promise<void> {
    const { settings } = this.#options;
    const { runId } = await validateServer(send, settings);
    if (runId !== this.#runId) throw new Error("redis_url points to more than one server");
    // Fails if the user lacks the permission for XREAD.
    await send("XREAD", "STREAMS", `${settings.prefix}inbox:`, "$");
  }

  /** Requires both connections, because a replica that receives no events must not renew its leases. */
  async #sendHeartbeat(): Promise<number> {
    try {
      await this.#connect();
      const { isOutOfMemory, nextDelayMs } = await this.#leases.sendHeartbeat();
      this.#setUnavailableReason(isOutOfMemory ? OUT_OF_MEMORY_MESSAGE : undefined);
      return nextDelayMs;
    } catch (error) {
      const { message } =
        error instanceof StoreError ? error : createUnavailableError((error as Error).message);
      this.#setUnavailableReason(message);
      // A returned delay would be skipped, because a disconnect calls `runNow`.
      return sleep(RECONNECT_DELAY_MS, 0);
    }
  }

  #setUnavailableReason(reason: string | undefined): void {
    if (reason === this.#unavailableReason || !this.#isOpen) return;
    this.#unavailableReason = reason;
    if (reason) this.#options.log.error(`${reason}; rejecting notifications with 503 until it recovers`);
    else this.#options.log.info("Redis is available again");
  }

  async #readEvents(): Promise<number> {
    const connection = this.#eventConnection;
    const { prefix } = this.#options.settings;
    const blockMs = this.#timeouts.heartbeatIntervalMs;
    try {
      const haveClaimsChanged = await readSessionEvents(connection, prefix, this.#leases.session, blockMs);
      if (haveClaimsChanged) this.#heartbeatTask.runNow();
      return 0;
    } catch (error) {
      // The next heartbeat reconnects, and logs the error if that fails.
      if (connection.isConnected) connection.disconnect(error as Error);
      return EVENT_RETRY_DELAY_MS;
    }
  }

  async #enforceRetention(): Promise<number> {
    // After a failure, the next run finds the same deliveries.
    await pruneDeliveries(this.#client, this.#options.retention, this.#options.log).catch(() => {});
    return PRUNE_INTERVAL_MS;
  }
}
