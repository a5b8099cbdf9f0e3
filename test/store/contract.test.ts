import { describe, expect, test } from "vitest";
import {
  type DeliveryQuery,
  type DeliveryState,
  iterateDeliveries,
  MAX_PAGE_BYTES,
  type RetentionPolicy,
  type Store,
  StoreError,
} from "../../src/store/store.ts";
import { waitUntil } from "../support/wait-until.ts";
import {
  createDelivery,
  createEnqueueRequest,
  createTtlEntry,
  createUpdate,
  insertDeliveries,
  RETENTION,
  requestLease,
  STORE_BACKENDS,
} from "./fixtures.ts";

const getIds = (deliveries: readonly { id: number }[]) => deliveries.map(({ id }) => id);

async function searchIds(store: Store, query: Partial<DeliveryQuery> = {}): Promise<number[]> {
  return getIds(await store.searchDeliveries({ limit: 999, ...query }));
}

describe.each(Object.entries(STORE_BACKENDS))("%s", (_, createStorage) => {
  const openEmptyStore = async (context, retention?: RetentionPolicy) =>
    (await createStorage(context))(retention);

  test("preserves arbitrary strings across a restart", async (context) => {
    const openStore = await createStorage(context);
    const firstStore = await openStore();
    const text = 'ö 🚨 "q" \\ / \u0000 \r\n%s';
    const payload = { body: JSON.stringify(text), record: `"${"é".repeat(9999)}"` };
    const [stored] = await insertDeliveries(firstStore, { destination: text, group: text, ...payload });
    await firstStore.commit({ ttlEntries: [createTtlEntry(text, text)] });
    await firstStore.close();

    const store = await openStore();
    expect(await store.getPayloads([stored.id, 999])).toEqual([payload, undefined]);
    expect(await store.getTtlValues([text, "other"])).toEqual([text, undefined]);
    expect(await requestLease(store, text, text).waitForDeliveries(1)).toEqual([stored]);
    expect((await insertDeliveries(store, {}))[0].id).toBeGreaterThan(stored.id);
  });

  test("applies the writes of one event-loop iteration in call order, even across several batches", async (context) => {
    const store = await openEmptyStore(context);
    const calls = Array.from({ length: 1500 }, (_, index) =>
      store.enqueueDeliveries([createEnqueueRequest({ group: `${index}` })]),
    );
    expect((await Promise.all(calls)).flat()).toEqual(calls.map((_, index) => index + 1));
  });

  test("rejects a duplicate until its deduplication entry changes or expires", async (context) => {
    const store = await openEmptyStore(context);
    const enqueueValue = (value: string, ttlMs?: number) =>
      store.enqueueDeliveries([
        createEnqueueRequest({}, { deduplicationEntry: createTtlEntry("last", value, ttlMs) }),
      ]);
    const statuses = await Promise.all([
      enqueueValue("a"),
      enqueueValue("a"),
      enqueueValue("b"),
      enqueueValue("a", 50),
    ]);
    expect(statuses.flat()).toEqual([1, "duplicate", 2, 3]);
    await waitUntil("the entry to expire", async () => (await store.getTtlValues(["last"]))[0] === undefined);
    expect(await enqueueValue("a")).toEqual([4]);
  });

  test("a full queue accepts only its existing groups, and sets no deduplication entry for others", async (context) => {
    const store = await openEmptyStore(context);
    const limitedByGroups = ["a", "b", "c", "a"].map((group, index) =>
      createEnqueueRequest({ group }, { groupCount: 2, deduplicationEntry: createTtlEntry(`${index}`, "x") }),
    );
    expect(await store.enqueueDeliveries(limitedByGroups)).toEqual([1, 2, "full", 3]);
    expect(await store.getTtlValues(["1", "2"])).toEqual(["x", undefined]);
    const limitedByBytes = [{ group: "a" }, { destination: "other" }].map((fields) =>
      createEnqueueRequest(fields, { bytes: 39 }),
    );
    expect(await store.enqueueDeliveries(limitedByBytes)).toEqual(["full", 4]);
  });

  test("an update applies only in its expected state, so it is idempotent", async (context) => {
    const store = await openEmptyStore(context);
    const [first, second] = await insertDeliveries(store, { group: "a" }, { group: "b", acceptedAt: 5 });
    const metadata = { ...second, bytes: 2, alertCount: 7, priority: 0 };
    await store.commit({
      updates: [createUpdate(first, "dead"), createUpdate(second, "waiting", { metadata, body: "[]" })],
    });
    await store.commit({
      updates: [createUpdate(first, "dead"), createUpdate(first, "sent", { record: "late" })],
    });
    expect(await store.getQueueStats()).toEqual(
      new Map([["ops", { groupCount: 1, bytes: 2, deadLetterCount: 1, oldestAcceptedAt: 5 }]]),
    );
    expect(await store.searchDeliveries({ limit: 9 })).toMatchObject([
      { ...metadata, state: "waiting", body: "[]" },
      { ...first, state: "dead", record: "{}" },
    ]);
    await store.commit({
      updates: [createUpdate(first, "discarded", { expectedState: "dead" }), createUpdate(metadata, "sent")],
    });
    expect(await store.getQueueStats()).toEqual(new Map());
  });

  test("writing an expired TTL entry deletes its key", async (context) => {
    const store = await openEmptyStore(context);
    await store.commit({ ttlEntries: [createTtlEntry("a", "1"), createTtlEntry("b", "")] });
    await store.commit({ ttlEntries: [createTtlEntry("a", "2", -1)] });
    expect(await store.getTtlValues(["a", "b"])).toEqual([undefined, ""]);
  });

  test("a listener receives each waiting, added or replayed delivery once, even during acquisition", async (context) => {
    const store = await openEmptyStore(context);
    const backlog = await insertDeliveries(
      store,
      ...Array.from({ length: 3000 }, (_, index) => ({
        destination: index % 2 ? "a" : "b",
        acceptedAt: 9999 - index,
      })),
    );
    const deadLetters = await insertDeliveries(store, ...Array(20).fill({ destination: "a", state: "dead" }));
    await insertDeliveries(store, { destination: "elsewhere" });
    const listener = requestLease(store, "partition", "a", "b");
    const added = [];
    for (const deadLetter of deadLetters) {
      await store.commit({ updates: [createUpdate(deadLetter, "waiting", { expectedState: "dead" })] });
      added.push(deadLetter, ...(await insertDeliveries(store, { destination: "b" })));
    }
    await (await listener.waitForLease()).commit({ updates: [createUpdate(backlog[0], "waiting")] });
    added.push(...(await insertDeliveries(store, { destination: "a" })));
    const received = await listener.waitForDeliveries(backlog.length + added.length);
    expect(received.slice(0, backlog.length)).toEqual(backlog);
    expect(getIds(received.slice(backlog.length)).sort()).toEqual(getIds(added).sort());
  });

  test("a released lease is not held, and the next lease receives the remaining deliveries", async (context) => {
    const store = await openEmptyStore(context);
    const [first, second] = await insertDeliveries(store, {}, {});
    const listener = requestLease(store, "partition", "ops");
    const lease = await listener.waitForLease();
    await lease.commit({ updates: [createUpdate(first, "sent")] });
    await listener.release();
    expect(lease.isHeld).toBe(false);
    expect(await requestLease(store, "partition", "ops").waitForDeliveries(1)).toEqual([second]);
    expect(listener.deliveries).toEqual([first, second]);
  });

  test("a destination with waiting deliveries is orphaned if it is neither registered nor leased", async (context) => {
    const store = await openEmptyStore(context);
    store.registerDestinations(["registered"]);
    const listener = requestLease(store, "partition", "leased");
    await insertDeliveries(
      store,
      ...["registered", "leased", "removed"].map((destination) => ({ destination })),
    );
    await insertDeliveries(store, { destination: "idle", state: "dead" });
    await listener.waitForLease();
    expect(await store.listOrphanedDestinations()).toEqual(["removed"]);
    store.registerDestinations([]);
    await listener.release();
    await waitUntil(
      "3 orphaned destinations",
      async () => (await store.listOrphanedDestinations()).length === 3,
    );
  });

  test("close commits the pending writes, ends the leases and rejects later writes", async (context) => {
    const openStore = await createStorage(context);
    const store = await openStore();
    const listener = requestLease(store, "partition", "ops");
    await listener.waitForLease();
    const [ids] = await Promise.all([store.commit({ inserts: [createDelivery()] }), store.close()]);
    expect(listener).toMatchObject({ isHeld: false, lostCount: 1 });
    expect(store.isAvailable).toBe(false);
    await expect(store.enqueueDeliveries([createEnqueueRequest()])).rejects.toThrow(StoreError);
    expect(await searchIds(await openStore())).toEqual(ids);
  });

  test("searches by literal substring in any ASCII case, and by state, destination and id", async (context) => {
    const store = await openEmptyStore(context);
    const [, , , merged] = await insertDeliveries(
      store,
      { body: '"Disk 100% full on DB_1"' },
      { body: '"disk 1000 full on db-1 É"', state: "sent" },
      { body: `"${"x".repeat(300_000)} needle"`, destination: "", state: "unrouted" },
      { body: '"before"' },
    );
    await store.commit({ updates: [createUpdate(merged, "waiting", { body: '"after"' })] });
    const cases: [Partial<DeliveryQuery>, number[]][] = [
      [{ substrings: ["DISK"] }, [2, 1]],
      [{ substrings: ["100%"] }, [1]],
      [{ substrings: ["db_1"] }, [1]],
      [{ substrings: ["d.sk"] }, []],
      [{ substrings: ["É"] }, [2]],
      [{ substrings: ["é"] }, []],
      [{ substrings: ["needle"] }, [3]],
      [{ substrings: ["after"] }, [4]],
      [{ substrings: ["before"] }, []],
      [{ substrings: ["disk", "db-"] }, [2]],
      [{ states: ["sent", "unrouted"] }, [3, 2]],
      [{ destination: "" }, [3]],
      [{ ids: [1, 4, 4, 2, 77], beforeId: 4 }, [2, 1]],
      [{ ids: [] }, []],
      [{ states: [] }, []],
      [{ limit: 1 }, [4]],
    ];
    for (const [query, expected] of cases)
      expect(await searchIds(store, query), JSON.stringify(query)).toEqual(expected);
  });

  test("foldedSubstrings excludes no body that differs only in case or normalization form", async (context) => {
    const store = await openEmptyStore(context);
    for (const [body, substring] of [
      ["СЕРВЕР упал", "сервер"],
      ["ΟΔΟΣ κλειστή", "οδοσ κλει"],
      ["Cafe\u0301 Straße", "CAFÉ STRAẞE"],
      ["10 \u212aelvin", "0 kel"],
    ]) {
      const [{ id }] = await insertDeliveries(store, { body });
      expect(await searchIds(store, { foldedSubstrings: [substring] })).toContain(id);
    }
  });

  test("a page ends at MAX_PAGE_BYTES, and iteration returns every page", async (context) => {
    const store = await openEmptyStore(context);
    await insertDeliveries(store, ...Array(3).fill({ body: "x".repeat(MAX_PAGE_BYTES / 2) }));
    expect(await Array.fromAsync(iterateDeliveries(store, {}), getIds)).toEqual([[3, 2], [1]]);
  });

  test("prunes the oldest history and dead letters above their limits, but no waiting delivery", async (context) => {
    const store = await openEmptyStore(context, {
      history: { ...RETENTION.history, maxCount: 5 },
      deadLetters: { ...RETENTION.deadLetters, maxBytes: 8 },
    });
    const states: DeliveryState[] = ["waiting", ...Array(4).fill("dead"), ...Array(600).fill("sent")];
    await insertDeliveries(store, ...states.map((state, index) => ({ state, body: `n${index + 101}` })));
    await waitUntil("pruning", async () => (await searchIds(store, { limit: 9 })).length === 8);
    expect(await searchIds(store)).toEqual([605, 604, 603, 602, 601, 5, 4, 1]);
    expect(await searchIds(store, { substrings: ["n104"] })).toEqual([4]);
    expect(await store.getPayloads([2, 600])).toEqual([undefined, undefined]);
    expect((await store.getQueueStats()).get("ops")).toMatchObject({ groupCount: 1, deadLetterCount: 2 });
  });

  test("never reuses an id, even after its delivery is pruned", async (context) => {
    const openStore = await createStorage(context);
    const firstStore = await openStore({ ...RETENTION, history: { ...RETENTION.history, maxCount: 0 } });
    await insertDeliveries(firstStore, { state: "sent" }, { state: "sent" });
    await waitUntil("pruning", async () => (await searchIds(firstStore)).length === 0);
    await firstStore.close();
    const store = await openStore();
    await insertDeliveries(store, { body: "new" });
    expect(await searchIds(store, { substrings: ["new"] })).toEqual([3]);
  });
});
