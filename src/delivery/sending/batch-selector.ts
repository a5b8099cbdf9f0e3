import type { SeverityResolver } from "../../model/severity.ts";
import { MAX_BATCH_BYTES } from "../queue/destination-queue.ts";
import type { GroupPriorityQueue, QueuedGroup } from "../queue/priority-queue.ts";
import { fitsInOneMessage } from "../settings.ts";
import { type BatchItem, countAlerts } from "./batch-item.ts";
import { MessageBuilder, type OutboundMessage } from "./message-builder.ts";
import type { DestinationHealth } from "./retry-policy.ts";
import type { ThreadResolver } from "./thread-resolver.ts";

/** No digest line is shorter, which bounds the number of alerts that are loaded for one message. */
const MIN_BYTES_PER_ALERT = 24;
const MAX_ALERTS_PER_DIGEST = 5000;
/** Limits how much of a large backlog is loaded for a destination that is not known to be healthy. */
const MAX_PROBE_ALERTS = 100;
/** Digests have full entries if the backlog of the whole partition fits in this many messages. */
const MAX_FULL_DIGEST_MESSAGES = 3;

/** The parameters of one send that depend on the whole partition. */
export interface SendSlot {
  readonly isOldestFirst: boolean;
  /** Time needed to send the partition's backlog without digests. */
  readonly estimatedDrainMs: number;
  /** Number of destinations that share `MAX_FULL_DIGEST_MESSAGES`. */
  readonly busyWorkerCount: number;
}

export interface SelectedGroup {
  readonly group: QueuedGroup;
  readonly maxAlertCount: number;
}

/** Decides the content of a destination's next message. It does no I/O, so previews can use it too. */
export class BatchSelector {
  readonly #backlog: GroupPriorityQueue;
  readonly #builder: MessageBuilder;
  #isDigestMode = false;

  constructor(backlog: GroupPriorityQueue, getSeverity: SeverityResolver) {
    this.#backlog = backlog;
    this.#builder = new MessageBuilder(getSeverity);
  }

  /** Call when the backlog is drained, so that each group gets its own card again. */
  reset(): void {
    this.#isDigestMode = false;
    this.#builder.reset();
  }

  selectGroups({ isOldestFirst, estimatedDrainMs }: SendSlot, health: DestinationHealth): SelectedGroup[] {
    const backlog = this.#backlog;
    const { settings } = backlog;
    this.#isDigestMode = settings.digest && (this.#isDigestMode || estimatedDrainMs > settings.digestAfterMs);
    const first = health.shouldProbe ? backlog.findLeastFailed() : backlog.peekGroup(isOldestFirst);
    if (!first) return [];
    if (!this.#isDigestMode) {
      const { split, retryState, deliveries } = first;
      // Somewhat more alerts than the last message had, so that a large group is not scanned for each message.
      const windowSize = split ? 2 * split.lastBatchSize + 8 : Infinity;
      const isBisected = retryState && !fitsInOneMessage(deliveries[0], settings);
      const maxAlertCount = isBisected ? Math.min(windowSize, retryState.maxBatchSize) : windowSize;
      return [{ group: first, maxAlertCount }];
    }
    const { messageBytes } = settings.destination;
    let limit = Math.min(Math.ceil(messageBytes / MIN_BYTES_PER_ALERT), MAX_ALERTS_PER_DIGEST);
    if (!health.isHealthy && backlog.alertCount > limit) limit = Math.min(limit, MAX_PROBE_ALERTS);
    const selected: SelectedGroup[] = [];
    let totalAlertCount = 0;
    let totalBytes = 0;
    for (const group of health.shouldProbe ? [first] : backlog.peekGroups(limit, isOldestFirst)) {
      const { alertCount } = group.deliveries[0];
      limit = Math.min(limit, group.retryState?.maxBatchSize ?? limit);
      const capacity = limit - totalAlertCount;
      if (capacity <= 0 || totalBytes >= MAX_BATCH_BYTES) break;
      // A group that exceeds the capacity is split only if it needs several messages anyway.
      const isSplit = alertCount > capacity && !fitsInOneMessage(group.deliveries[0], settings);
      if (totalAlertCount > 0 && alertCount > capacity && !isSplit) break;
      selected.push({ group, maxAlertCount: isSplit ? capacity : alertCount });
      totalAlertCount += alertCount;
      totalBytes += group.bytes;
    }
    return selected;
  }

  /** `items` are those of the groups that `selectGroups` returned. The message contains a prefix of them. */
  buildMessage(items: readonly BatchItem[], threads: ThreadResolver, slot: SendSlot): OutboundMessage {
    const { settings, alertCount } = this.#backlog;
    const first = items[0] as BatchItem;
    if (!this.#isDigestMode || requiresOwnMessage(first))
      return this.#builder.buildCard(first, threads, settings);
    const shared = items.filter((item) => !requiresOwnMessage(item));
    const suppressedCount = shared.reduce((count, item) => count + item.suppressedAlerts.length, 0);
    const remainingCount = alertCount - countAlerts(shared) - suppressedCount;
    const maxFullCount = Math.floor(MAX_FULL_DIGEST_MESSAGES / Math.max(1, slot.busyWorkerCount));
    return this.#builder.buildDigest(shared, threads, settings, remainingCount, Math.max(1, maxFullCount));
  }
}

function requiresOwnMessage({ delivery: { record } }: BatchItem): boolean {
  return record.isPlain === true || record.piece !== undefined;
}
