import { randomUUID } from "node:crypto";
import { expect, test, vi } from "vitest";
import type { RedisTimeouts } from "../../../../src/store/redis/settings.ts";
import { StoreError } from "../../../../src/store/store.ts";
import { FaultInjectingProxy } from "../../../support/fault-injecting-proxy.ts";
import { closeAfterTest } from "../../../support/fixture.ts";
import type { RedisServer } from "../../../support/redis.ts";
import { startRedis, waitForHeartbeats } from "../../../support/replicas.ts";
import { waitUntil } from "../../../support/wait-until.ts";
import {
  createDelivery,
  createUpdate,
  getSharedRedis,
  insertDeliveries,
  openRedisStore,
  type RecordingLeaseListener,
  requestLease,
  TEST_TIMEOUTS,
} from "../../fixtures.ts";

const HOUR_MS = 3_600_000;

/** Replicas that share a prefix. Each connects to Redis through its own proxy. */
async function createCluster(context) {
  const [redis, prefix] = [await getSharedRedis(context), `${randomUUID()}:`];
  const addReplica = async (timeouts: Partial<RedisTimeouts> = {}) => {
    const proxy = await closeAfterTest(new FaultInjectingProxy(redis.port)).start();
    return Object.assign(await openRedisStore(`redis://127.0.0.1:${proxy.port}`, prefix, { timeouts }), {
      proxy,
    });
  };
  const listKeys = async () =>
    ((await redis.call("KEYS", `${prefix}*`)) as string[]).map((key) => key.slice(prefix.length));
  return { redis, prefix, addReplica, listKeys };
}

async function getServerTimeMs(redis: RedisServer): Promise<number> {
  const [seconds, microseconds] = ((await redis.call("TIME")) as string[]).map(Number);
  return seconds * 1000 + microseconds / 1000;
}

const countHeld = (listeners: RecordingLeaseListener[]) => listeners.filter(({ isHeld }) => isHeld).length;
const countAcquisitions = (listeners: RecordingLeaseListener[]) =>
  listeners.reduce((sum, { acquiredCount }) => sum + acquiredCount, 0);

test("1,000 partitions stay balanced as replicas join and leave, and few of them move", async (context) => {
  const { addReplica } = await createCluster(context);
  const replicas = [];
  const getLoads = () => `${replicas.map(({ listeners }) => countHeld(listeners)).sort()}`;
  const waitForLoads = (expected: string) =>
    waitUntil(
      () => `loads of ${expected}; actual: ${getLoads()}`,
      () => getLoads() === expected,
    );
  for (const expected of ["1000", "500,500", "333,333,334"]) {
    const store = await addReplica();
    const listeners = Array.from({ length: 1000 }, (_, index) =>
      requestLease(store, `${index}`, `d${index}`),
    );
    replicas.push({ store, listeners });
    await waitForLoads(expected);
  }
  for (let index = 0; index < 1000; index++)
    expect(countHeld(replicas.map(({ listeners }) => listeners[index]))).toBe(1);
  expect(countAcquisitions(replicas.flatMap(({ listeners }) => listeners))).toBeLessThanOrEqual(
    1000 + 500 + 340,
  );
  await replicas[0].store.close();
  await waitForLoads("0,500,500");
});

test("a revoked lease moves only after its attempt in flight has settled", async (context) => {
  const { redis, prefix, addReplica } = await createCluster(context);
  const [first, second] = [await addReplica(), await addReplica()];
  const names = ["a", "b"];
  await insertDeliveries(first, ...names.map((destination) => ({ destination })));
  const attempt = Promise.withResolvers<void>();
  const owners = names.map((name) =>
    Object.assign(requestLease(first, name, name), { inFlightAttempt: attempt.promise }),
  );
  await Promise.all(owners.map((owner) => owner.waitForLease()));
  const candidates = names.map((name) => requestLease(second, name, name));
  const revoked = await waitUntil("a revocation", () => owners.find(({ isRevoked }) => isRevoked));
  await waitForHeartbeats(redis, prefix);
  expect(countHeld(candidates)).toBe(0);

  await revoked.lease.commit({ updates: [createUpdate(revoked.deliveries[0], "sent")] });
  attempt.resolve();
  const nextOwner = candidates[owners.indexOf(revoked)];
  await nextOwner.waitForLease();
  expect(nextOwner.deliveries).toEqual([]);
  expect(revoked.lostCount).toBe(1);
  expect(countHeld(owners)).toBe(1);
});

test("repeated transfers rotate a lease and its deliveries through all candidates", async (context) => {
  const { redis, prefix, addReplica } = await createCluster(context);
  const first = await addReplica();
  const waiting = await insertDeliveries(first, {});
  const listeners = [requestLease(first, "partition", "ops")];
  expect((await listeners[0].waitForLease()).transferLease()).toBe(false);
  expect(listeners[0].isRevoked).toBe(false);
  for (const store of [await addReplica(), await addReplica()])
    listeners.push(requestLease(store, "partition", "ops"));
  await waitForHeartbeats(redis, prefix);
  const ownerIndexes = [];
  for (let count = 1; count <= 6; count++) {
    await waitUntil(`acquisition ${count}`, () => countAcquisitions(listeners) === count);
    const owner = listeners.find(({ isHeld }) => isHeld);
    expect(countHeld(listeners)).toBe(1);
    expect(owner.deliveries).toEqual(waiting);
    ownerIndexes.push(listeners.indexOf(owner));
    expect(owner.lease.transferLease()).toBe(true);
  }
  expect(ownerIndexes.slice(0, 3).sort()).toEqual([0, 1, 2]);
  expect(ownerIndexes.slice(3)).toEqual(ownerIndexes.slice(0, 3));
});

test("a replica that transferred a lease is assigned no other while another replica is live", async (context) => {
  const { redis, prefix, addReplica } = await createCluster(context);
  const stores = [await addReplica(), await addReplica()];
  const [suspected, healthy] = stores.map((store) =>
    ["a", "b"].map((name) => requestLease(store, name, name)),
  );
  await waitForHeartbeats(redis, prefix);
  await waitUntil("one lease for each replica", () => countHeld(suspected) === 1 && countHeld(healthy) === 1);
  expect(suspected.find(({ isHeld }) => isHeld).lease.transferLease()).toBe(true);
  await waitUntil("both leases on the healthy replica", () => countHeld(healthy) === 2);
  await waitForHeartbeats(redis, prefix);
  expect(countHeld(suspected)).toBe(0);
  expect(countHeld(healthy)).toBe(2);
  await stores[1].close();
  await waitUntil("both leases on the remaining replica", () => countHeld(suspected) === 2);
});

test("a closed replica's lease moves without a periodic heartbeat or an expiry", async (context) => {
  const { addReplica, listKeys } = await createCluster(context);
  const timeouts = { heartbeatIntervalMs: 100_000, leaseTtlMs: 200_000 };
  const first = await addReplica(timeouts);
  await requestLease(first, "partition", "ops").waitForLease();
  const nextOwner = requestLease(await addReplica(timeouts), "partition", "ops");
  await first.close();
  await nextOwner.waitForLease();
  expect((await listKeys()).filter((key) => key.startsWith("claims:"))).toHaveLength(1);
});

test("a disconnected owner loses its lease before another acquires it, and cannot commit", async (context) => {
  const { addReplica } = await createCluster(context);
  const [first, second] = [
    await addReplica({ leaseTtlMs: 1000, responseTimeoutMs: 500 }),
    await addReplica(),
  ];
  const [waiting] = await insertDeliveries(second, {});
  const owner = requestLease(first, "partition", "ops");
  const lease = await owner.waitForLease();
  first.proxy.isDroppingTraffic = true;
  const nextOwner = requestLease(second, "partition", "ops");
  await nextOwner.waitForLease();
  expect(owner).toMatchObject({ isHeld: false, lostCount: owner.acquiredCount });
  expect(nextOwner.deliveries).toEqual([waiting]);

  await waitUntil("the response timeout", () => !first.isAvailable);
  first.proxy.isDroppingTraffic = false;
  await waitUntil("the reconnection", () => first.isAvailable);
  await expect(lease.commit({ updates: [createUpdate(waiting, "sent")] })).rejects.toThrow(StoreError);
  expect(lease.isHeld).toBe(false);
});

test("isHeld is false immediately after a process pause, before any timer has fired", async (context) => {
  const { addReplica } = await createCluster(context);
  const listener = requestLease(await addReplica(), "partition", "ops");
  await listener.waitForLease();
  const resumedAt = performance.now() + TEST_TIMEOUTS.leaseTtlMs;
  const clock = vi.spyOn(performance, "now").mockReturnValue(resumedAt);
  const { isHeld } = listener;
  clock.mockRestore();
  expect(isHeld).toBe(false);
  await listener.waitForLease();
  expect(listener).toMatchObject({ acquiredCount: 2, lostCount: 1 });
});

test("work that blocks for longer than the lease TTL eventually commits, with a second replica", async (context) => {
  const { addReplica } = await createCluster(context);
  const stores = [await addReplica({ leaseTtlMs: 300 }), await addReplica({ leaseTtlMs: 300 })];
  const [waiting] = await insertDeliveries(stores[0], {});
  const listeners = stores.map((store) => requestLease(store, "partition", "ops"));
  await waitUntil("a lease that outlasts the work", async () => {
    const lease = listeners.find(({ isHeld }) => isHeld)?.lease;
    if (!lease) return false;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 360);
    return lease.commit({ updates: [createUpdate(waiting, "sent")] }).catch(() => false);
  });
  expect((await stores[0].getQueueStats()).size).toBe(0);
});

test("Redis fences a commit under a lease that has another owner", async (context) => {
  const { addReplica, redis, prefix } = await createCluster(context);
  const store = await addReplica();
  const [waiting] = await insertDeliveries(store, {});
  const lease = await requestLease(store, "partition", "ops").waitForLease();
  await redis.call("HSET", `${prefix}owners`, "lane:partition", "another.1/1");
  await expect(lease.commit({ updates: [createUpdate(waiting, "sent")] })).rejects.toThrow(
    "the lease is lost",
  );
  expect(lease.isHeld).toBe(false);
  expect((await store.getQueueStats()).get("ops").groupCount).toBe(1);
});

test("overlapping partitions are never held together, and alternate while both have a backlog", async (context) => {
  const { redis, prefix, addReplica } = await createCluster(context);
  const [first, second] = [await addReplica(), await addReplica()];
  const oldConfig = requestLease(first, "old", "shared", "removed");
  await oldConfig.waitForLease();
  const newConfig = requestLease(second, "new", "shared", "added");
  await insertDeliveries(first, { destination: "shared" });
  // The lease can be preempted only after its time slice, which the server's clock measures.
  const sliceEndsAt = (await getServerTimeMs(redis)) + TEST_TIMEOUTS.timeSliceMs;
  await waitUntil("the end of the time slice", async () => (await getServerTimeMs(redis)) > sliceEndsAt);
  await waitForHeartbeats(redis, prefix);
  expect(oldConfig.lostCount).toBe(0);
  expect(newConfig.acquiredCount).toBe(0);

  await insertDeliveries(first, { destination: "added" }, { destination: "removed" });
  await waitUntil("3 acquisitions by each replica", () => {
    expect(countHeld([oldConfig, newConfig])).toBeLessThan(2);
    return oldConfig.acquiredCount >= 3 && newConfig.acquiredCount >= 3;
  });
});

test("lost responses and closed connections neither drop nor repeat a delivery event", async (context) => {
  const { addReplica } = await createCluster(context);
  const [consumer, producer] = [await addReplica(), await addReplica()];
  await insertDeliveries(producer, {});
  consumer.proxy.dropResponseToRequest("\r\nacquire\r\n");
  const listener = requestLease(consumer, "partition", "ops");
  const lease = await listener.waitForLease();
  for (let round = 0; round < 3; round++) {
    consumer.proxy.dropResponseContaining("heads");
    await insertDeliveries(producer, {}, {});
    await listener.waitForDeliveries(3 + 3 * round);
    producer.proxy.dropResponseToRequest("unacknowledged");
    await expect(insertDeliveries(producer, { body: "unacknowledged" })).rejects.toThrow(StoreError);
    consumer.proxy.closeConnections();
    await waitUntil("the reconnection", () => producer.isAvailable);
    await listener.waitForDeliveries(4 + 3 * round);
  }
  expect(listener.deliveries.map(({ id }) => id)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(lease.isHeld).toBe(true);
  expect(consumer.proxy.pendingFaultCount).toBe(0);
});

test("a commit that is retried after a lost response inserts its dead letter once", async (context) => {
  const { addReplica } = await createCluster(context);
  const store = await addReplica();
  const lease = await requestLease(store, "partition", "ops").waitForLease();
  const batch = { inserts: [createDelivery({ state: "dead", body: "unacknowledged" })] };
  store.proxy.dropResponseToRequest("unacknowledged");
  await expect(lease.commit(batch)).rejects.toThrow(StoreError);
  await waitUntil("the reconnection", () => store.isAvailable);
  expect(await lease.commit(batch)).toEqual([1]);
  expect((await store.getQueueStats()).get("ops").deadLetterCount).toBe(1);
});

test("a destination is orphaned only after the grace period of the last replica that registered it", async (context) => {
  const { addReplica, redis, prefix } = await createCluster(context);
  const [observer, stopped] = [await addReplica(), await addReplica({ gracePeriodMs: HOUR_MS })];
  stopped.registerDestinations(["added"]);
  await insertDeliveries(stopped, { destination: "added" }, { destination: "removed" });
  // A session that is younger than its own grace period reports nothing.
  expect(await stopped.listOrphanedDestinations()).toEqual([]);
  expect(await observer.listOrphanedDestinations()).toEqual(["removed"]);

  await stopped.close();
  await waitForHeartbeats(redis, prefix);
  expect(await observer.listOrphanedDestinations()).toEqual(["removed"]);

  // Moves the stopped replica's expiry back by its grace period and lease TTL.
  const [replicaId] = (await redis.call(
    "ZRANGE",
    `${prefix}configs`,
    Date.now() + HOUR_MS / 2,
    "+inf",
    "BYSCORE",
  )) as string[];
  await redis.call("ZINCRBY", `${prefix}configs`, -HOUR_MS - TEST_TIMEOUTS.leaseTtlMs, replicaId);
  await waitUntil(
    "2 orphaned destinations",
    async () => (await observer.listOrphanedDestinations()).length === 2,
  );
});

test("expired history is pruned, and none of its keys remain", async (context) => {
  const { redis, prefix, listKeys } = await createCluster(context);
  const limit = { maxAgeMs: 1, maxCount: 1e6, maxBytes: 1e9 };
  const store = await openRedisStore(redis.url, prefix, {
    retention: { history: limit, deadLetters: limit },
  });
  const deliveries = await insertDeliveries(store, ...Array(300).fill({}));
  await store.commit({
    updates: deliveries.map((delivery, index) => createUpdate(delivery, index % 2 ? "sent" : "dead")),
  });
  await waitUntil("pruning", async () => (await store.searchDeliveries({ limit: 1 })).length === 0);
  await store.close();
  const keyTypes = (await listKeys()).map((key) => key.replace(/:.*/, ""));
  expect(keyTypes.sort()).toEqual(["configs", "format", "last-id", "serial", "version"]);
});

test("a crashed replica's leases expire even if the server's clock has moved back", async (context) => {
  const { addReplica, redis, prefix } = await createCluster(context);
  const first = await addReplica();
  await requestLease(first, "partition", "ops").waitForLease();
  const [sessionId] = `${await redis.call("HGET", `${prefix}owners`, "lane:partition")}`.split("/");
  first.proxy.close();
  await waitUntil("the disconnection", () => !first.isAvailable);
  await redis.call("ZADD", `${prefix}sessions`, "XX", Date.now() + HOUR_MS, sessionId);
  await requestLease(await addReplica({ maxLeaseTtlMs: 100 }), "partition", "ops").waitForLease();
});

test.for(["cmd=eval", "cmd=xread"])(
  "delivery events are received after a failover that closed only the connection with %s",
  async (lastCommand, context) => {
    const [oldServer, newServer] = [await startRedis(context), await startRedis(context)];
    const proxy = await closeAfterTest(new FaultInjectingProxy(oldServer.port)).start();
    const store = await openRedisStore(`redis://127.0.0.1:${proxy.port}`, "test:");
    const listener = requestLease(store, "partition", "ops");
    await listener.waitForLease();
    proxy.targetPort = newServer.port;
    const clients = `${await oldServer.call("CLIENT", "LIST")}`.split("\n");
    const [, clientId] = /id=(\d+)/.exec(clients.find((line) => line.includes(lastCommand)));
    await oldServer.call("CLIENT", "KILL", "ID", clientId);
    await waitUntil("a lease on the new server", () => listener.acquiredCount > 1 && listener.isHeld);
    await insertDeliveries(store, {});
    await listener.waitForDeliveries(1);
    expect(await newServer.call("GET", "test:last-id")).toBe("1");
  },
);

test("a replica that loses the permission to read its event stream also loses its lease", async (context) => {
  const redis = await startRedis(context);
  await redis.call("ACL", "SETUSER", "restricted", "on", ">secret", "~*", "+@all");
  const url = `redis://restricted:secret@127.0.0.1:${redis.port}`;
  const restricted = await openRedisStore(url, "test:", { timeouts: { leaseTtlMs: 500 } });
  await requestLease(restricted, "partition", "ops").waitForLease();
  const nextOwner = requestLease(await openRedisStore(redis.url, "test:"), "partition", "ops");
  await redis.call("ACL", "SETUSER", "restricted", "-@blocking");
  await nextOwner.waitForLease();
  await waitUntil("the store to be unavailable", () => !restricted.isAvailable);
});
