import PQueue from "p-queue";
import { truncateText } from "../../common/truncate.ts";
import type { AttemptResult } from "../../destinations/destination.ts";
import type { DeliveryMetadata } from "../../store/store.ts";
import { CRITICAL_PRIORITY } from "../delivery.ts";
import type { DestinationQueue } from "../queue/destination-queue.ts";
import type { GroupPriorityQueue, QueuedGroup } from "../queue/priority-queue.ts";
import type { DestinationSettings } from "../settings.ts";
import { AttemptTransaction } from "./attempt-transaction.ts";
import { countAlerts } from "./batch-item.ts";
import { loadBatchItems } from "./batch-loader.ts";
import { BatchSelector, type SendSlot } from "./batch-selector.ts";
import type { OutboundMessage } from "./message-builder.ts";
import { clampRetryAfterMs, type RateLimiter } from "./rate-limiter.ts";
import {
  type AttemptEvent,
  decideRetry,
  INITIAL_RETRY_STATE,
  type ItemDecision,
  type RetryDecision,
  type RetryEvent,
} from "./retry-policy.ts";
import { ThreadResolver } from "./thread-resolver.ts";

const MAX_REASON_LENGTH = 400;
/** Weight of the latest attempt in the moving average of the latency. */
const LATENCY_SMOOTHING_FACTOR = 0.2;
/** Rewriting a large delivery for each small addition would take quadratic time, so those merge at send time. */
const MIN_GROWTH_FOR_MERGE = 1.25;

/** The part of the partition's scheduler that a worker calls. */
export interface WorkerScheduler {
  readonly rateLimiter: RateLimiter;
  /** If true, no attempt may start. */
  readonly isClosed: boolean;
  /** Call after any change that may allow a send. */
  scheduleNext(): void;
  /** A request was written to a connection. */
  onConnected(): void;
  /** An attempt failed before that, so its message is not the cause. `startedAt` is on the monotonic clock. */
  onConnectFailure(startedAt: number): void;
}

/** Sends the messages of one destination, one at a time, and commits the result of each attempt. */
export class Worker {
  readonly backlog: GroupPriorityQueue;
  /** Latencies of successful attempts. */
  averageLatencyMs = 0;
  lastLatencyMs = 0;
  /** When the last critical delivery was added, on the monotonic clock. */
  lastCriticalAt = -Infinity;
  readonly #queue: DestinationQueue;
  readonly #scheduler: WorkerScheduler;
  readonly #selector: BatchSelector;
  /** Serializes merges and attempts, so that a delivery does not change while it is being sent. */
  readonly #tasks = new PQueue({ concurrency: 1 });
  readonly #unmergedGroups = new Set<QueuedGroup>();
  #retryState = INITIAL_RETRY_STATE;
  #isSending = false;

  constructor(queue: DestinationQueue, scheduler: WorkerScheduler) {
    this.backlog = queue.backlog;
    this.#queue = queue;
    this.#scheduler = scheduler;
    this.#selector = new BatchSelector(queue.backlog, queue.context.getSeverity);
  }

  get isInOutage(): boolean {
    return this.#retryState.outage !== undefined;
  }

  add(delivery: DeliveryMetadata): void {
    const group = this.backlog.add(delivery);
    this.#runRetryPolicy({ type: "deliveryAdded", group });
    if (delivery.priority === CRITICAL_PRIORITY) this.lastCriticalAt = performance.now();
    if (group.bytes < MIN_GROWTH_FOR_MERGE * group.deliveries[0].bytes) return;
    if (this.#unmergedGroups.size === 0) void this.#runTask(() => this.#mergeAddedDeliveries());
    this.#unmergedGroups.add(group);
  }

  /** The new settings apply immediately, including to waiting deliveries. */
  configure(settings: DestinationSettings): void {
    this.backlog.configure(settings);
    this.#runRetryPolicy({ type: "settingsChanged" });
  }

  /** Returns when the worker can next send, on the monotonic clock. */
  getReadyTime(now: number): number {
    if (this.#isSending) return Infinity;
    return Math.max(this.#retryState.backoffUntil, this.backlog.promoteDelayedGroups(now));
  }

  /** Calls `releaseSlot` once the rate limiter has counted the request, or once no request is needed. */
  async sendNextMessage(slot: SendSlot, releaseSlot: (wasUsed: boolean) => void): Promise<void> {
    const queue = this.#queue;
    const canSend = (): boolean => !this.#scheduler.isClosed && queue.lease.isHeld;
    let isSlotReleased = false;
    this.#isSending = true;
    await this.#runTask(async () => {
      let selected = this.#selector.selectGroups(slot, this.#retryState);
      if (selected.some(({ group }) => group.deliveries.length > 1)) {
        await queue.mergeGroups(selected.map(({ group }) => group));
        selected = this.#selector.selectGroups(slot, this.#retryState);
      }
      if (selected.length === 0) return;
      const { items, hasDeadLetters } = await loadBatchItems(queue, selected);
      const suppressedItems = items.filter((item) => item.pendingAlerts.length === 0);
      if (suppressedItems.length > 0) {
        if (!canSend()) return;
        const transaction = new AttemptTransaction(queue, hasDeadLetters);
        for (const item of suppressedItems) transaction.applyDecision(item, { action: "complete" });
        return transaction.commit();
      }
      const threads = new ThreadResolver(queue.settings);
      await threads.loadThreads(items, queue.context.store);
      const message = this.#selector.buildMessage(items, threads, slot);
      if (!canSend()) return;
      const pendingResult = this.#sendRequest(message);
      isSlotReleased = true;
      releaseSlot(true);
      await this.#commitResult(message, await pendingResult, hasDeadLetters);
    });
    this.#isSending = false;
    if (!this.backlog.hasReadyGroup) this.#selector.reset();
    if (isSlotReleased) this.#scheduler.scheduleNext();
    else releaseSlot(false);
  }

  waitUntilIdle(): Promise<void> {
    return this.#tasks.onIdle();
  }

  async #runTask(task: () => Promise<void>): Promise<void> {
    try {
      await this.#tasks.add(task);
    } catch (error) {
      const { lease, context, settings, backlog } = this.#queue;
      if (!lease.isHeld) return;
      const reason = error instanceof Error ? error.message : String(error);
      context.log.error({ destination: settings.name, reason }, "could not prepare a message");
      // For example a store read error. It counts as a failure in memory only, so that other groups are tried.
      const group = this.#retryState.shouldProbe ? backlog.findLeastFailed() : backlog.peekGroup(false);
      if (!group) return;
      const items = [{ group, record: { via: [] } }];
      const decision = this.#recordAttempt({ kind: "retry", reason }, "card", 1, items);
      backlog.setRetryState(group, decision.items?.[0]?.retryState);
    }
  }

  async #mergeAddedDeliveries(): Promise<void> {
    // Yields, so that the deliveries of one transaction are merged together.
    await undefined;
    const groups = [...this.#unmergedGroups].filter(
      (group) => this.backlog.get(group.deliveries[0].group) === group,
    );
    this.#unmergedGroups.clear();
    await this.#queue.mergeGroups(groups);
  }

  /** The texts of the returned result are redacted. */
  async #sendRequest({ body, items }: OutboundMessage): Promise<AttemptResult> {
    const { settings, context, metrics } = this.#queue;
    const { rateLimiter } = this.#scheduler;
    const isRetry = items.some(
      ({ delivery }) => (delivery.record.attempts?.at(-1)?.outcome ?? "sent") !== "sent",
    );
    if (isRetry) context.metrics.retries.inc();
    const startedAt = performance.now();
    let requestId = rateLimiter.recordRequestStart();
    let isRequestSent = false;
    const result = await settings.destination.send({
      body,
      dispatcher: context.dispatcher,
      timeoutMs: settings.timeoutMs,
      signal: context.signal,
      onRequestSent: () => {
        requestId = rateLimiter.recordRequestSent();
        isRequestSent = true;
        this.#scheduler.onConnected();
      },
    });
    rateLimiter.recordResponse(requestId);
    if (!isRequestSent && result.kind === "retry") this.#scheduler.onConnectFailure(startedAt);
    metrics.attempts[result.kind].inc();
    const appliesToPartition = result.kind === "sent" || (result.kind === "retry" && result.isRateLimit);
    if (appliesToPartition && result.retryAfterMs) rateLimiter.pause(clampRetryAfterMs(result.retryAfterMs));
    if (result.kind !== "sent")
      return { ...result, reason: truncateText(context.redact(result.reason), MAX_REASON_LENGTH) };
    this.lastLatencyMs = performance.now() - startedAt;
    this.averageLatencyMs += LATENCY_SMOOTHING_FACTOR * (this.lastLatencyMs - this.averageLatencyMs);
    return result.partialFailure
      ? { ...result, partialFailure: context.redact(result.partialFailure) }
      : result;
  }

  async #commitResult(message: OutboundMessage, result: AttemptResult, hasDeadLetters: boolean) {
    const queue = this.#queue;
    // If a shutdown aborted the request, its failure says nothing about the message.
    if (!queue.lease.isHeld) return;
    const { form, items } = message;
    const reason = result.kind === "sent" ? result.partialFailure : result.reason;
    const attempt = { at: Date.now(), outcome: result.kind, form, reason };
    queue.context.lastAttempts.set(queue.settings.name, attempt);
    this.#reportResult(message, result);
    const attemptedItems = items.map(({ delivery: { metadata, record } }) => ({
      group: this.backlog.get(metadata.group) as QueuedGroup,
      record,
    }));
    const decision = this.#recordAttempt(result, form, countAlerts(items), attemptedItems);
    const transaction = new AttemptTransaction(queue, hasDeadLetters, message, attempt);
    for (const [index, item] of items.entries()) {
      if (result.kind === "sent" && reason !== undefined) transaction.copyToDeadLetters(item, reason);
      transaction.applyDecision(item, decision.items?.[index] as ItemDecision);
    }
    await transaction.commit(this.#scheduler.rateLimiter.saveState());
    if (result.kind === "sent") return;
    const { queueExpiry } = this.#runRetryPolicy({
      type: "failureCommitted",
      reason: result.reason,
      settings: queue.settings,
      monotonicNow: performance.now(),
      wallNow: Date.now(),
    });
    if (!queueExpiry) return;
    await queue.deadLetterGroups(queueExpiry.maxAcceptedAt, queueExpiry.reason);
    if (queueExpiry.maxAcceptedAt === Infinity) this.#runRetryPolicy({ type: "queueDeadLettered" });
  }

  #reportResult({ form, items, templateFailure }: OutboundMessage, result: AttemptResult): void {
    const { settings, metrics, context } = this.#queue;
    const { log } = context;
    const id = items[0]?.delivery.metadata.id;
    const fields = { destination: settings.name, id, form, groups: items.length };
    if (result.kind !== "sent") {
      const isRejected = result.kind === "rejected" && result.scope === "message";
      const text = isRejected ? "the message was rejected" : "the attempt failed";
      log.warn({ ...fields, reason: result.reason }, text);
      return;
    }
    if (this.isInOutage) log.info(fields, "the destination has recovered");
    else log.debug(fields, "sent");
    if (form === "digest") metrics.digests.inc();
    if (result.partialFailure !== undefined) metrics.partlyRefused.inc();
    if (templateFailure === undefined) return;
    metrics.templateFailures.inc();
    log.error({ ...fields, reason: templateFailure }, "a template failed, so a plain message was sent");
  }

  #recordAttempt(
    result: AttemptResult,
    form: AttemptEvent["form"],
    alertCount: number,
    items: AttemptEvent["items"],
  ) {
    const leastFailed = result.kind === "retry" ? this.backlog.findLeastFailed() : undefined;
    return this.#runRetryPolicy({
      type: "attempt",
      result,
      form,
      alertCount,
      items,
      hasUntriedGroup: leastFailed !== undefined && !leastFailed.retryState,
      settings: this.#queue.settings,
      monotonicNow: performance.now(),
      wallNow: Date.now(),
      getRandom: Math.random,
    });
  }

  #runRetryPolicy(event: RetryEvent): RetryDecision {
    const decision = decideRetry(this.#retryState, event);
    this.#retryState = decision.state;
    return decision;
  }
}
