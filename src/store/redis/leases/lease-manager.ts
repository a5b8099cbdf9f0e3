import type { Logger } from "../../../common/logger.ts";
import type { RedisArgument } from "../../../redis/connection.ts";
import type { LeaseClaim } from "../../lease-store.ts";
import { loadScript } from "../load-script.ts";
import type { RedisReader } from "../reader.ts";
import { encodeList, type ScriptClient } from "../script-client.ts";
import type { RedisTimeouts } from "../settings.ts";
import type { RedisWriter } from "../writer.ts";
import { type Assignment, assignPartitions, createClaimKey } from "./assignor.ts";
import { type LeaseRequest, RedisLease } from "./lease.ts";
import { AdaptiveLeaseTtl } from "./lease-ttl.ts";
import { Session } from "./session.ts";

export interface LeaseManagerOptions {
  readonly client: ScriptClient;
  readonly reader: RedisReader;
  readonly writer: RedisWriter;
  readonly timeouts: RedisTimeouts;
  readonly log: Logger;
  /** Schedules the next heartbeat without delay. */
  readonly requestHeartbeat: () => void;
}

const HEARTBEAT_SCRIPT = loadScript("heartbeat");

type HeartbeatReply =
  | "expired"
  | [
      isOutOfMemory: 0 | 1,
      /** The `format` key was missing. */
      wasStoreEmpty: 0 | 1,
      /** The time until the first of the live sessions expires. */
      nextExpiryMs: number,
      claimsVersion: number,
      acquiredLeaseIds: string[],
      /** This and `queuedDestinations` are empty unless the claims have changed or were requested. */
      claimsBySession: [sessionId: string, claims: string[]][],
      queuedDestinations: string[],
    ];

interface Claim extends LeaseRequest {
  lease?: RedisLease;
  /** True from `transferLease` until this replica next tries to acquire the lease. */
  isTransferred?: boolean;
}

/** This replica's claims and leases. Each heartbeat sends the changed claims and applies the new assignment. */
export class LeaseManager {
  session: Session;
  readonly #options: LeaseManagerOptions;
  readonly #leaseTtl: AdaptiveLeaseTtl;
  readonly #claims = new Map<string, Claim>();
  /** The keys of the claims whose state in Redis may be outdated. */
  #dirtyKeys = new Set<string>();
  #registeredDestinations: readonly string[] = [];
  #areDestinationsDirty = true;
  #assignment: Assignment | undefined;
  #sessionCount = 0;
  #hasJoined = false;
  #isClosed = false;

  constructor(options: LeaseManagerOptions) {
    this.#options = options;
    this.#leaseTtl = new AdaptiveLeaseTtl(options.timeouts);
    this.session = this.#createSession();
  }

  /** The destinations that this replica has registered or claims. */
  get destinations(): Set<string> {
    const claimed = this.#claims.values().flatMap((claim) => claim.destinations);
    return new Set([...this.#registeredDestinations, ...claimed]);
  }

  registerDestinations(destinations: readonly string[]): void {
    this.#registeredDestinations = destinations;
    this.#areDestinationsDirty = true;
    this.#options.requestHeartbeat();
  }

  requestLease(request: LeaseRequest): LeaseClaim {
    const key = createClaimKey(request.partition, request.destinations);
    const claim: Claim = { ...request };
    this.#claims.set(key, claim);
    this.#areDestinationsDirty = true;
    this.#markDirty(key);
    return {
      release: async () => {
        if (this.#claims.get(key) !== claim) return;
        claim.lease?.end();
        this.#claims.delete(key);
        this.#areDestinationsDirty = true;
        this.#markDirty(key);
      },
    };
  }

  /** Calls must not overlap. Rejects with a `StoreError`. */
  async sendHeartbeat(): Promise<{ isOutOfMemory: boolean; nextDelayMs: number }> {
    const { timeouts, client, log } = this.#options;
    const { session } = this;
    const keys = this.#dirtyKeys;
    this.#dirtyKeys = new Set();
    const requestedLeases = new Map<Claim, RedisLease>();
    for (const key of keys) {
      const claim = this.#claims.get(key);
      if (claim?.lease) requestedLeases.set(claim, claim.lease);
    }
    const args = this.#buildHeartbeatArguments(keys);
    const sentAt = performance.now();
    let reply: HeartbeatReply;
    try {
      reply = await client.runWriteScript<HeartbeatReply>(HEARTBEAT_SCRIPT, args);
    } catch (error) {
      // Redis may have granted these leases, so the next heartbeat releases them.
      for (const [claim, lease] of requestedLeases) this.#cancelLease(claim, lease);
      for (const key of keys) this.#dirtyKeys.add(key);
      this.#areDestinationsDirty = true;
      throw error;
    }
    if (reply === "expired") session.end();
    if (reply === "expired" || !session.isLive) return { isOutOfMemory: false, nextDelayMs: 0 };

    const { ttlMs } = this.#leaseTtl;
    session.renew(sentAt, ttlMs);
    this.#leaseTtl.recordRenewal(performance.now());
    const [isOutOfMemory, wasStoreEmpty, nextExpiryMs, version, leaseIds, claimsBySession, queued] = reply;
    if (wasStoreEmpty && this.#hasJoined)
      log.error("Redis has lost its data, including any waiting deliveries");
    this.#hasJoined = true;
    const acquiredIds = new Set(leaseIds);
    for (const [claim, lease] of requestedLeases) {
      if (acquiredIds.has(lease.id)) void lease.activate(this.#options.reader);
      else this.#cancelLease(claim, lease);
    }
    session.claimsVersion = version;
    if (claimsBySession.length > 0) {
      const timeSliceCutoffAt = client.serverTimeMs - timeouts.timeSliceMs;
      this.#applyAssignment(
        assignPartitions({ claimsBySession, queuedDestinations: new Set(queued), timeSliceCutoffAt }),
      );
    }
    const hasTtlIncreased = this.#leaseTtl.ttlMs > ttlMs;
    const nextDelayMs = hasTtlIncreased ? 0 : Math.min(timeouts.heartbeatIntervalMs, nextExpiryMs + 1);
    return { isOutOfMemory: isOutOfMemory === 1, nextDelayMs };
  }

  /** Releases all leases. If the request fails, they expire. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { lease } of this.#claims.values()) lease?.markLost();
    this.session.end();
    const args = this.#buildHeartbeatArguments([]);
    await this.#options.client.runWriteScript(HEARTBEAT_SCRIPT, args).catch(() => {});
  }

  /** The arguments are described in `heartbeat.lua`. Clears `#areDestinationsDirty`. */
  #buildHeartbeatArguments(keys: Iterable<string>): RedisArgument[] {
    const { client, timeouts } = this.#options;
    const { id, isNew, lastEventId, claimsVersion } = this.session;
    const destinations = this.#areDestinationsDirty ? [1, ...encodeList([...this.destinations])] : [0];
    this.#areDestinationsDirty = false;
    const actions = [...keys].flatMap((key) => {
      const claim = this.#claims.get(key);
      if (!claim) return [key, "remove", ""];
      if (claim.lease) return [key, "acquire", claim.lease.id];
      return [key, claim.isTransferred ? "transfer" : "wait", ""];
    });
    return [
      ...[client.replicaId, id, Number(isNew), Number(this.#isClosed)],
      ...[this.#leaseTtl.ttlMs, timeouts.maxLeaseTtlMs, timeouts.gracePeriodMs],
      ...[lastEventId, claimsVersion, this.#assignment?.hasConflicts ? 1 : 0],
      ...destinations,
      ...actions,
    ];
  }

  #applyAssignment(assignment: Assignment): void {
    const { sessionByPartition, acquirablePartitions } = assignment;
    this.#assignment = assignment;
    for (const [key, claim] of this.#claims) {
      if (this.#dirtyKeys.has(key)) continue;
      const isAssigned = sessionByPartition.get(key) === this.session.id;
      if (isAssigned && !claim.lease && acquirablePartitions.has(key)) this.#acquireLease(key, claim);
      else if (!isAssigned && claim.lease) this.#revokeLease(key, claim, claim.lease);
    }
  }

  #acquireLease(key: string, claim: Claim): void {
    const lease: RedisLease = new RedisLease(claim, this.session, this.#options.writer, () => {
      if (!lease.isHeld || !this.#assignment?.sharedPartitions.has(key)) return false;
      claim.isTransferred = true;
      this.#revokeLease(key, claim, lease);
      return true;
    });
    claim.lease = lease;
    claim.isTransferred = false;
    this.#markDirty(key);
  }

  #revokeLease(key: string, claim: Claim, lease: RedisLease): void {
    void lease.revoke(() => {
      this.#cancelLease(claim, lease);
      this.#markDirty(key);
    });
  }

  #cancelLease(claim: Claim, lease: RedisLease): void {
    lease.end();
    if (claim.lease === lease) claim.lease = undefined;
  }

  #markDirty(key: string): void {
    this.#dirtyKeys.add(key);
    this.#options.requestHeartbeat();
  }

  #createSession(): Session {
    const id = `${this.#options.client.replicaId}.${++this.#sessionCount}`;
    return new Session(id, () => this.#replaceSession());
  }

  #replaceSession(): void {
    if (this.#isClosed) return;
    const leaseCount = [...this.#claims.values()].filter(({ lease }) => lease).length;
    if (leaseCount > 0) this.#options.log.warn({ leases: leaseCount }, "this replica has lost its leases");
    this.session = this.#createSession();
    this.#areDestinationsDirty = true;
    for (const [key, claim] of this.#claims) {
      claim.lease?.markLost();
      claim.lease = undefined;
      this.#markDirty(key);
    }
  }
}
