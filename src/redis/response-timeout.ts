/** Pending request bytes extend the timeout at this rate, to allow for a slow network and the sync to disk. */
const BYTES_PER_MS = 5000;

/** Calls `onTimeout` if the server sends no data for too long while a request is pending. */
export class ResponseTimeout {
  readonly #baseTimeoutMs: number;
  readonly #onTimeout: () => void;
  #pendingCount = 0;
  #pendingBytes = 0;
  #lastActivityAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(baseTimeoutMs: number, onTimeout: () => void) {
    this.#baseTimeoutMs = baseTimeoutMs;
    this.#onTimeout = onTimeout;
  }

  /** Returns the timeout that applies if a request of `bytes` is added to the pending requests. */
  getTimeoutMs(bytes = 0): number {
    return this.#baseTimeoutMs + Math.floor((this.#pendingBytes + bytes) / BYTES_PER_MS);
  }

  resetTimer(): void {
    this.#lastActivityAt = performance.now();
  }

  async waitForResponse<Reply>(response: Promise<Reply>, bytes = 0): Promise<Reply> {
    this.#pendingBytes += bytes;
    if (this.#pendingCount++ === 0) this.resetTimer();
    if (!this.#timer) this.#scheduleCheck(this.#baseTimeoutMs);
    try {
      return await response;
    } finally {
      this.#pendingCount--;
      this.#pendingBytes -= bytes;
    }
  }

  #scheduleCheck(delayMs: number): void {
    // After this process stalls, timers fire before I/O. `setImmediate` lets a buffered response be read first.
    this.#timer = setTimeout(() => setImmediate(() => this.#checkTimeout()), delayMs).unref();
  }

  #checkTimeout(): void {
    this.#timer = undefined;
    if (this.#pendingCount === 0) return;
    const remainingMs = this.#lastActivityAt + this.getTimeoutMs() - performance.now();
    if (remainingMs > 0) this.#scheduleCheck(Math.min(remainingMs, this.#baseTimeoutMs));
    else this.#onTimeout();
  }
}
