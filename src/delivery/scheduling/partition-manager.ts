import type { LeaseClaim } from "../../store/store.ts";
import type { DeliveryContext } from "../context.ts";
import type { DestinationSettings } from "../settings.ts";
import { FailoverTimeout } from "./failover-timeout.ts";
import { deadLetterOrphanedQueue } from "./orphaned-queue.ts";
import { PartitionScheduler } from "./partition-scheduler.ts";

const DRAIN_POLL_INTERVAL_MS = 10;
/** The end of a shutdown is reserved for requests in flight, because an aborted request is sent again. */
const IN_FLIGHT_GRACE_MS = 2000;
const ORPHAN_CHECK_INTERVAL_MS = 1000;

/** This process's claim on a partition: the destinations that share one rate limit and one lease. */
interface Partition {
  readonly key: string;
  members: readonly DestinationSettings[];
  claim?: LeaseClaim;
  /** Set while this process holds the lease. */
  scheduler?: PartitionScheduler;
  /** Resolves once the lease is requested, which waits for the partitions that this one replaces. */
  claimed?: Promise<void>;
  released?: Promise<void>;
}

/** Claims the partitions of the configured destinations, and runs a scheduler for each lease that it holds. */
export class PartitionManager {
  readonly #context: DeliveryContext;
  readonly #partitions = new Map<string, Partition>();
  readonly #releasing = new Set<Partition>();
  /** Keyed by destination name. */
  readonly #orphanTasks = new Map<string, Promise<void>>();
  readonly #orphanTimer = setInterval(() => this.#deadLetterOrphans(), ORPHAN_CHECK_INTERVAL_MS).unref();
  #destinations: ReadonlyMap<string, DestinationSettings> = new Map();

  constructor(context: DeliveryContext) {
    this.#context = context;
  }

  /** Number of groups that are waiting or being sent in this process. */
  get groupCount(): number {
    return this.#partitions
      .values()
      .reduce((count, { scheduler }) => count + (scheduler?.groupCount ?? 0), 0);
  }

  /** A partition with unchanged members keeps running. The others stop after the request in flight. */
  configure(destinations: ReadonlyMap<string, DestinationSettings>): void {
    this.#destinations = destinations;
    this.#context.store.registerDestinations([...destinations.keys()]);
    const membersByKey = Map.groupBy(destinations.values(), ({ name, destination }) =>
      getPartitionKey(name, destination.rateLimitKey),
    );
    for (const partition of this.#partitions.values()) {
      const members = membersByKey.get(partition.key);
      if (members && getSortedNames(members).join("\n") === getSortedNames(partition.members).join("\n")) {
        partition.members = members;
        partition.scheduler?.configure(members);
        membersByKey.delete(partition.key);
      } else {
        this.#partitions.delete(partition.key);
        this.#releasePartition(partition);
      }
    }
    for (const [key, members] of membersByKey) this.#partitions.set(key, this.#claimPartition(key, members));
  }

  /** With `shouldDrain`, sends until the queues are empty. Stops within `timeoutMs` in any case. */
  async stop(timeoutMs: number, shouldDrain: boolean): Promise<void> {
    clearInterval(this.#orphanTimer);
    const deadline = performance.now() + timeoutMs;
    const minGraceMs = Math.min(timeoutMs / 4, IN_FLIGHT_GRACE_MS);
    while (shouldDrain && performance.now() < deadline - minGraceMs) {
      const schedulers = [...this.#partitions.values()].flatMap(({ scheduler }) => scheduler ?? []);
      for (const scheduler of schedulers) {
        if (performance.now() + 1.5 * scheduler.maxLatencyMs >= deadline) void scheduler.close();
      }
      const isIdle = schedulers.every(({ isClosed, groupCount }) => isClosed || groupCount === 0);
      if (isIdle && this.#releasing.size === 0) break;
      await new Promise((resolve) => setTimeout(resolve, DRAIN_POLL_INTERVAL_MS));
    }
    for (const partition of this.#partitions.values()) this.#releasePartition(partition);
    const timeout = Promise.withResolvers<void>();
    const timer = setTimeout(timeout.resolve, Math.max(0, deadline - performance.now()));
    await Promise.race([Promise.all([...this.#releasing].map(({ released }) => released)), timeout.promise]);
    clearTimeout(timer);
    await Promise.all([...this.#releasing].map(({ claim }) => claim?.release()));
  }

  #claimPartition(key: string, members: readonly DestinationSettings[]): Partition {
    const context = this.#context;
    const names = getSortedNames(members);
    // Creates the series, so that they are exported with the value 0.
    for (const name of names) context.metrics.getDestinationMetrics(name);
    const predecessors = [...this.#releasing]
      .filter((other) => other.key === key || other.members.some(({ name }) => names.includes(name)))
      .map(({ released }) => released)
      .concat(names.flatMap((name) => this.#orphanTasks.get(name) ?? []));
    const partition: Partition = { key, members };
    const failover = new FailoverTimeout();
    const requestLease = (): void => {
      if (partition.released) return;
      partition.claim = context.store.requestLease(key, names, {
        onAcquired: (lease, waiting) => {
          const { released, members } = partition;
          if (released) return;
          partition.scheduler = new PartitionScheduler(key, members, context, lease, waiting, failover);
        },
        onDeliveryAdded: (delivery) => partition.scheduler?.add(delivery),
        onRevoked: async () => partition.scheduler?.close(),
        onLost: () => {
          void partition.scheduler?.close();
          partition.scheduler = undefined;
        },
      });
    };
    if (predecessors.length === 0) requestLease();
    else partition.claimed = Promise.all(predecessors).then(requestLease);
    return partition;
  }

  #releasePartition(partition: Partition): void {
    this.#releasing.add(partition);
    partition.released = Promise.all([partition.claimed, partition.scheduler?.close()])
      .then(() => partition.claim?.release())
      .finally(() => this.#releasing.delete(partition));
  }

  async #deadLetterOrphans(): Promise<void> {
    for (const name of await this.#context.store.listOrphanedDestinations().catch(() => [])) {
      if (this.#destinations.has(name) || this.#orphanTasks.has(name)) continue;
      const task = deadLetterOrphanedQueue(getPartitionKey(name), name, this.#context).finally(() =>
        this.#orphanTasks.delete(name),
      );
      this.#orphanTasks.set(name, task);
    }
  }
}

function getSortedNames(members: readonly DestinationSettings[]): string[] {
  return members.map(({ name }) => name).sort();
}

/** The result is stored, in the keys of leases and rate limiters. */
function getPartitionKey(destination: string, rateLimitKey?: string): string {
  return rateLimitKey === undefined ? `destination:${destination}` : `quota:${rateLimitKey}`;
}
