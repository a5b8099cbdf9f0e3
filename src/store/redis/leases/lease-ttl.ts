import type { RedisTimeouts } from "../settings.ts";

/** A gap between renewals is a stall if it reaches this fraction of `leaseTtlMs`. */
const STALL_RATIO = 0.75;

/**
 * The lease TTL that this replica requests. It grows while stalls recur. With a fixed TTL, work that blocks
 * the event loop for longer, such as a huge group on little CPU, would lose the lease on every attempt.
 */
export class AdaptiveLeaseTtl {
  ttlMs: number;
  readonly #timeouts: RedisTimeouts;
  #renewedAt: number | undefined;
  #stalledAt = Number.NEGATIVE_INFINITY;

  constructor(timeouts: RedisTimeouts) {
    this.#timeouts = timeouts;
    this.ttlMs = timeouts.leaseTtlMs;
  }

  recordRenewal(now: number): void {
    const { leaseTtlMs, maxLeaseTtlMs, stallResetMs } = this.#timeouts;
    const previousAt = this.#renewedAt ?? now;
    const gapMs = now - previousAt;
    const isStall = gapMs >= STALL_RATIO * leaseTtlMs;
    if (previousAt - this.#stalledAt > stallResetMs) this.ttlMs = leaseTtlMs;
    else if (isStall) this.ttlMs = Math.max(this.ttlMs, Math.min(Math.ceil(3 * gapMs), maxLeaseTtlMs));
    if (isStall) this.#stalledAt = now;
    this.#renewedAt = now;
  }
}
