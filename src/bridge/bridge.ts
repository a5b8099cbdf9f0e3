import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Dispatcher } from "undici";
import type { Logger } from "../common/logger.ts";
import { Metrics } from "../common/metrics.ts";
import type { Config } from "../config/config.ts";
import type { DeliveryContext } from "../delivery/context.ts";
import { enableStateTrackingForOrphans } from "../delivery/dead-letters/replay.ts";
import { createEnqueuer, type EnqueueNotification } from "../delivery/enqueue.ts";
import { PartitionManager } from "../delivery/scheduling/partition-manager.ts";
import { createDispatcher } from "../destinations/transport/dispatcher.ts";
import { createRouter, type Router } from "../routing/router.ts";
import { ConsumerManager } from "../sources/consumer-manager.ts";
import { openStore } from "../store/open-store.ts";
import { createRetentionPolicy } from "../store/retention.ts";
import type { Store } from "../store/store.ts";

export type Phase = "starting" | "ready" | "draining";

export interface BridgeOptions {
  readonly log: Logger;
  /** Replaces the dispatcher that the proxy settings define. The bridge does not close it. */
  readonly dispatcher?: Dispatcher;
}

/** Wires sources, routing, the store and delivery together. It opens no port and installs no signal handlers. */
export class Bridge {
  phase: Phase = "starting";
  config: Config;
  router: Router;
  enqueue: EnqueueNotification;
  readonly store: Store;
  readonly log: Logger;
  readonly metrics = new Metrics();
  readonly context: DeliveryContext;
  readonly #partitions: PartitionManager;
  readonly #consumers: ConsumerManager;
  readonly #ownedDispatcher: Dispatcher | undefined;
  readonly #abortController = new AbortController();
  #stopPromise: Promise<void> | undefined;

  /** Rejects with a `StartupError`. */
  static async open(config: Config, options: BridgeOptions): Promise<Bridge> {
    const retention = createRetentionPolicy(config.application.historyMs);
    return new Bridge(config, await openStore(config.application, retention, options.log), options);
  }

  constructor(config: Config, store: Store, { log, dispatcher }: BridgeOptions) {
    const getConfig = (): Config => this.config;
    this.config = config;
    this.store = store;
    this.log = log;
    this.context = {
      store,
      log,
      metrics: this.metrics,
      lastAttempts: new Map(),
      dispatcher: dispatcher ?? createDispatcher(config.application.proxy),
      signal: this.#abortController.signal,
      deadLetterRetentionMs: createRetentionPolicy(config.application.historyMs).deadLetters.maxAgeMs,
      getSeverity: (alert) => getConfig().getSeverity(alert),
      redact: (text) => getConfig().redact(text),
      get resolvedTtlMs() {
        return getConfig().application.resolvedTtlMs;
      },
    };
    // Every attempt in flight can add an abort listener.
    setMaxListeners(0, this.#abortController.signal);
    this.#ownedDispatcher = dispatcher ? undefined : this.context.dispatcher;
    this.#partitions = new PartitionManager(this.context);
    const enqueue: EnqueueNotification = (notification) => this.enqueue(notification);
    this.#consumers = new ConsumerManager({ log, metrics: this.metrics, enqueue });
    this.router = createRouter(config);
    this.enqueue = createEnqueuer(config, this.router, this.context);
  }

  /** The number of groups that are waiting or in flight in this process. */
  get waitingGroupCount(): number {
    return this.#partitions.groupCount;
  }

  /** Waits until the store is ready, and starts to send the stored deliveries. */
  async start(signal?: AbortSignal): Promise<void> {
    await this.store.waitUntilReady(signal);
    if (this.phase !== "starting") return;
    this.#configurePartitions();
    this.phase = "ready";
    void this.#consumers.replaceConsumers(this.config.sources.values());
  }

  /** Applies immediately, also to waiting deliveries. The store and the proxy do not change. */
  applyConfig(config: Config): void {
    this.config = config;
    this.router = createRouter(config);
    this.enqueue = createEnqueuer(config, this.router, this.context);
    if (this.phase !== "ready") return;
    this.#configurePartitions();
    void this.#consumers.replaceConsumers(config.sources.values());
  }

  /** Rejects new requests, delivers for up to `shutdown_timeout`, and leaves the remainder in the store. */
  stop(): Promise<void> {
    this.#stopPromise ??= this.#stop();
    return this.#stopPromise;
  }

  async #stop(): Promise<void> {
    const wasReady = this.phase === "ready";
    this.phase = "draining";
    if (wasReady) this.log.info({ waiting: this.waitingGroupCount }, "shutting down");
    // Requests that were accepted in this event-loop iteration are stored in the next one.
    await setImmediate();
    const consumersStopped = this.#consumers.replaceConsumers([]);
    await this.#partitions.stop(this.config.application.shutdownTimeoutMs, !this.store.isShared);
    await consumersStopped;
    // Closing the store revokes the partitions, so the count must be read first.
    const waiting = this.waitingGroupCount;
    this.#abortController.abort();
    await Promise.all([this.#ownedDispatcher?.destroy(), this.store.close()]);
    if (waiting > 0) this.log.warn({ waiting }, `stopped; ${waiting} groups stay stored, to be sent later`);
    else if (wasReady) this.log.info({ waiting }, "stopped");
  }

  #configurePartitions(): void {
    this.#partitions.configure(this.config.destinations);
    // The store logs its own errors.
    enableStateTrackingForOrphans(this).catch(() => {});
  }
}
