const MIN_JUMP_MS = 60 * 60 * 1000;

/** Detects jumps of the wall clock by comparing it with the monotonic clock. */
export class ClockJumpDetector {
  #offsetMs = Date.now() - performance.now();
  #jumpedAt = Number.NEGATIVE_INFINITY;

  hasJumpedWithin(durationMs: number): boolean {
    const now = performance.now();
    const offsetMs = Date.now() - now;
    if (Math.abs(offsetMs - this.#offsetMs) >= MIN_JUMP_MS) this.#jumpedAt = now;
    this.#offsetMs = offsetMs;
    return now - this.#jumpedAt < durationMs;
  }
}
