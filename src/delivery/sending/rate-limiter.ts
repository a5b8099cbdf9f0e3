import type { TtlEntry } from "../../store/store.ts";

const MAX_MARGIN_MS = 200;
/** How long a request that is still connecting blocks the next, which could otherwise arrive just after it. */
const MAX_CONNECT_BLOCK_MS = 2000;
/** Keeps the messages of a burst in order at a service that posts them after it has responded. */
const BURST_INTERVAL_MS = 1000;
/** An incorrect `Retry-After` must not block a destination for days. */
const MAX_RETRY_AFTER_MS = 60 * 60 * 1000;

export interface RateLimit {
  readonly minIntervalMs: number;
  readonly burst: number;
}

/** Wall-clock times. Stored as JSON. */
type SavedState = [intervalStartAt: number, pausedUntil: number, bucketFullAt: number, savedAt: number];

/** Returns the interval between `messageCount` messages, if the bucket has `tokenCount` tokens. */
export function getIntervalMs({ minIntervalMs, burst }: RateLimit, messageCount: number, tokenCount = burst) {
  return burst > 1 && messageCount <= tokenCount ? Math.min(minIntervalMs, BURST_INTERVAL_MS) : minIntervalMs;
}

export function clampRetryAfterMs(retryAfterMs = 0): number {
  return Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);
}

/**
 * A token bucket that spaces the requests of one partition by their arrival at the service. A request has
 * arrived when its response is received, so the interval starts then. If the response is slow, the interval
 * starts a margin after the request was sent. All times are on the monotonic clock.
 */
export class RateLimiter {
  /** Key of the saved state in the TTL map. */
  readonly stateKey: string;
  #limit: RateLimit;
  #intervalStartAt = -Infinity;
  #pausedUntil = -Infinity;
  #bucketFullAt = -Infinity;
  #lastRequestId = 0;

  constructor(partitionKey: string, limit: RateLimit) {
    this.stateKey = `throttle:${partitionKey}`;
    this.#limit = limit;
  }

  /** Spent tokens are forgotten if the new limit has no burst. */
  configure(limit: RateLimit): void {
    this.#limit = limit;
    if (limit.burst === 1) this.#bucketFullAt = -Infinity;
  }

  get nextAllowedAt(): number {
    const nextTokenAt = this.#bucketFullAt - (this.#limit.burst - 1) * this.#limit.minIntervalMs;
    return Math.max(this.#intervalStartAt + getIntervalMs(this.#limit, 1), nextTokenAt, this.#pausedUntil);
  }

  /** Returns the interval between messages if `messageCount` of them were sent starting now. */
  getIntervalMs(messageCount: number): number {
    const spentTokenCount =
      Math.max(0, this.#bucketFullAt - performance.now()) / (this.#limit.minIntervalMs || 1);
    return getIntervalMs(this.#limit, messageCount, this.#limit.burst - spentTokenCount);
  }

  /** Call before connecting. This method and `recordRequestSent` return the id for `recordResponse`. */
  recordRequestStart(): number {
    const { burst, minIntervalMs } = this.#limit;
    if (burst > 1) this.#bucketFullAt = Math.max(this.#bucketFullAt, performance.now()) + minIntervalMs;
    return this.#startInterval(Math.min(2 * getIntervalMs(this.#limit, 1), MAX_CONNECT_BLOCK_MS));
  }

  recordRequestSent(): number {
    return this.#startInterval(Math.min(getIntervalMs(this.#limit, 1) / 5, MAX_MARGIN_MS));
  }

  recordResponse(requestId: number): void {
    if (requestId !== this.#lastRequestId) return;
    this.#intervalStartAt = Math.min(this.#intervalStartAt, performance.now());
  }

  pause(durationMs: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + durationMs);
  }

  /** Returns the state for the next holder of the lease, or undefined if it would not restrict a request. */
  saveState(): TtlEntry | undefined {
    const now = performance.now();
    const restrictedUntil = Math.max(this.nextAllowedAt, this.#bucketFullAt);
    if (restrictedUntil <= now) return undefined;
    const toWallTime = (time: number): number => Math.ceil(Math.max(0, Date.now() + time - now));
    const state = [this.#intervalStartAt, this.#pausedUntil, this.#bucketFullAt, now].map(toWallTime);
    return { key: this.stateKey, value: JSON.stringify(state), expiresAt: toWallTime(restrictedUntil) };
  }

  restoreState(savedState: string | undefined, hasWaitingDeliveries: boolean): void {
    const now = performance.now();
    if (savedState !== undefined) {
      const [intervalStartAt, pausedUntil, bucketFullAt, savedAt] = JSON.parse(savedState) as SavedState;
      // A wall clock that is behind `savedAt` must not lengthen a delay.
      const wallNow = Math.max(Date.now(), savedAt);
      const { burst, minIntervalMs } = this.#limit;
      if (burst > 1) this.#bucketFullAt = now + Math.min(bucketFullAt - wallNow, burst * minIntervalMs);
      // A wall clock that is ahead of the previous holder's must not shorten the interval.
      this.#intervalStartAt = now + Math.max(0, Math.min(intervalStartAt - wallNow, MAX_MARGIN_MS));
      this.pause(pausedUntil - wallNow);
    } else if (hasWaitingDeliveries) {
      // The previous holder may have crashed with a request in flight.
      this.#intervalStartAt = now;
    }
  }

  #startInterval(marginMs: number): number {
    this.#intervalStartAt = performance.now() + marginMs;
    return ++this.#lastRequestId;
  }
}
