import { expect, test } from "vitest";
import {
  createFiringAlert,
  createPayload,
  createRefiredAlert,
  createResolvedAlert,
} from "../support/payloads.ts";
import { createSingleAlertPayload } from "./fixtures.ts";
import { type Simulation, startSimulation } from "./simulation.ts";

const HOSTS = ["host-a", "host-b", "host-c"];
const [firingA, firingB, firingC] = HOSTS.map((instance) => createFiringAlert("Down", { instance }));
const [resolvedA, resolvedB] = [firingA, firingB].map((alert) => createResolvedAlert(alert));

/** Posts a payload, and returns while its first request is in flight. */
async function startSending(simulation: Simulation, payload) {
  const requestCount = simulation.requests.length;
  await simulation.post(payload);
  await simulation.waitForRequests(requestCount + 1);
}

test("delivers a resolution that arrives while its firing is being sent", async () => {
  const simulation = await startSimulation();
  await startSending(simulation, createPayload(firingA));

  await simulation.deliver(createPayload(resolvedA));

  expect(simulation.getStatuses("host-a")).toEqual(["firing", "resolved"]);
  expect(simulation.messages[1].isReply).toBe(true);
});

test("ends with the resolution if the firing that was being sent times out", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = () => (simulation.requests.length === 1 ? "hang" : undefined);
  await startSending(simulation, createPayload(firingA));

  await simulation.deliver(createPayload(resolvedA));

  expect(simulation.getStatuses("host-a")).toEqual(["resolved"]);
});

test.for([1, 2, 3, 4])(
  "fire, resolve, fire, resolve in an outage ends resolved, with a crash after step %i",
  async (crashAfterStep) => {
    const simulation = await startSimulation();
    const refired = createRefiredAlert(firingA);
    simulation.connectionFault = "refuse";

    for (const [index, alert] of [firingA, resolvedA, refired, createResolvedAlert(refired)].entries()) {
      await simulation.post(createPayload(alert));
      await simulation.advanceTime(1500);
      if (index + 1 === crashAfterStep) await simulation.restart("crash");
    }
    simulation.connectionFault = undefined;
    await simulation.drain();

    expect(simulation.getStatuses("host-a").at(-1)).toBe("resolved");
    expect(simulation.messages.at(-1).text).toMatch(/10:26.*10:38/s);
  },
);

test("merges waiting deliveries, and keeps an alert that the newest notification omits", async () => {
  const simulation = await startSimulation();
  await startSending(simulation, createSingleAlertPayload("Earlier"));

  await simulation.post(createPayload([firingA, firingB]));
  await simulation.post(createPayload([resolvedA, firingB]));
  await simulation.deliver(createPayload([firingB, firingC]));

  expect(HOSTS.map((host) => simulation.getStatuses(host))).toEqual([["resolved"], ["firing"], ["firing"]]);
});

test("suppresses a repeated resolution in a mixed group, also after a restart", async () => {
  const simulation = await startSimulation();
  await simulation.deliver(
    createPayload([firingA, firingB]),
    createPayload([resolvedA, firingB]),
    createPayload([resolvedA, firingB, firingC]),
  );

  await simulation.restart("stop");
  await simulation.deliver(createPayload([resolvedA, resolvedB, firingC]));

  expect(simulation.getStatuses("host-a")).toEqual(["firing", "resolved"]);
  expect(simulation.getStatuses("host-b")).toEqual(["firing", "firing", "firing", "resolved"]);
  expect(simulation.getStatuses("host-c")).toEqual(["firing", "firing"]);
});

test("delivers a resolution again after the alert fired again with the same start time", async () => {
  const simulation = await startSimulation();

  await simulation.deliver(...[firingA, resolvedA, firingA, resolvedA].map((alert) => createPayload(alert)));

  expect(simulation.getStatuses("host-a")).toEqual(["firing", "resolved", "firing", "resolved"]);
});

test("delivers a repeated resolution if the first became a dead letter", async () => {
  const simulation = await startSimulation({ application: { duplicate_window: "0s" } });
  simulation.injectFault = () => 400;
  await simulation.deliver(createPayload(resolvedA));

  simulation.injectFault = () => undefined;
  await simulation.deliver(createPayload(resolvedA));

  expect(simulation.getStatuses("host-a")).toEqual(["resolved"]);
});

test("does not merge the groups of two receivers that have the same groupKey", async () => {
  const simulation = await startSimulation();
  await startSending(simulation, createSingleAlertPayload("Earlier"));

  await simulation.post(createPayload(firingA, { receiver: "one" }));
  await simulation.deliver(
    createPayload(firingB, { receiver: "two" }),
    createPayload(resolvedA, { receiver: "one" }),
  );

  expect(simulation.getStatuses("host-a")).toEqual(["firing", "resolved"]);
  expect(simulation.getStatuses("host-b")).toEqual(["firing"]);
  const [firingMessage, resolvedMessage] = simulation.findMessages("host-a");
  expect(firingMessage.text).not.toContain("host-b");
  expect(resolvedMessage).toMatchObject({ isReply: true, threadKey: firingMessage.threadKey });
});

test("delivers the same group to the route of each receiver that sends it", async () => {
  const receivers = ["one", "two"];
  const simulation = await startSimulation({ routes: { one: {}, two: {} } });
  const firing = createFiringAlert("Down", { channel: undefined });

  for (const alert of [firing, createResolvedAlert(firing)]) {
    await simulation.deliver(...receivers.map((receiver) => createPayload(alert, { receiver })));
  }

  for (const route of receivers)
    expect(simulation.getStatuses("Down", route)).toEqual(["firing", "resolved"]);
});

test("does not treat the retry of a notification that found the queue full as a duplicate", async () => {
  const simulation = await startSimulation({ defaults: { queue_size: 1 } });

  for (const [index, alert] of [firingA, resolvedA].entries()) {
    await startSending(simulation, createSingleAlertPayload(`Earlier${index}`));
    expect((await simulation.post(createPayload(alert))).status).toBe("full");
    await simulation.drain();
    await simulation.deliver(createPayload(alert));
  }

  expect(simulation.getStatuses("host-a")).toEqual(["firing", "resolved"]);
});

test("delivers a reminder that arrives after duplicate_window, but not before", async () => {
  const simulation = await startSimulation({ application: { duplicate_window: "1m" } });
  await simulation.deliver(createPayload(firingA), createPayload(firingA));
  expect(simulation.getStatuses("host-a")).toEqual(["firing"]);

  await simulation.advanceTime(60_000);
  await simulation.deliver(createPayload(firingA));

  expect(simulation.getStatuses("host-a")).toEqual(["firing", "firing"]);
});
