import type { SeverityResolver } from "../../model/severity.ts";
import { type AttemptRecord, CRITICAL_PRIORITY, getHighestPriority } from "../delivery.ts";
import { type DestinationSettings, fitsInOneMessage, isOneMessagePerAlert } from "../settings.ts";
import { type BatchItem, countAlerts, createBatchItem, splitBatch } from "./batch-item.ts";
import type { ThreadResolver } from "./thread-resolver.ts";

/** The body of one request, and the alerts that it contains. */
export interface OutboundMessage {
  readonly body: string;
  readonly form: AttemptRecord["form"];
  readonly items: readonly BatchItem[];
  readonly threads: ThreadResolver;
  readonly thread: string | undefined;
  readonly templateFailure: string | undefined;
}

/** Renders a batch as a card or as a digest. */
export class MessageBuilder {
  readonly #getSeverity: SeverityResolver;
  #isCompactMode = false;

  constructor(getSeverity: SeverityResolver) {
    this.#getSeverity = getSeverity;
  }

  /** Call when the backlog is drained, so that the next digest can have full entries again. */
  reset(): void {
    this.#isCompactMode = false;
  }

  /** Builds a message for one group. */
  buildCard(candidate: BatchItem, threads: ThreadResolver, settings: DestinationSettings): OutboundMessage {
    const { delivery, pendingAlerts, suppressedAlerts } = candidate;
    const item = isOneMessagePerAlert(settings)
      ? createBatchItem(delivery, pendingAlerts.slice(0, 1), suppressedAlerts, settings, this.#getSeverity)
      : candidate;
    const { piece, isPlain = false } = delivery.record;
    const thread = threads.getThreadKey([item]);
    const rendered = settings.renderer.renderGroup(item.renderInput, { thread, isPlain, chunkCursor: piece });
    const { body, alertCount, chunkCursor, failure } = rendered;
    const { head } = splitBatch([item], Math.max(1, alertCount));
    const items = chunkCursor ? [{ ...(head[0] as BatchItem), chunkCursor }] : head;
    const form = isPlain || failure ? "plain" : "card";
    return { body, form, items, threads, thread, templateFailure: failure?.message };
  }

  /**
   * Builds a message for the longest prefix of `items` that fits.
   * @param remainingAlertCount Number of waiting alerts that are not in `items`.
   * @param maxFullDigestCount Entries are full if all the alerts fit in this many messages.
   */
  buildDigest(
    items: readonly BatchItem[],
    threads: ThreadResolver,
    settings: DestinationSettings,
    remainingAlertCount: number,
    maxFullDigestCount: number,
  ): OutboundMessage {
    function renderDigest(
      full: readonly BatchItem[],
      compact: readonly BatchItem[],
    ): OutboundMessage | undefined {
      const ordered = [...full, ...compact];
      const getThreadKey = (itemCount: number) => threads.getThreadKey(ordered.slice(0, itemCount));
      const rendered = settings.renderer.renderDigest({
        full: full.map((item) => item.renderInput),
        compact: compact.map((item) => item.renderInput),
        remainingAlertCount,
        getThreadKey,
      });
      if (!rendered) return undefined;
      const { body, alertCount, failure } = rendered;
      const { head } = splitBatch(ordered, alertCount);
      const thread = getThreadKey(head.length);
      return { body, form: "digest", items: head, threads, thread, templateFailure: failure?.message };
    }
    /** Returns the first message, if all of `rest` fits in `maxCount` messages with full entries. */
    function renderFullDigest(rest: readonly BatchItem[], maxCount: number): OutboundMessage | undefined {
      const message = maxCount > 0 ? renderDigest(rest, []) : undefined;
      if (!message) return undefined;
      const { tail } = splitBatch(rest, countAlerts(message.items));
      return tail.length === 0 || renderFullDigest(tail, maxCount - 1) ? message : undefined;
    }

    const first = items[0] as BatchItem;
    const isSmall = first.pendingAlerts.length === 1 || fitsInOneMessage(first.delivery.metadata, settings);
    if (items.length === 1 && isSmall) return this.buildCard(first, threads, settings);
    if (remainingAlertCount === 0) {
      const message = renderFullDigest(items, this.#isCompactMode ? 1 : maxFullDigestCount);
      if (message) return message;
    }
    this.#isCompactMode = true;
    const { critical, other } = Object.groupBy(items, ({ renderInput: { notification } }) =>
      getHighestPriority(notification.alerts, this.#getSeverity) === CRITICAL_PRIORITY ? "critical" : "other",
    );
    if (critical && other) {
      const message = renderDigest(critical, other);
      if (message && countAlerts(message.items) >= countAlerts(critical)) return message;
    }
    return renderDigest([], items) ?? this.buildCard(first, threads, settings);
  }
}
