import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  createMetadata,
  DELIVERY_STATES,
  type DeliveryQuery,
  type DeliveryUpdate,
  type Store,
} from "../../src/store/store.ts";
import { waitUntil } from "../support/wait-until.ts";
import { createDelivery, createTtlEntry, requestLease, STORE_BACKENDS } from "./fixtures.ts";

const generateText = (maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...'abAB%_"\\é🚨 '), maxLength });
const generateList = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { maxLength: 4 });
const makeOptional = <Item>(item: fc.Arbitrary<Item>) => fc.option(item, { nil: undefined, freq: 2 });

const state = fc.oneof(fc.constantFrom("waiting", "dead"), fc.constantFrom(...DELIVERY_STATES));
const destination = fc.constantFrom("a", "b", "");
const fields = {
  destination,
  group: generateText(1),
  acceptedAt: fc.nat(9),
  priority: fc.nat(5),
  body: generateText(30),
};
const ttlArguments = fc.tuple(fc.constantFrom("k", "l"), generateText(1), fc.constantFrom(600_000, -1));
const step = fc.record({
  requests: generateList(
    fc.record({
      fields: fc.record(fields),
      // A deduplication entry's TTL is the duplicate window, so a new entry has never expired.
      deduplication: makeOptional(ttlArguments.filter(([, , ttlMs]) => ttlMs > 0)),
      queueLimit: fc.record({ groupCount: fc.nat(8), bytes: fc.nat(900) }),
    }),
  ),
  updates: generateList(
    fc.record({
      index: fc.nat(),
      expectedState: makeOptional(state),
      state,
      record: generateText(3),
      body: makeOptional(generateText(30)),
    }),
  ),
  inserts: generateList(fc.record({ ...fields, state })),
  ttlEntries: generateList(ttlArguments),
  query: fc.record({
    ids: makeOptional(generateList(fc.nat(30))),
    states: makeOptional(generateList(state)),
    destination: makeOptional(destination),
    group: makeOptional(generateText(1)),
    substrings: fc.array(generateText(5), { maxLength: 2 }),
    beforeId: makeOptional(fc.nat(60)),
    limit: fc.integer({ min: 1, max: 20 }),
  }),
});
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

/** Returns every result and every lease event that the store produces for `steps`. */
async function runSteps(store: Store, steps: Step[]) {
  const searchDeliveries = async (query: DeliveryQuery) =>
    (await store.searchDeliveries(query)).map(({ updatedAt: _, ...rest }) => rest);
  const listener = requestLease(store, "partition", "a", "b");
  const lease = await listener.waitForLease();
  const results = [];
  for (const { requests, updates, inserts, ttlEntries, query } of steps) {
    const stored = await searchDeliveries({ limit: 999 });
    const createUpdate = ({
      index,
      expectedState,
      state,
      record,
      body,
    }: Step["updates"][0]): DeliveryUpdate => {
      const [target] = stored.splice(index % stored.length, 1);
      const previous = createMetadata(target.id, target);
      const metadata =
        body === undefined ? undefined : { ...previous, priority: 0, bytes: Buffer.byteLength(body) };
      return { previous, expectedState: expectedState ?? target.state, state, record, metadata, body };
    };
    const writes = [
      store.enqueueDeliveries(
        requests.map(({ fields, deduplication, queueLimit }) => ({
          delivery: createDelivery(fields),
          deduplicationEntry: deduplication && createTtlEntry(...deduplication),
          queueLimit,
        })),
      ),
      lease.commit({
        updates: updates.slice(0, stored.length).map(createUpdate),
        inserts: inserts.map(createDelivery),
        ttlEntries: ttlEntries.map((args) => createTtlEntry(...args)),
      }),
    ];
    results.push(await Promise.all(writes));
    results.push(
      await Promise.all([
        store.getQueueStats(),
        store.getTtlValues(["k", "l"]),
        store.getPayloads([1, 5, 9]),
        store.listOrphanedDestinations(),
        searchDeliveries(query),
        // Random substrings rarely match, so these searches use parts of stored bodies.
        ...stored
          .slice(0, 2)
          .map(({ body }) => searchDeliveries({ substrings: [[...body].slice(2, 9).join("")], limit: 99 })),
      ]),
    );
  }
  const [lastId] = await store.commit({ inserts: [createDelivery({ destination: "a" })] });
  await waitUntil("the last delivery", () => listener.deliveries.at(-1)?.id === lastId);
  await store.close();
  return { results, deliveries: listener.deliveries };
}

test("both stores return the same results for any sequence of operations", async (context) => {
  const runOnBackend = async (name: string, steps: Step[]) =>
    runSteps(await (await STORE_BACKENDS[name](context))(), steps);
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 25, size: "max" }), async (steps) => {
      expect(await runOnBackend("Redis", steps)).toEqual(await runOnBackend("SQLite", steps));
    }),
    { seed: 6, numRuns: 30 },
  );
});
