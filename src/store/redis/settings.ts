import type { Secret } from "../../common/secret.ts";

export interface RedisSettings {
  readonly url: Secret;
  /** The prefix of every key. */
  readonly prefix: string;
  readonly startupTimeoutMs: number;
  /** Whether to accept a server whose settings can lose acknowledged writes. */
  readonly allowsDataLoss: boolean;
}

export interface RedisTimeouts {
  readonly responseTimeoutMs: number;
  readonly heartbeatIntervalMs: number;
  /** How long a replica's leases stay valid after its last heartbeat. */
  readonly leaseTtlMs: number;
  /** The upper bound of the TTL, which grows while a replica stalls repeatedly. */
  readonly maxLeaseTtlMs: number;
  /** The TTL returns to `leaseTtlMs` after this long without a stall. */
  readonly stallResetMs: number;
  /** How long a stopped replica's destinations stay registered, in case it is restarting. */
  readonly gracePeriodMs: number;
  /** If partitions of different configs overlap and both have a backlog, each keeps the lease for this long. */
  readonly timeSliceMs: number;
}

// After a crash, failover takes leaseTtlMs plus one interval of the rate limiter, which is 1 s for Google Chat.
export const DEFAULT_TIMEOUTS: RedisTimeouts = {
  responseTimeoutMs: 2000,
  heartbeatIntervalMs: 500,
  leaseTtlMs: 4000,
  maxLeaseTtlMs: 60_000,
  stallResetMs: 30_000,
  gracePeriodMs: 30_000,
  timeSliceMs: 5000,
};
