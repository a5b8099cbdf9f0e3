import { expect, onTestFinished, test, vi } from "vitest";
import { SqliteStore } from "../../../src/store/sqlite/sqlite-store.ts";
import { createSingleAlertPayload } from "../fixtures.ts";
import { startSimulation } from "../simulation.ts";

const CONSTANT_BACKOFF = { retry_backoff: "1s", retry_max_backoff: "1s" };
const UNLIMITED_RATE = { defaults: { ...CONSTANT_BACKOFF, min_interval: "0s" } };

/**
 * Starts a replica that gets its lease back immediately after each transfer. `leaseSeconds` has the duration
 * of each lease, rounded down to a multiple of 10 s. `onTransferred` runs while the lease is released.
 */
async function startReplica(document = {}, onTransferred = async (_store: SqliteStore) => {}) {
  const { requestLease } = SqliteStore.prototype;
  const leaseSeconds: number[] = [];
  const spy = vi.spyOn(SqliteStore.prototype, "requestLease");
  spy.mockImplementation(function (this: SqliteStore, partitionKey, names, listener) {
    const claimLease = () =>
      requestLease.call(this, partitionKey, names, {
        ...listener,
        onAcquired: (lease, waiting) => {
          const acquiredAt = performance.now();
          lease.transferLease = () => {
            leaseSeconds.push(10 * Math.floor((performance.now() - acquiredAt) / 10_000));
            void listener.onRevoked().then(async () => {
              await claim.release();
              listener.onLost();
              await onTransferred(this);
              claim = claimLease();
            });
            return true;
          };
          listener.onAcquired(lease, waiting);
        },
      });
    let claim = claimLease();
    return { release: () => claim.release() };
  });
  onTestFinished(() => spy.mockRestore());
  const simulation = await startSimulation(document);
  const waitForTransfers = async (count: number) => {
    for (let step = 0; leaseSeconds.length < count && step < 600; step++) await simulation.advanceTime(500);
    return leaseSeconds;
  };
  return { simulation, leaseSeconds, waitForTransfers };
}

test("transfers an unreachable partition after 10 s, and doubles the timeout after each transfer", async () => {
  const { simulation, waitForTransfers } = await startReplica(UNLIMITED_RATE);
  simulation.connectionFault = "refuse";
  await simulation.post(createSingleAlertPayload("One"));
  expect(await waitForTransfers(4)).toEqual([10, 20, 40, 80]);
  simulation.connectionFault = undefined;
  await simulation.drain();
  expect(simulation.findMessages("One")).toHaveLength(1);
});

test("does not transfer after a single connection timeout, however long", async () => {
  const { simulation, waitForTransfers } = await startReplica({ defaults: { timeout: "30s" } });
  simulation.connectionFault = "hang";
  await simulation.post(createSingleAlertPayload("One"));
  expect(await waitForTransfers(1)).toEqual([60]);
});

test("resets the timeout to 10 s after a successful connection", async () => {
  const { simulation, waitForTransfers } = await startReplica({ defaults: CONSTANT_BACKOFF });
  simulation.injectFault = () => 500;
  simulation.connectionFault = "refuse";
  await simulation.post(createSingleAlertPayload("One"));
  await waitForTransfers(2);
  simulation.connectionFault = undefined;
  await simulation.advanceTime(3000);
  simulation.connectionFault = "refuse";
  expect(await waitForTransfers(3)).toEqual([10, 20, 10]);
});

test("resets the timeout to 10 s once another replica has sent the transferred deliveries", async () => {
  const { simulation, leaseSeconds, waitForTransfers } = await startReplica(UNLIMITED_RATE, async (store) => {
    const [previous] = await store.searchDeliveries({ states: ["waiting"], limit: 1 });
    const { record } = previous;
    await store.commit({ updates: [{ previous, expectedState: "waiting", state: "sent", record }] });
  });
  simulation.connectionFault = "refuse";
  for (const [index, name] of ["One", "Two", "Three"].entries()) {
    await simulation.post(createSingleAlertPayload(name));
    await waitForTransfers(index + 1);
    await simulation.advanceTime(100);
  }
  expect(leaseSeconds).toEqual([10, 10, 10]);
});

test.for([500, 429, 404, "hang", "reset"] as const)(
  "does not transfer if the connection succeeds and the request fails with %s",
  async (fault) => {
    const { simulation, leaseSeconds } = await startReplica();
    simulation.injectFault = () => fault;
    await simulation.post(createSingleAlertPayload("One"));
    await simulation.advanceTime(120_000);
    expect(simulation.requests.length).toBeGreaterThan(2);
    expect(leaseSeconds).toEqual([]);
  },
);
