/** A partition with one specific set of destinations. Partitions of different configs can overlap. */
interface Partition {
  /** The claim key. */
  readonly key: string;
  readonly destinations: readonly string[];
  /** The fields of the `owners` hash that its lease occupies. */
  readonly resources: readonly string[];
  /** The sessions that claim it. */
  readonly candidates: string[];
  /** By session: when that session transferred the lease because it could not connect. */
  readonly transferredAt: Map<string, number>;
  owner?: string;
  /** When its lease was acquired or, if it has no owner, when a claim on it last changed. */
  changedAt: number;
}

export interface ClusterState {
  /** `claims` is the session's `claims:` hash, as a flat list of claim key and claim state. */
  readonly claimsBySession: readonly (readonly [sessionId: string, claims: readonly string[]])[];
  /** The destinations that have waiting deliveries. */
  readonly queuedDestinations: ReadonlySet<string>;
  /** A lease that was acquired at or before this time has used up its time slice. */
  readonly timeSliceCutoffAt: number;
}

/** Partitions are identified by their claim keys. */
export interface Assignment {
  /** The intended owners. A current owner that is not listed for its partition must release the lease. */
  readonly sessionByPartition: ReadonlyMap<string, string>;
  /** The partitions whose leases can be acquired now. */
  readonly acquirablePartitions: ReadonlySet<string>;
  /** The partitions that more than one session claims. */
  readonly sharedPartitions: ReadonlySet<string>;
  /** True if partitions overlap. The assignment then depends on the time, and not only on the claims. */
  readonly hasConflicts: boolean;
}

export function createClaimKey(partition: string, destinations: readonly string[]): string {
  return JSON.stringify([partition, ...destinations.toSorted()].map((name) => name.toWellFormed()));
}

/** Balances the partitions and moves as few as possible. It is deterministic, so all replicas get the same result. */
export function assignPartitions(state: ClusterState): Assignment {
  const { claimsBySession, queuedDestinations, timeSliceCutoffAt } = state;
  const partitions = parseClaims(claimsBySession);
  const partitionByResource = new Map<string, Partition>();
  const sessionByPartition = new Map<string, string>();
  const loadBySession = new Map<string, number>();
  const getLoad = (sessionId: string): number => loadBySession.get(sessionId) ?? 0;
  // A session that transferred a lease may be unable to connect anywhere, so it ranks last even if its load is lowest.
  const suspectedSessions = new Set(partitions.flatMap(({ transferredAt }) => [...transferredAt.keys()]));
  const selectOwner = ({ candidates, transferredAt }: Partition): string =>
    candidates.reduce((best, other) => {
      const order =
        (transferredAt.get(other) ?? 0) - (transferredAt.get(best) ?? 0) ||
        Number(suspectedSessions.has(other)) - Number(suspectedSessions.has(best)) ||
        getLoad(other) - getLoad(best);
      return order < 0 ? other : best;
    });
  const assignPartition = (partition: Partition, sessionId: string): void => {
    for (const resource of partition.resources) partitionByResource.set(resource, partition);
    sessionByPartition.set(partition.key, sessionId);
    loadBySession.set(sessionId, getLoad(sessionId) + 1);
  };

  const owned = partitions.filter(({ owner }) => owner !== undefined);
  for (const partition of owned) assignPartition(partition, partition.owner as string);

  const hasUnownedBacklog = (destination: string): boolean =>
    queuedDestinations.has(destination) && !partitionByResource.has(`to:${destination}`);
  const unowned = partitions
    .filter(({ owner }) => owner === undefined)
    .sort((left, right) => left.changedAt - right.changedAt);
  const backlogged = new Set(unowned.filter(({ destinations }) => destinations.some(hasUnownedBacklog)));
  const isPreemptible = ({ owner, changedAt }: Partition): boolean =>
    owner !== undefined && changedAt <= timeSliceCutoffAt;
  const acquirablePartitions = new Set<string>();
  const revoked: Partition[] = [];
  for (const partition of new Set([...backlogged, ...unowned])) {
    const conflicts = partition.resources.flatMap((resource) => partitionByResource.get(resource) ?? []);
    if (conflicts.length === 0) {
      assignPartition(partition, selectOwner(partition));
      acquirablePartitions.add(partition.key);
    } else if (backlogged.has(partition) && conflicts.every(isPreemptible)) {
      revoked.push(...conflicts);
    }
  }

  // The first pass moves only the load above an even share. Otherwise one owner could lose too many
  // partitions, and then be assigned some from another.
  for (const minLoad of [Math.ceil(sessionByPartition.size / claimsBySession.length), 0]) {
    for (const partition of owned) {
      const [owner, target] = [partition.owner as string, selectOwner(partition)];
      const hasMoved = sessionByPartition.get(partition.key) !== owner;
      if (hasMoved || getLoad(owner) <= minLoad || getLoad(owner) - getLoad(target) < 2) continue;
      loadBySession.set(owner, getLoad(owner) - 1);
      assignPartition(partition, target);
    }
  }
  for (const { key } of revoked) sessionByPartition.delete(key);
  const shared = partitions.filter(({ candidates }) => candidates.length > 1);
  return {
    sessionByPartition,
    acquirablePartitions,
    sharedPartitions: new Set(shared.map(({ key }) => key)),
    hasConflicts: acquirablePartitions.size < unowned.length,
  };
}

/** The format of a claim's state is described in `../schema.ts`. */
function parseClaims(claimsBySession: ClusterState["claimsBySession"]): Partition[] {
  const partitions = new Map<string, Partition>();
  for (const [sessionId, claims] of claimsBySession.toSorted(([left], [right]) => (left < right ? -1 : 1))) {
    for (let index = 0; index < claims.length; index += 2) {
      const partition = partitions.getOrInsertComputed(claims[index] as string, createPartition);
      const state = claims[index + 1] as string;
      const changedAt = Number.parseInt(state, 10);
      partition.candidates.push(sessionId);
      if (state.endsWith("!")) partition.transferredAt.set(sessionId, changedAt);
      if (state.includes(" ")) Object.assign(partition, { owner: sessionId, changedAt });
      else if (!partition.owner) partition.changedAt = Math.max(partition.changedAt, changedAt);
    }
  }
  return [...partitions.values()].sort((left, right) => (left.key < right.key ? -1 : 1));
}

function createPartition(key: string): Partition {
  const [name, ...destinations] = JSON.parse(key) as string[];
  const resources = [`lane:${name}`, ...destinations.map((destination) => `to:${destination}`)];
  return { key, destinations, resources, candidates: [], transferredAt: new Map(), changedAt: 0 };
}
