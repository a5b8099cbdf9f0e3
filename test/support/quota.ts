const TICK_INTERVAL_MS = 2;
// A request on a new connection is accepted in one event-loop iteration and read in the next.
const TOLERANCE_TICKS = 3;

/**
 * Allows one request in each interval for each key. If the mock's event loop is delayed, it sees a request
 * late, and the next request seems early. A periodic tick therefore gives a lower bound for the arrival time,
 * and only a request that is certainly early is rejected. On an idle machine, the tolerance is a few
 * milliseconds.
 */
export class Quota {
  readonly #intervalMs: number;
  readonly #lastRequestAtMs = new Map<string, number>();
  readonly #tickTimesMs = [performance.now()];
  readonly #tickTimer: NodeJS.Timeout | undefined;

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
    if (intervalMs === 0) return;
    this.#tickTimer = setInterval(() => {
      if (this.#tickTimesMs.push(performance.now()) > TOLERANCE_TICKS) this.#tickTimesMs.shift();
    }, TICK_INTERVAL_MS).unref();
  }

  /** Returns how many milliseconds early the request is, or 0 if it is within the quota. */
  recordRequest(key: string): number {
    const earlyMs = (this.#lastRequestAtMs.get(key) ?? -Infinity) + this.#intervalMs - performance.now();
    if (earlyMs > 0) return earlyMs;
    this.#lastRequestAtMs.set(key, this.#tickTimesMs[0] as number);
    return 0;
  }

  close(): void {
    clearInterval(this.#tickTimer);
  }
}
