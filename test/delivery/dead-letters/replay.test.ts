import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  createFiringAlert,
  createPayload,
  createRefiredAlert,
  createResolvedAlert,
  generateNames,
} from "../../support/payloads.ts";
import { startSimulation } from "../simulation.ts";

const alert = createFiringAlert("DiskFull");
const DAY_MS = 86_400_000;

const RENAMED = { routes: { renamed: {} }, application: { fallback_route: "renamed" } };

async function expireHistory(simulation) {
  simulation.shiftWallClock(10 * DAY_MS);
  await simulation.advanceTime(61_000);
  expect(await simulation.searchDeliveries({ states: ["sent"] })).toEqual([]);
}

async function createDeadLetter(simulation, payload) {
  simulation.injectFault = () => 404;
  const { deliveries } = await simulation.post(payload);
  await simulation.drain();
  simulation.injectFault = () => undefined;
  return deliveries[0].id;
}

test("sends a dead letter again, once", async () => {
  const simulation = await startSimulation();
  const id = await createDeadLetter(simulation, createPayload(alert));
  expect(await simulation.replay({ ids: [id] })).toEqual({ ids: [id], skipped: [] });
  await simulation.drain();
  expect((await simulation.replay({ ids: [id] })).skipped).toHaveLength(1);
  expect(simulation.getStatuses("DiskFull")).toEqual(["firing"]);
});

test("does not send an old firing after its resolution, days later", async () => {
  const simulation = await startSimulation();
  await createDeadLetter(simulation, createPayload(alert));
  await simulation.post(createPayload(createResolvedAlert(alert)));
  await simulation.drain();
  simulation.shiftWallClock(10 * DAY_MS);
  await simulation.replay();
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull")).toEqual(["resolved", "resolved"]);
});

test("does not send an old resolution after a new firing", async () => {
  const simulation = await startSimulation();
  await createDeadLetter(simulation, createPayload(createResolvedAlert(alert)));
  await simulation.post(createPayload(createRefiredAlert(alert)));
  await simulation.drain();
  await simulation.replay();
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull")).toEqual(["firing", "firing"]);
});

test("applies a resolution that is itself a dead letter", async () => {
  const simulation = await startSimulation();
  const id = await createDeadLetter(simulation, createPayload(alert));
  await createDeadLetter(simulation, createPayload(createResolvedAlert(alert)));
  await simulation.replay({ ids: [id] });
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull")).toEqual(["resolved"]);
});

test("routes an unrouted notification once its route exists, in its latest state", async () => {
  const simulation = await startSimulation({ routes: { other: {} } });
  await simulation.post(createPayload(alert));
  expect((await simulation.replay()).skipped).toEqual([{ id: 1, reason: "there is still no route for it" }]);
  simulation.reload({ routes: { other: {}, devops: {} } });
  await simulation.post(createPayload(createResolvedAlert(alert)));
  await simulation.drain();
  simulation.shiftWallClock(DAY_MS);
  expect((await simulation.replay()).ids).toEqual([1]);
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull")).toEqual(["resolved", "resolved"]);
});

test("a removed destination's dead letter is rerouted in the state that it last delivered, days later", async () => {
  const simulation = await startSimulation();
  await createDeadLetter(simulation, createPayload(alert));
  await simulation.post(createPayload(createResolvedAlert(alert)));
  await simulation.drain();
  await expireHistory(simulation);
  simulation.reload(RENAMED);
  await simulation.replay();
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull", "renamed")).toEqual(["resolved"]);
});

test("does not send a removed destination's old resolution after its successor's firing, days later", async () => {
  const simulation = await startSimulation();
  await createDeadLetter(simulation, createPayload(createResolvedAlert(alert)));
  simulation.reload(RENAMED);
  await simulation.advanceTime(100);
  await simulation.post(createPayload(createRefiredAlert(alert)));
  await simulation.drain();
  await expireHistory(simulation);
  await simulation.replay();
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull", "renamed")).toEqual(["firing", "firing"]);
});

test.each([0, 1, 2, 3, 4, 5, 6, 7, 8])(
  "a resolution that arrives %i event-loop iterations into a replay is the final state",
  async (iterationCount) => {
    const simulation = await startSimulation({ routes: { other: {} } });
    await simulation.post(createPayload(alert));
    simulation.reload({ routes: { devops: {} } });
    const replaying = simulation.replay();
    for (let index = 0; index < iterationCount; index++) await setImmediate();
    await Promise.all([simulation.post(createPayload(createResolvedAlert(alert))), replaying]);
    await simulation.drain();
    expect(simulation.getStatuses("DiskFull").at(-1)).toBe("resolved");
  },
);

test("a removed destination's dead letter takes the route that its request named", async () => {
  const simulation = await startSimulation({ routes: { devops: {}, dba: {} } });
  simulation.injectFault = () => 404;
  await simulation.post(createPayload(alert), "dba");
  await simulation.drain();
  simulation.injectFault = () => undefined;
  simulation.reload({ routes: { devops: {}, dba: { to: ["databases"] }, databases: {} } });
  await simulation.replay();
  await simulation.drain();
  expect(simulation.messages.map(({ route }) => route)).toEqual(["databases"]);
});

test("an alert that was split off as a dead letter keeps the route that its request named", async () => {
  const simulation = await startSimulation({
    routes: { devops: {}, dba: {} },
    defaults: { thread: "alert" },
  });
  const hosts = generateNames("host", 2);
  simulation.injectFault = ({ text }) => (text.includes(hosts[0]) ? 400 : undefined);
  await simulation.post(
    createPayload(hosts.map((instance) => createFiringAlert("Down", { instance }))),
    "dba",
  );
  await simulation.drain();
  simulation.injectFault = () => undefined;
  simulation.reload({ routes: { devops: {}, dba: { to: ["databases"] }, databases: {} } });
  await simulation.replay();
  await simulation.drain();
  expect(hosts.map((host) => simulation.findMessages(host).map(({ route }) => route))).toEqual([
    ["databases"],
    ["dba"],
  ]);
});

test("a rerouted dead letter goes to every destination of its route, including one that already delivered it", async () => {
  const simulation = await startSimulation({
    routes: { devops: { to: ["old", "kept"] }, old: {}, kept: {} },
  });
  simulation.injectFault = ({ route }) => (route === "old" ? 404 : undefined);
  await simulation.post(createPayload(alert));
  await simulation.drain();
  simulation.reload({ routes: { devops: { to: ["new", "kept"] }, new: {}, kept: {} } });
  simulation.shiftWallClock(DAY_MS);
  await simulation.replay();
  await simulation.drain();
  expect(simulation.getStatuses("DiskFull", "new")).toEqual(["firing"]);
  expect(simulation.getStatuses("DiskFull", "kept")).toEqual(["firing", "firing"]);
});
