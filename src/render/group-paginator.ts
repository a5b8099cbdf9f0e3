import { advancePosition, type MarkupPosition, START_POSITION, takeChunk } from "../markup/split-markup.ts";
import { type Alert, computeShortHash, type Notification, replaceAlerts } from "../model/notification.ts";
import { formatDeliveryNote } from "./built-in/text-format.ts";
import type { SerializedMessage } from "./format.ts";
import type { GroupOptions, RenderedMessage, RenderInput } from "./renderer.ts";
import { findLargestFittingCount } from "./size-search.ts";
import type { RenderedContent, RenderStrategy } from "./strategies.ts";

// The size search starts at this count, so smaller groups are usually rendered once.
const INITIAL_ALERT_COUNT = 32;
// Up to this many alerts with the same long annotation share one copy of it.
const MAX_ALERTS_PER_CHUNKED_TEXT = 200;
// Shorter chunks would flood the chat.
const MIN_CHUNK_LENGTH = 200;
// A text that is this many times longer than a message is rejected without serializing it.
const MAX_TEXT_RATIO = 4;

/** The rendered text of alerts that need several messages. */
interface ChunkedText {
  readonly group: Notification;
  readonly content: RenderedContent;
  readonly textHash: string;
  position: MarkupPosition;
}

export function takeAlerts(group: Notification, count: number): Notification {
  return count >= group.alerts.length ? group : replaceAlerts(group, group.alerts.slice(0, count));
}

/** Splits a group into messages: between alerts if possible, and otherwise within one alert's text. */
export class GroupPaginator {
  readonly #strategy: RenderStrategy;
  readonly #messageBytes: number;
  /** Keyed by the first alert. Without this cache, every chunk would render the whole text again. */
  readonly #chunkedTexts = new WeakMap<Alert, ChunkedText>();

  constructor(strategy: RenderStrategy, messageBytes: number) {
    this.#strategy = strategy;
    this.#messageBytes = messageBytes;
  }

  ownsCursor({ chunkCursor }: GroupOptions): boolean {
    return chunkCursor?.textHash.startsWith(`${this.#strategy.name}:`) ?? false;
  }

  /** Returns undefined if this strategy cannot render the first alert. Throws if a template fails. */
  renderNext(input: RenderInput, options: GroupOptions): RenderedMessage | undefined {
    const { notification } = input;
    const { chunkCursor: cursor } = options;
    if (cursor && this.ownsCursor(options)) {
      const text = this.#getChunkedText(notification);
      if (text.textHash === cursor.textHash) return this.#renderChunk(text, cursor.offset, input, options);
      // A text that changes each time it is rendered would restart forever.
      if (!this.#strategy.isDeterministic) return undefined;
    }
    const maxCount = this.#strategy.isPerAlert ? 1 : notification.alerts.length;
    const initialCount = maxCount === 1 ? 1 : estimateInitialCount(notification.alerts, this.#messageBytes);
    const render = (count: number) => this.#renderAlerts(count, input, options);
    const best = findLargestFittingCount(maxCount, initialCount, render);
    if (best) return { body: best.result.body, alertCount: best.count };
    return this.#renderChunk(this.#getChunkedText(notification), 0, input, options);
  }

  #renderAlerts(count: number, input: RenderInput, { thread }: GroupOptions): SerializedMessage {
    const group = takeAlerts(input.notification, count);
    const { text, serialize } = this.#strategy.render(group);
    const sizeRatio = text.length / this.#messageBytes;
    if (sizeRatio > MAX_TEXT_RATIO) return { body: "", sizeRatio };
    const remainingAlertCount = input.notification.alerts.length - count;
    // Per-alert messages and `payload` messages are independent, so they have no continuation notes.
    const isSeries = !this.#strategy.isPerAlert && this.#strategy.name !== "payload";
    const note = formatDeliveryNote({
      waitedMs: input.waitedMs,
      isContinued: isSeries && input.isContinued,
      remainingAlertCount: isSeries ? remainingAlertCount : 0,
      truncatedAlertCount: remainingAlertCount === 0 ? group.truncatedAlerts : 0,
    });
    return serialize(text, { thread, mentions: input.mentions, notifications: [group] }, note);
  }

  #getChunkedText(notification: Notification): ChunkedText {
    const { alerts } = notification;
    const cached = this.#chunkedTexts.get(alerts[0] as Alert);
    if (cached?.group.alerts.every((alert, index) => alert === alerts[index])) return cached;

    const group = takeAlerts(notification, this.#strategy.isPerAlert ? 1 : countAlertsWithSameText(alerts));
    const content = this.#strategy.render(group);
    const textHash = `${this.#strategy.name}:${computeShortHash(content.text)}`;
    const chunkedText = { group, content, textHash, position: START_POSITION };
    this.#chunkedTexts.set(alerts[0] as Alert, chunkedText);
    return chunkedText;
  }

  #renderChunk(chunkedText: ChunkedText, offset: number, input: RenderInput, { thread }: GroupOptions) {
    const { group, content, textHash, position } = chunkedText;
    const { text, serialize } = content;
    const { splitRules } = this.#strategy;
    const start = position.offset <= offset ? position : START_POSITION;
    const from = advancePosition(text, start, offset, splitRules);
    chunkedText.position = from;
    const remainingLength = text.length - offset;
    const message = { thread, mentions: input.mentions, notifications: [group] };
    const best = findLargestFittingCount(remainingLength, this.#messageBytes, (length) => {
      const { chunk, to } = takeChunk(text, from, length, splitRules);
      const isTruncated = to.offset < text.length;
      const note = formatDeliveryNote({
        waitedMs: input.waitedMs,
        isContinued: input.isContinued || offset > 0,
        isTruncated,
        remainingAlertCount: input.notification.alerts.length - group.alerts.length,
        truncatedAlertCount: isTruncated ? 0 : group.truncatedAlerts,
      });
      return { ...serialize(chunk, message, note), endOffset: to.offset };
    });
    if (best === undefined || best.count < Math.min(remainingLength, MIN_CHUNK_LENGTH)) return undefined;
    const { body, endOffset } = best.result;
    if (endOffset < text.length) return { body, alertCount: 0, chunkCursor: { offset: endOffset, textHash } };
    return { body, alertCount: group.alerts.length };
  }
}

/** Returns `INITIAL_ALERT_COUNT`, or less if the annotations of that many alerts are far too long for a message. */
function estimateInitialCount(alerts: readonly Alert[], messageBytes: number): number {
  let totalLength = 0;
  const overflowIndex = alerts.slice(0, INITIAL_ALERT_COUNT).findIndex(({ annotations }) => {
    for (const value of Object.values(annotations)) totalLength += value.length;
    return totalLength > messageBytes * MAX_TEXT_RATIO;
  });
  return overflowIndex === -1 ? INITIAL_ALERT_COUNT : overflowIndex + 1;
}

/** Counts the leading alerts that have the same value for the first alert's longest annotation. */
function countAlertsWithSameText(alerts: readonly Alert[]): number {
  const [longest] = Object.entries(alerts[0]?.annotations ?? {}).sort((a, b) => b[1].length - a[1].length);
  if (longest === undefined || longest[1].length < MIN_CHUNK_LENGTH) return 1;
  const candidates = alerts.slice(0, MAX_ALERTS_PER_CHUNKED_TEXT);
  const mismatchIndex = candidates.findIndex((alert) => alert.annotations[longest[0]] !== longest[1]);
  return mismatchIndex === -1 ? candidates.length : mismatchIndex;
}
