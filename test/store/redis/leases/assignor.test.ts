import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  assignPartitions,
  type ClusterState,
  createClaimKey,
} from "../../../../src/store/redis/leases/assignor.ts";

const partition = fc.tuple(
  fc.constantFrom(..."PQRSTUVW"),
  fc.uniqueArray(fc.constantFrom(..."abcdefghijklmnop"), { minLength: 1, maxLength: 2 }),
);
const config = fc.array(partition, { maxLength: 6 });
const replicaConfigs = fc.oneof(
  fc.array(config, { minLength: 1, maxLength: 4 }),
  fc
    .tuple(config, fc.integer({ min: 2, max: 4 }))
    .map(([partitions, count]) => Array(count).fill(partitions)),
);
const transferIndexes = fc.array(fc.nat(), { maxLength: 8 });

const getResources = (claimKey: string): string[] => JSON.parse(claimKey);

test("for any configs and transfers, the assignment converges with no overlap and no free partition", async () => {
  await fc.assert(
    fc.property(replicaConfigs, transferIndexes, (configs, transfers) => {
      // A session's id is its index in `configs`.
      const owners = new Map<string, string>();
      const claimKeys: string[][] = configs.map((partitions) => [
        ...new Set<string>(partitions.map(([name, destinations]) => createClaimKey(name, destinations))),
      ]);
      const transferredAt = configs.map(() => new Map<string, number>());
      const getClaimState = (key: string, index: number) => {
        if (owners.get(key) === `${index}`) return "1 lease";
        return transferredAt[index].has(key) ? `${transferredAt[index].get(key)}!` : "1";
      };
      const applyUntilStable = (sessionCount: number) => {
        for (let round = 0, isStable = false; !isStable; round++) {
          expect(round).toBeLessThan(10);
          const state: ClusterState = {
            claimsBySession: claimKeys
              .slice(0, sessionCount)
              .map((keys, index) => [`${index}`, keys.flatMap((key) => [key, getClaimState(key, index)])]),
            queuedDestinations: new Set(),
            timeSliceCutoffAt: 0,
          };
          const { sessionByPartition, acquirablePartitions } = assignPartitions(state);
          const reversed = assignPartitions({
            ...state,
            claimsBySession: state.claimsBySession.toReversed(),
          });
          expect(reversed.sessionByPartition).toEqual(sessionByPartition);
          const revoked = [...owners].filter(([key, owner]) => sessionByPartition.get(key) !== owner);
          for (const [key] of revoked) owners.delete(key);
          for (const key of acquirablePartitions) {
            owners.set(key, sessionByPartition.get(key));
            transferredAt[sessionByPartition.get(key)].delete(key);
          }
          isStable = revoked.length + acquirablePartitions.size === 0;
        }
      };
      // The replicas join one at a time.
      for (let count = 1; count <= configs.length; count++) applyUntilStable(count);
      for (const [time, index] of transfers.entries()) {
        const shared = [...owners].filter(
          ([key]) => claimKeys.filter((keys) => keys.includes(key)).length > 1,
        );
        if (shared.length === 0) break;
        const [key, owner] = shared[index % shared.length];
        owners.delete(key);
        transferredAt[owner].set(key, 2 + time);
        applyUntilStable(configs.length);
        expect(owners.get(key)).not.toBe(owner);
      }
      const ownedResources = [...owners.keys()].flatMap(getResources);
      expect(new Set(ownedResources).size).toBe(ownedResources.length);
      for (const [key, owner] of owners) expect(claimKeys[owner]).toContain(key);
      for (const key of claimKeys.flat()) {
        expect(getResources(key).some((resource) => ownedResources.includes(resource))).toBe(true);
      }
    }),
    { seed: 6, numRuns: 600 },
  );
});
