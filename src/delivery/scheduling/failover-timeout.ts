const INITIAL_TIMEOUT_MS = 10_000;

/**
 * Decides when a partition whose service is unreachable moves to another replica, since the cause may be this
 * replica's network. The timeout doubles after each transfer, so that an outage of the service causes few.
 */
export class FailoverTimeout {
  #timeoutMs = INITIAL_TIMEOUT_MS;
  #failingSince: number | undefined;
  #newestTransferredId = 0;

  /** If none of the transferred deliveries is still waiting, the previous outage has ended. */
  recordLeaseAcquired(oldestWaitingId = Infinity): void {
    this.#failingSince = undefined;
    if (oldestWaitingId > this.#newestTransferredId) this.reset();
  }

  reset(): void {
    this.#timeoutMs = INITIAL_TIMEOUT_MS;
    this.#failingSince = undefined;
  }

  /** Returns whether the timeout has expired, which takes at least two failures. `startedAt` is monotonic. */
  recordFailure(startedAt: number): boolean {
    if (this.#failingSince !== undefined) return performance.now() - this.#failingSince >= this.#timeoutMs;
    this.#failingSince = startedAt;
    return false;
  }

  recordTransfer(newestId: number): void {
    this.#newestTransferredId = newestId;
    this.#timeoutMs *= 2;
  }
}
