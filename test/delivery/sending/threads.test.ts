import { expect, test } from "vitest";
import { parseAlertmanagerPayload } from "../../../src/sources/alertmanager/parser.ts";
import {
  createFiringAlert,
  createPayload,
  createRefiredAlert,
  createResolvedAlert,
  generateNames,
} from "../../support/payloads.ts";
import { startSimulation } from "../simulation.ts";

const [first, second] = ["db1", "db2"].map((instance) => createFiringAlert("DiskFull", { instance }));

/** Returns, for each message, the index of the message that started its thread. */
async function getThreadStarts(thread: string | undefined, notifications) {
  const simulation = await startSimulation({ defaults: thread ? { thread } : {} });
  for (const alerts of notifications) {
    await simulation.post(createPayload(alerts));
    await simulation.drain();
  }
  const keys = simulation.messages.map(({ threadKey }) => threadKey);
  return keys.map((key, index) => (key === undefined ? index : keys.indexOf(key)));
}

const INCIDENT = [
  [first],
  [first, second],
  [createResolvedAlert(first), second],
  [createResolvedAlert(second)],
  [createRefiredAlert(first)],
];

test("resolved: replies only with the final resolution, to the last announcement", async () => {
  expect(await getThreadStarts("resolved", INCIDENT)).toEqual([0, 1, 2, 2, 4]);
});

test("group: keeps an incident in one thread", async () => {
  expect(await getThreadStarts("group", INCIDENT)).toEqual([0, 0, 0, 0, 4]);
});

test("alert: gives each alert its own messages and thread", async () => {
  expect(await getThreadStarts("alert", INCIDENT)).toEqual([0, 0, 2, 0, 2, 2, 6]);
});

test.each(["resolved", "group", "alert"])(
  "%s: keeps a new incident out of a thread that never ended",
  async (mode) => {
    expect(await getThreadStarts(mode, [[first], [createResolvedAlert(createRefiredAlert(first))]])).toEqual([
      0, 1,
    ]);
  },
);

test("resolves a storm under the digest that announced it, and mixed threads at top level", async () => {
  const simulation = await startSimulation();
  const deliverAlerts = async (alerts) => {
    await simulation.postAll(alerts.map((alert) => createPayload(alert)));
    await simulation.drain();
    return simulation.messages.at(-1);
  };
  const [early, late, last] = ["Early", "Late", "Last"].map((name) =>
    generateNames(name, 10).map((alertName) => createFiringAlert(alertName)),
  );
  const announced = await deliverAlerts(early);
  await deliverAlerts(late);
  await deliverAlerts(last);
  expect((await deliverAlerts(early.map((alert) => createResolvedAlert(alert)))).threadKey).toBe(
    announced.threadKey,
  );
  expect((await deliverAlerts([...late, ...last].map((alert) => createResolvedAlert(alert)))).isReply).toBe(
    false,
  );
});

test("keeps a digest with an event out of a resolution's thread", async () => {
  const simulation = await startSimulation();
  const alert = createFiringAlert("DiskFull");
  await simulation.post(createPayload(alert));
  await simulation.drain();
  const events = generateNames("Deploy", 6).map((title) => ({
    ...parseAlertmanagerPayload(createPayload(createFiringAlert(title)), "dispatch"),
    event: { type: "message", title, text: "", url: "", author: "", facts: {} },
  }));
  const accepted = Promise.all(events.map((event) => simulation.bridge.enqueue(event, "devops")));
  await simulation.post(createPayload(createResolvedAlert(alert)));
  await accepted;
  await simulation.drain();
  expect(simulation.findMessages("Deploy").map(({ isReply }) => isReply)).toEqual([false]);
});

test("group: keeps a new incident out of the old thread when it merges with the old incident's resolution", async () => {
  const simulation = await startSimulation({ defaults: { thread: "group" } });
  const old = createFiringAlert("DiskFull", { instance: "db1" });
  await simulation.post(createPayload(old));
  await simulation.drain();
  simulation.injectFault = () => 503;
  await simulation.post(createPayload(createResolvedAlert(old)));
  await simulation.advanceTime(600_000);
  await simulation.post(
    createPayload(createFiringAlert("DiskFull", { instance: "db2" }, { startsAt: "2026-03-14T10:10:00Z" })),
  );
  simulation.injectFault = () => undefined;
  await simulation.drain();
  expect(simulation.findMessages("db2").map(({ isReply }) => isReply)).toEqual([false]);
});

test("by default, a resolution of the whole group replies to the last firing, in each incident", async () => {
  const refired = createRefiredAlert(first);
  const resolvedAlerts = [first, second].map((alert) => createResolvedAlert(alert));
  const notifications = [[first], [first, second], resolvedAlerts, [refired], [createResolvedAlert(refired)]];
  expect(await getThreadStarts(undefined, notifications)).toEqual([0, 1, 1, 3, 3]);
});

test("off: never replies", async () => {
  expect(await getThreadStarts("off", INCIDENT)).toEqual([0, 1, 2, 3, 4]);
});

test("mentions only the users configured for the severity, and only for firing alerts", async () => {
  const simulation = await startSimulation({
    routes: { devops: { mention: { critical: ["all"], warning: ["112233"] } } },
  });
  const critical = createFiringAlert("Paging", { severity: "PAGE" });
  const alerts = [
    critical,
    createResolvedAlert(critical),
    first,
    createFiringAlert("Note", { severity: "info" }),
  ];

  await simulation.deliver(...alerts.map((alert) => createPayload(alert)));

  expect(simulation.messages.map(({ mentions }) => mentions)).toEqual([["all"], [], ["112233"], []]);
});
