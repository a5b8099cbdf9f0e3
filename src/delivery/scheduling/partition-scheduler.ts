import type { Logger } from "../../common/logger.ts";
import type { DeliveryMetadata, Lease } from "../../store/store.ts";
import type { DeliveryContext } from "../context.ts";
import { CRITICAL_PRIORITY } from "../delivery.ts";
import { DestinationQueue } from "../queue/destination-queue.ts";
import type { QueuedGroup } from "../queue/priority-queue.ts";
import { type RateLimit, RateLimiter } from "../sending/rate-limiter.ts";
import { Worker, type WorkerScheduler } from "../sending/worker.ts";
import type { DestinationSettings } from "../settings.ts";
import type { FailoverTimeout } from "./failover-timeout.ts";

/** To prevent starvation, every 5th message is from the oldest group; every 10th if a critical one is recent. */
const OLDEST_FIRST_PERIOD = 5;
const RECENT_CRITICAL_MS = 5000;
const LEASE_POLL_INTERVAL_MS = 50;

/** Runs the workers of one partition. Whenever the rate limiter allows a request, it dispatches one worker. */
export class PartitionScheduler implements WorkerScheduler {
  readonly rateLimiter: RateLimiter;
  isClosed = false;
  readonly #workers = new Map<string, Worker>();
  readonly #lease: Lease;
  readonly #failoverTimeout: FailoverTimeout;
  readonly #log: Logger;
  /** True until the rate limiter's state is restored, and while a worker prepares a request. */
  #isSlotReserved = true;
  #isScheduleQueued = false;
  #messagesSinceOldest = 0;
  #newestId = 0;
  #timer: NodeJS.Timeout | undefined;
  #timerDueAt = Infinity;

  constructor(
    key: string,
    destinations: readonly DestinationSettings[],
    context: DeliveryContext,
    lease: Lease,
    waiting: readonly DeliveryMetadata[],
    failoverTimeout: FailoverTimeout,
  ) {
    this.#lease = lease;
    this.#failoverTimeout = failoverTimeout;
    this.#log = context.log;
    failoverTimeout.recordLeaseAcquired(waiting[0]?.id);
    this.rateLimiter = new RateLimiter(key, getStrictestRateLimit(destinations));
    for (const settings of destinations) {
      this.#workers.set(settings.name, new Worker(new DestinationQueue(settings, context, lease), this));
    }
    for (const delivery of waiting) this.add(delivery);
    void context.store
      .getTtlValues([this.rateLimiter.stateKey])
      .catch(() => [])
      .then(([savedState]) => {
        this.rateLimiter.restoreState(savedState, waiting.length > 0);
        this.#isSlotReserved = false;
        this.scheduleNext();
      });
  }

  /** Number of groups that are waiting or being sent. */
  get groupCount(): number {
    let count = 0;
    for (const worker of this.#workers.values()) count += worker.backlog.size;
    return count;
  }

  /** The highest latency among the last successful attempt of each destination. */
  get maxLatencyMs(): number {
    return Math.max(...this.#workers.values().map((worker) => worker.lastLatencyMs));
  }

  add(delivery: DeliveryMetadata): void {
    this.#newestId = Math.max(this.#newestId, delivery.id);
    this.#workers.get(delivery.destination)?.add(delivery);
    if (this.#isScheduleQueued) return;
    // Waits for the other deliveries of the same transaction, so that the most urgent one is sent first.
    this.#isScheduleQueued = true;
    void Promise.resolve().then(() => {
      this.#isScheduleQueued = false;
      this.scheduleNext();
    });
  }

  /** `destinations` must have the same names as before. */
  configure(destinations: readonly DestinationSettings[]): void {
    this.rateLimiter.configure(getStrictestRateLimit(destinations));
    for (const settings of destinations) this.#workers.get(settings.name)?.configure(settings);
    this.scheduleNext();
  }

  /** Starts no more attempts, and resolves once the results of those in flight are committed. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.#timer);
    await Promise.all(this.#workers.values().map((worker) => worker.waitUntilIdle()));
  }

  scheduleNext(): void {
    if (this.isClosed || this.#isSlotReserved) return;
    const now = performance.now();
    if (!this.#lease.isHeld) {
      // The store will either renew the lease or report it as lost.
      this.#scheduleAt(now + LEASE_POLL_INTERVAL_MS, now);
      return;
    }
    const readyWorkers: Worker[] = [];
    let firstReadyAt = Infinity;
    for (const worker of this.#workers.values()) {
      const readyAt = worker.getReadyTime(now);
      if (readyAt <= now) readyWorkers.push(worker);
      firstReadyAt = Math.min(firstReadyAt, readyAt);
    }
    const sendAt = Math.max(firstReadyAt, this.rateLimiter.nextAllowedAt);
    if (sendAt <= now) this.#dispatchWorker(readyWorkers);
    else this.#scheduleAt(sendAt, now);
  }

  onConnected(): void {
    this.#failoverTimeout.reset();
    this.scheduleNext();
  }

  onConnectFailure(startedAt: number): void {
    if (!this.#failoverTimeout.recordFailure(startedAt) || this.isClosed || !this.#lease.transferLease())
      return;
    this.#failoverTimeout.recordTransfer(this.#newestId);
    const destination = [...this.#workers.keys()].join(", ");
    this.#log.warn(
      { destination },
      "cannot connect to the destination; transferring its lease to another replica",
    );
  }

  /** Does nothing if the timer is already due by `dueAt`. */
  #scheduleAt(dueAt: number, now: number): void {
    if (dueAt >= this.#timerDueAt) return;
    clearTimeout(this.#timer);
    this.#timerDueAt = dueAt;
    const onTimeout = (): void => {
      this.#timerDueAt = Infinity;
      this.scheduleNext();
    };
    this.#timer = setTimeout(onTimeout, Math.ceil(dueAt - now));
  }

  #dispatchWorker(readyWorkers: readonly Worker[]): void {
    const isOldestFirst =
      this.#messagesSinceOldest >= OLDEST_FIRST_PERIOD - 1 &&
      (this.#messagesSinceOldest >= 2 * OLDEST_FIRST_PERIOD - 1 || !readyWorkers.some(hasRecentCritical));
    const worker = readyWorkers.reduce((best, other) =>
      hasPrecedence(other, best, isOldestFirst) ? other : best,
    );
    let estimatedDrainMs = 0;
    let busyWorkerCount = 0;
    for (const other of this.#workers.values()) {
      const { messageCount } = other.backlog;
      // A destination in an outage uses few slots, so it does not delay the others.
      if (messageCount === 0 || (other.isInOutage && other !== worker)) continue;
      const latencyMs = other === worker ? other.averageLatencyMs : 0;
      estimatedDrainMs += messageCount * Math.max(this.rateLimiter.getIntervalMs(messageCount), latencyMs);
      busyWorkerCount++;
    }
    this.#isSlotReserved = true;
    void worker.sendNextMessage({ isOldestFirst, estimatedDrainMs, busyWorkerCount }, (wasUsed) => {
      const wasOldest = isOldestFirst || this.groupCount <= 1;
      if (wasUsed) this.#messagesSinceOldest = wasOldest ? 0 : this.#messagesSinceOldest + 1;
      this.#isSlotReserved = false;
      this.scheduleNext();
    });
  }
}

function getStrictestRateLimit(destinations: readonly DestinationSettings[]): RateLimit {
  return {
    minIntervalMs: Math.max(...destinations.map(({ minIntervalMs }) => minIntervalMs)),
    burst: Math.min(...destinations.map(({ burst }) => burst)),
  };
}

function hasRecentCritical({ backlog, lastCriticalAt }: Worker): boolean {
  const isRecent = performance.now() - lastCriticalAt < RECENT_CRITICAL_MS;
  return isRecent && backlog.peekGroup(false)?.priority === CRITICAL_PRIORITY;
}

function hasPrecedence(worker: Worker, otherWorker: Worker, isOldestFirst: boolean): boolean {
  const group = worker.backlog.peekGroup(isOldestFirst) as QueuedGroup;
  const other = otherWorker.backlog.peekGroup(isOldestFirst) as QueuedGroup;
  if (!isOldestFirst && group.priority !== other.priority) return group.priority < other.priority;
  return group.deliveries[0].id < other.deliveries[0].id;
}
