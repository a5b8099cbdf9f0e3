import { expect, test } from "vitest";
import {
  createFiringAlert,
  createPayload,
  createResolvedAlert,
  generateNames,
} from "../../support/payloads.ts";
import { createHostAlerts, createSingleAlertPayload, PER_ALERT_CONFIGS } from "../fixtures.ts";
import { startSimulation } from "../simulation.ts";

const getDeliveredNames = (simulation, names: string[]) =>
  simulation.messages.flatMap(({ text }) => names.filter((name) => text.includes(name)));

test("sends firing before resolved, the most severe first, then the oldest", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  await simulation.post(createSingleAlertPayload("First"));
  await simulation.advanceTime(100);
  await simulation.postAll([
    createPayload(createResolvedAlert(createFiringAlert("Resolved", { severity: "critical" }))),
    createSingleAlertPayload("Note", { severity: "none" }),
    createSingleAlertPayload("Older"),
    createSingleAlertPayload("Page", { severity: "PAGE" }),
  ]);
  await simulation.drain();
  expect(getDeliveredNames(simulation, ["Resolved", "Note", "Older", "Page"])).toEqual([
    "Page",
    "Older",
    "Note",
    "Resolved",
  ]);
});

test("takes every fifth message from the oldest group, so that it does not starve", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  await simulation.postAll([
    createSingleAlertPayload("LowPriority", { severity: "info" }),
    ...generateNames("Urgent", 20).map((name) => createSingleAlertPayload(name)),
  ]);
  await simulation.drain();
  expect(simulation.messages.findIndex(({ text }) => text.includes("LowPriority"))).toBe(4);
});

test("sends recent critical groups before the oldest group, up to five times in a row", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  const names = generateNames("Fire", 30);
  await simulation.postAll([
    createSingleAlertPayload("LowPriority", { severity: "info" }),
    createSingleAlertPayload("Lead", { severity: "critical" }),
  ]);
  for (const name of names) {
    await simulation.post(createSingleAlertPayload(name, { severity: "critical" }));
    await simulation.advanceTime(900);
  }
  expect(simulation.messages.findIndex(({ text }) => text.includes("LowPriority"))).toBe(9);
});

test("compares priority across the webhooks of one space", async () => {
  const simulation = await startSimulation({ routes: { devops: { space: "S" }, data: { space: "S" } } });
  await simulation.postAll(generateNames("Slow", 3).map((name) => createSingleAlertPayload(name)));
  await simulation.advanceTime(100);
  await simulation.post(createSingleAlertPayload("Page", { channel: "data", severity: "critical" }));
  await simulation.drain();
  expect(simulation.messages.map(({ route }) => route)).toEqual(["devops", "data", "devops", "devops"]);
});

test("drains a storm on several webhooks of one space as fast as on one webhook", async () => {
  const channels = generateNames("team", 5);
  const simulation = await startSimulation({
    routes: Object.fromEntries(channels.map((name) => [name, { space: "S" }])),
  });
  const hosts = generateNames("host", 400);
  await simulation.postAll(
    hosts.map((instance, index) =>
      createPayload(createFiringAlert("Down", { instance, channel: channels[index % 5] }), {
        groupBy: ["instance", "channel"],
      }),
    ),
  );
  await simulation.drain();
  expect(getDeliveredNames(simulation, hosts).sort()).toEqual(hosts);
  expect(simulation.messages.length).toBeLessThanOrEqual(6);
});

test("sends one card for each group again once the backlog is drained", async () => {
  const simulation = await startSimulation();
  await simulation.postAll(generateNames("Storm", 30).map((name) => createSingleAlertPayload(name)));
  await simulation.drain();
  const messageCount = simulation.messages.length;
  expect(messageCount).toBeLessThanOrEqual(4);
  await simulation.postAll(generateNames("Later", 3).map((name) => createSingleAlertPayload(name)));
  await simulation.drain();
  expect(simulation.messages.length - messageCount).toBe(3);
});

test("keeps its progress through a split group when a newer notification merges in", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  const hosts = generateNames("host", 600);
  const alerts = hosts.map((instance) =>
    createFiringAlert("Down", { instance }, { annotations: { summary: `${instance} `.repeat(20) } }),
  );
  await simulation.post(createPayload(alerts.slice(0, -1)));
  await simulation.advanceTime(1500);
  expect(simulation.bridge.waitingGroupCount).toBe(1);
  await simulation.post(createPayload(alerts));
  await simulation.restart("stop");
  await simulation.drain();
  expect(getDeliveredNames(simulation, hosts).sort()).toEqual(hosts);
});

test("does not wait for a slow response of another webhook in the same space", async () => {
  const simulation = await startSimulation({ routes: { devops: { space: "S" }, data: { space: "S" } } });
  simulation.injectFault = ({ route }) => (route === "devops" ? "hang" : undefined);
  await simulation.postAll([
    createSingleAlertPayload("Stuck"),
    createSingleAlertPayload("Free", { channel: "data" }),
  ]);
  await simulation.advanceTime(1250);
  expect(simulation.getStatuses("Free", "data")).toEqual(["firing"]);
});

test("sends a critical alert within 2 s when it joins a waiting group", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  const latenciesMs = [];
  const names = generateNames("Storm", 60);
  await simulation.postAll(names.map((name) => createPayload(createFiringAlert(name))));
  await simulation.advanceTime(6150);
  for (const name of names.slice(-5)) {
    const postedAt = Date.now();
    await simulation.post(
      createPayload([
        createFiringAlert(name),
        createFiringAlert(name, { severity: "critical", instance: `c${name}` }),
      ]),
    );
    await simulation.advanceTime(6120);
    latenciesMs.push(simulation.findMessages(`c${name}`)[0].at - postedAt);
  }
  expect(Math.max(...latenciesMs)).toBeLessThan(2000);
});

test("respects a space's rate limit when one webhook's connection is slow to open", async () => {
  const simulation = await startSimulation({ routes: { devops: { space: "one" }, db: { space: "one" } } });
  const { dispatcher } = simulation.bridge.context;
  const { dispatch } = dispatcher;
  dispatcher.dispatch = (options, handler) =>
    setTimeout(() => dispatch(options, handler), options.path.includes("for-devops") ? 1300 : 0);
  await simulation.postAll([
    createPayload(createFiringAlert("DiskFull")),
    createPayload(createFiringAlert("DbDown", { channel: "db" })),
  ]);
  await simulation.drain();
  expect(simulation.violations.splice(0)).toEqual([]);
});

test.each(PER_ALERT_CONFIGS)(
  "sends a mention with the firing alert that requires it, with %j",
  async (document) => {
    const simulation = await startSimulation({
      ...document,
      routes: { devops: { mention: { critical: ["all"] } } },
    });
    const [endedAlert, firingAlert] = createHostAlerts("DiskFull", 2, { severity: "critical" });
    await simulation.post(createPayload([createResolvedAlert(endedAlert), firingAlert]));
    await simulation.drain();
    expect(simulation.messages.map(({ mentions }) => mentions.length)).toEqual([0, 1]);
  },
);

test("accepts a reminder after the clock was set back", async () => {
  const simulation = await startSimulation();
  await simulation.post(createPayload(createFiringAlert("DiskFull")));
  await simulation.drain();
  simulation.shiftWallClock(-2 * 3_600_000);
  await simulation.advanceTime(3_600_000);
  expect((await simulation.post(createPayload(createFiringAlert("DiskFull")))).status).toBe("stored");
});

test("orders groups of equal severity by age, and treats an unknown severity as a warning", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  await simulation.postAll([
    createSingleAlertPayload("Note", { severity: "none" }),
    createSingleAlertPayload("OldWarning", { severity: "unheard-of" }),
    createSingleAlertPayload("NewWarning"),
    createSingleAlertPayload("Page", { severity: "P1" }),
  ]);
  await simulation.drain();
  const expected = ["Page", "OldWarning", "NewWarning", "Note"];
  expect(getDeliveredNames(simulation, expected)).toEqual(expected);
});

test("does not starve a resolution behind firing groups", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  await simulation.postAll([
    createPayload(createResolvedAlert(createFiringAlert("Oldest"))),
    ...generateNames("Urgent", 20).map((name) => createSingleAlertPayload(name)),
  ]);
  await simulation.drain();
  expect(simulation.messages.findIndex(({ text }) => text.includes("Oldest"))).toBe(4);
});
