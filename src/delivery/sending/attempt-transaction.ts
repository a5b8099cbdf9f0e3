import { replaceAlerts } from "../../model/notification.ts";
import type { DeliveryUpdate, NewDelivery, TtlEntry } from "../../store/store.ts";
import { reportDeadLetters } from "../dead-letters/dead-letters.ts";
import {
  type AttemptRecord,
  createDelivery,
  createStateUpdate,
  type DeliveryRecord,
  sortAlertsByPriority,
} from "../delivery.ts";
import {
  appendStateEntries,
  createLastDeadLetterEntry,
  type PendingAlert,
  type StateEntryOptions,
} from "../notification-log.ts";
import type { DestinationQueue } from "../queue/destination-queue.ts";
import type { GroupRetryState, QueuedGroup } from "../queue/priority-queue.ts";
import { advanceDelivery, type BatchItem, getIndexesExcept, recordSentItem } from "./batch-item.ts";
import type { OutboundMessage } from "./message-builder.ts";
import type { ItemDecision } from "./retry-policy.ts";

const MAX_ATTEMPT_RECORDS = 20;

/** Collects the store writes of one attempt for a single commit, and updates the backlog after it. */
export class AttemptTransaction {
  readonly #queue: DestinationQueue;
  readonly #message: OutboundMessage | undefined;
  readonly #attempt: AttemptRecord | undefined;
  readonly #now = Date.now();
  readonly #stateOptions: StateEntryOptions;
  readonly #updates: DeliveryUpdate[] = [];
  readonly #inserts: NewDelivery[] = [];
  readonly #ttlEntries: TtlEntry[] = [];
  readonly #afterCommitCallbacks: (() => void)[] = [];
  readonly #deadLetterReasons: string[] = [];

  /** `message` and `attempt` are omitted if nothing was sent, because all the alerts are suppressed. */
  constructor(
    queue: DestinationQueue,
    hasDeadLetters: boolean,
    message?: OutboundMessage,
    attempt?: AttemptRecord,
  ) {
    this.#queue = queue;
    this.#message = message;
    this.#attempt = attempt;
    this.#stateOptions = {
      destination: queue.settings.name,
      now: this.#now,
      minPendingOrder: hasDeadLetters ? 0 : queue.backlog.getOldestId(),
      resolvedTtlMs: queue.context.resolvedTtlMs,
      deadLetterRetentionMs: queue.context.deadLetterRetentionMs,
    };
  }

  applyDecision(item: BatchItem, decision: ItemDecision): void {
    const record = this.#copyRecord(item);
    const isWholeDelivery = item.pendingAlerts.length === item.delivery.remainingIndexes.length;
    if (decision.action === "complete") {
      this.#markCompleted(item, record, decision.retryState);
    } else if (decision.action === "retry") {
      this.#queue.backlog.setRetryState(this.#getGroup(item), decision.retryState);
      Object.assign(record, decision.changes);
      this.#markForRetry(item, record, decision.isDeferred && !isWholeDelivery);
    } else if (decision.action === "deadLetterDelivery" || isWholeDelivery) {
      this.#moveToDeadLetters(item, record, decision.reason);
    } else {
      this.copyToDeadLetters(item, decision.reason);
      const refused = (record.refused ?? 0) + item.pendingAlerts.length;
      this.#advance(item, item.pendingAlerts, { ...record, refused, isPlain: undefined, piece: undefined });
    }
  }

  /** Stores the item's alerts as a new dead letter, and does not change its delivery. */
  copyToDeadLetters(item: BatchItem, reason: string): void {
    const { metadata, notification } = item.delivery;
    const alerts = item.pendingAlerts.map(({ alert, order }) => ({ ...alert, order }));
    const { via, routeName, attempts } = this.#copyRecord(item);
    const record = { via, routeName, attempts, reason };
    this.#inserts.push(createDelivery(metadata, "dead", replaceAlerts(notification, alerts), record));
    this.#deadLetterReasons.push(reason);
  }

  async commit(rateLimiterState?: TtlEntry): Promise<void> {
    const { settings, context } = this.#queue;
    const ttlEntries = this.#ttlEntries;
    const reasons = this.#deadLetterReasons;
    if (rateLimiterState) ttlEntries.push(rateLimiterState);
    if (reasons.length > 0) ttlEntries.push(createLastDeadLetterEntry(settings.name, this.#now, context));
    await this.#queue.commit({ updates: this.#updates, inserts: this.#inserts, ttlEntries });
    for (const callback of this.#afterCommitCallbacks) callback();
    reportDeadLetters(settings.name, reasons.length, reasons.at(-1) ?? "", context);
  }

  #markCompleted(item: BatchItem, record: DeliveryRecord, retryState: GroupRetryState | undefined): void {
    const { delivery, pendingAlerts, suppressedAlerts, chunkCursor } = item;
    const message = this.#message;
    if (suppressedAlerts.length > 0) {
      this.#afterCommitCallbacks.push(() => this.#queue.metrics.suppressions.inc(suppressedAlerts.length));
    }
    const completedAlerts = recordSentItem(record, item, message?.form);
    const isLast = this.#advance(item, completedAlerts, record, retryState);
    if (delivery.notification.event) return;
    if (!chunkCursor) appendStateEntries(this.#ttlEntries, pendingAlerts, "sent", this.#stateOptions);
    appendStateEntries(this.#ttlEntries, suppressedAlerts, "suppressed", this.#stateOptions);
    if (message?.thread)
      message.threads.appendEntries(this.#ttlEntries, item, message.thread, isLast, this.#now);
  }

  #markForRetry(item: BatchItem, record: DeliveryRecord, isDeferred = false): void {
    const { delivery, pendingAlerts } = item;
    const group = this.#getGroup(item);
    this.#updates.push(createStateUpdate(delivery.metadata, "waiting", record));
    this.#afterCommitCallbacks.push(() => {
      // An alert that is partly sent must stay first.
      const isReordered = isDeferred && record.piece === undefined;
      if (!isReordered && !group.split) return;
      const remainingIndexes = isReordered
        ? [...getIndexesExcept(delivery, pendingAlerts), ...pendingAlerts.map(({ index }) => index)]
        : delivery.remainingIndexes;
      const lastBatchSize = pendingAlerts.length;
      group.split = { delivery: { ...delivery, record, remainingIndexes }, lastBatchSize };
    });
  }

  #moveToDeadLetters(item: BatchItem, record: DeliveryRecord, reason: string): void {
    const { metadata } = item.delivery;
    this.#updates.push(createStateUpdate(metadata, "dead", { ...record, reason }));
    this.#deadLetterReasons.push(reason);
    this.#afterCommitCallbacks.push(() => {
      this.#queue.backlog.removeDelivery(this.#getGroup(item), metadata);
      this.#queue.context.metrics.deliveries.error.inc();
    });
  }

  /** Removes `completedAlerts` from the delivery. Returns whether they were its last alerts. */
  #advance(
    item: BatchItem,
    completedAlerts: readonly PendingAlert[],
    record: DeliveryRecord,
    retryState?: GroupRetryState,
  ): boolean {
    const { backlog, context, settings, metrics } = this.#queue;
    const { metadata } = item.delivery;
    const group = this.#getGroup(item);
    const remainder = advanceDelivery(item.delivery, completedAlerts, record, context.getSeverity);
    if (remainder) {
      this.#updates.push(createStateUpdate(metadata, "waiting", record, remainder.metadata));
      this.#afterCommitCallbacks.push(() => {
        // A failure may have deferred alerts, so the priority order is restored.
        const sorted = group.retryState
          ? sortAlertsByPriority(remainder, settings, context.getSeverity)
          : remainder;
        backlog.setRetryState(group, retryState);
        backlog.advanceGroup(group, item.delivery, sorted);
      });
      return false;
    }
    const isSent = record.attempts?.some(({ outcome }) => outcome === "sent");
    this.#updates.push(createStateUpdate(metadata, isSent ? "sent" : "suppressed", record));
    this.#afterCommitCallbacks.push(() => {
      backlog.removeDelivery(group, metadata);
      if (record.refused) context.metrics.deliveries.error.inc();
      else if (isSent) context.metrics.deliveries.ok.inc();
      if (isSent) metrics.latency.observe(Math.max(0, this.#now - metadata.acceptedAt) / 1000);
    });
    return true;
  }

  #getGroup({ delivery }: BatchItem): QueuedGroup {
    return this.#queue.backlog.get(delivery.metadata.group) as QueuedGroup;
  }

  /** Returns a copy of the delivery's record that includes this attempt. */
  #copyRecord({ delivery: { record } }: BatchItem): DeliveryRecord {
    // Not a spread: adding fields to a spread copy makes V8 build a new hidden class each time.
    const copy: DeliveryRecord = Object.assign({}, record);
    if (!this.#attempt) return copy;
    const attempts = record.attempts ?? [];
    const retained = attempts.length < MAX_ATTEMPT_RECORDS ? attempts : attempts.toSpliced(1, 1);
    copy.attempts = retained.concat(this.#attempt);
    return copy;
  }
}
