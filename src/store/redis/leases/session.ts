import type { DeliveryMetadata } from "../../stored-delivery.ts";

/** The fraction of the lease TTL that the owner does not use, to allow for clock drift. */
const CLOCK_DRIFT_RATIO = 0.05;

/** An uninterrupted series of a replica's heartbeats. Its leases end with it, and it cannot be resumed. */
export class Session {
  readonly id: string;
  /** The last entry that has been read from the session's event stream. */
  lastEventId = "0-0";
  /** The version of the claims in the last heartbeat reply. */
  claimsVersion = -1;
  /** By lease id: the callback for each delivery that is added under that lease. */
  readonly listeners = new Map<string, (delivery: DeliveryMetadata) => void>();
  readonly #onEnd: () => void;
  #startedAt: number | undefined;
  #expiresAt = Number.POSITIVE_INFINITY;
  #timer: NodeJS.Timeout | undefined;
  #isEnded = false;
  #leaseCount = 0;

  constructor(id: string, onEnd: () => void) {
    this.id = id;
    this.#onEnd = onEnd;
  }

  get isNew(): boolean {
    return this.#startedAt === undefined;
  }

  get ageMs(): number {
    return this.#startedAt === undefined ? 0 : performance.now() - this.#startedAt;
  }

  /** Reads the monotonic clock, so it is correct immediately after a process pause, before any timer has fired. */
  get isLive(): boolean {
    if (performance.now() >= this.#expiresAt) this.end();
    return !this.#isEnded;
  }

  createLeaseId(): string {
    return `${this.id}/${++this.#leaseCount}`;
  }

  /** Redis counts the TTL from when it received the heartbeat, so the session always expires here first. */
  renew(sentAt: number, ttlMs: number): void {
    this.#startedAt ??= sentAt;
    this.#expiresAt = sentAt + ttlMs * (1 - CLOCK_DRIFT_RATIO);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), this.#expiresAt - performance.now()).unref();
  }

  end(): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    clearTimeout(this.#timer);
    this.listeners.clear();
    // Deferred, so that reading `Lease.isHeld` never calls the listener's `onLost` reentrantly.
    queueMicrotask(this.#onEnd);
  }
}
