import { expect, test } from "vitest";
import { getAlertStatuses } from "../../support/alert-status.ts";
import {
  type AlertPayload,
  createFiringAlert,
  createPayload,
  createResolvedAlert,
  generateNames,
} from "../../support/payloads.ts";
import { createHostAlerts, createSingleAlertPayload, findHosts } from "../fixtures.ts";
import { type Simulation, startSimulation } from "../simulation.ts";

const ALERT_NAMES = ["NodeDown", "DiskFull", "HighLatency", "PodCrashLooping"];
const CRITICAL_PAYLOAD = createSingleAlertPayload("DatabaseDown", { severity: "critical" });

const createOwnGroup = (alert: AlertPayload) =>
  createPayload(alert, { groupBy: ["alertname", "channel", "instance"] });
const createStorm = (hosts: string[]) =>
  hosts.map((instance, index) => createFiringAlert(ALERT_NAMES[index % 4], { instance }));

/** Starts a simulation whose destination is known to be healthy, so that its first digest is not a probe. */
async function startHealthySimulation(document = {}) {
  const simulation = await startSimulation(document);
  await simulation.deliver(createSingleAlertPayload("WarmUp"));
  simulation.requests.length = 0;
  simulation.messages.length = 0;
  return simulation;
}

/** Posts each alert as its own group, in one transaction. Returns the messages that drain the backlog. */
async function deliverStorm(simulation: Simulation, alerts: AlertPayload[]) {
  const startIndex = simulation.messages.length;
  await simulation.postAll(alerts.map(createOwnGroup));
  await simulation.drain();
  return simulation.messages.slice(startIndex);
}

test("delivers 1,000 groups in at most 7 messages, and their resolutions too", async () => {
  const simulation = await startHealthySimulation();
  const hosts = generateNames("host", 1000);

  for (const status of ["firing", "resolved"]) {
    const alerts = createStorm(hosts).map((alert) =>
      status === "firing" ? alert : createResolvedAlert(alert),
    );
    const messages = await deliverStorm(simulation, alerts);

    expect(findHosts(messages)).toEqual(hosts);
    expect(messages.length).toBeLessThanOrEqual(7);
    expect(new Set(hosts.flatMap((host) => getAlertStatuses(messages, host)))).toEqual(new Set([status]));
    expect(messages[0].title).toMatch(new RegExp(`\\d.*${status}|${status}.*\\d`, "i"));
  }
});

test("sends resolutions from different threads in one top-level digest", async () => {
  const simulation = await startSimulation();
  const hosts = generateNames("host", 10);
  await simulation.deliver(...createStorm(hosts).map(createOwnGroup));

  const messages = await deliverStorm(
    simulation,
    createStorm(hosts).map((alert) => createResolvedAlert(alert)),
  );

  expect(messages.map(({ isReply }) => isReply)).toEqual([false]);
  expect(findHosts(messages)).toEqual(hosts);
});

test("sends the configured mentions with each digest that contains a critical alert", async () => {
  const simulation = await startHealthySimulation({ routes: { devops: { mention: { critical: ["all"] } } } });

  const messages = await deliverStorm(simulation, createHostAlerts("NodeDown", 50, { severity: "critical" }));

  expect(findHosts(messages)).toHaveLength(50);
  expect(messages.length).toBeLessThanOrEqual(3);
  expect(messages.map(({ mentions }) => mentions)).toEqual(messages.map(() => ["all"]));
});

test("delivers 1,000 alert names, each with its summary, in at most 19 messages", async () => {
  const simulation = await startHealthySimulation();
  const names = generateNames("Rule", 1000);
  const summaries = names.map((name) => `The threshold of ${name.toLowerCase()} was crossed`);
  const alerts = names.map((name, index) =>
    createFiringAlert(name, {}, { annotations: { summary: summaries[index] } }),
  );

  const messages = await deliverStorm(simulation, alerts);

  expect([...names, ...summaries].filter((text) => simulation.findMessages(text).length === 0)).toEqual([]);
  expect(messages.length).toBeLessThanOrEqual(19);
});

test("uses a digest only while the backlog exceeds digest_after", async () => {
  const simulation = await startHealthySimulation();
  expect(await deliverStorm(simulation, createStorm(generateNames("storm", 8)))).toHaveLength(1);

  const messages = await deliverStorm(simulation, createStorm(generateNames("host", 3)));

  expect(messages.map((message) => findHosts([message]).length)).toEqual([1, 1, 1]);
});

test("uses full entries in a small digest", async () => {
  const simulation = await startHealthySimulation();
  const descriptions = generateNames("What to do about ", 12);
  const alerts = descriptions.map((description, index) =>
    createFiringAlert(
      "Down",
      { instance: `${index}` },
      { annotations: { summary: "A host is down", description } },
    ),
  );

  const messages = await deliverStorm(simulation, alerts);

  expect(descriptions.filter((text) => simulation.findMessages(text).length === 0)).toEqual([]);
  expect(messages.length).toBeLessThanOrEqual(3);
});

test("sends a critical alert in the next message of a storm", async () => {
  const simulation = await startHealthySimulation();
  const hosts = generateNames("host", 1000);
  await simulation.postAll(createStorm(hosts).map(createOwnGroup));
  await simulation.waitForRequests(1);

  await simulation.deliver(CRITICAL_PAYLOAD);

  expect(simulation.messages[1].text).toContain("DatabaseDown");
  expect(findHosts(simulation.messages)).toEqual(hosts);
});

test("isolates the rejected entry of a digest of 40 groups in fewer than 24 requests", async () => {
  const simulation = await startHealthySimulation();
  const hosts = generateNames("host", 40);
  simulation.injectFault = ({ body }) => (body.includes(hosts[17]) ? 400 : undefined);

  const messages = await deliverStorm(simulation, createStorm(hosts));

  expect(findHosts(messages)).toEqual(hosts.toSpliced(17, 1));
  expect(simulation.requests.length).toBeLessThan(24);
});

test("delivers a group of 5,000 alerts in at most 24 messages, with a critical alert between them", async () => {
  const simulation = await startSimulation();
  await simulation.post(createPayload(createHostAlerts("NodeDown", 5000)));
  await simulation.waitForRequests(1);

  await simulation.deliver(CRITICAL_PAYLOAD);

  expect(simulation.messages[1].text).toContain("DatabaseDown");
  expect(findHosts(simulation.messages)).toEqual(generateNames("host", 5000));
  expect(simulation.messages.length).toBeLessThanOrEqual(24);
});

test("ends with every alert resolved if a large group resolves while it is partly delivered", async () => {
  const simulation = await startHealthySimulation();
  const alerts = createHostAlerts("NodeDown", 1500);
  await simulation.post(createPayload(alerts));
  await simulation.waitForRequests(1);
  expect(simulation.deliveredHostCount).toBeLessThan(alerts.length);

  await simulation.deliver(createPayload(alerts.map((alert) => createResolvedAlert(alert))));

  const finalStatuses = alerts.map(({ labels }) => simulation.getStatuses(labels.instance).at(-1));
  expect(new Set(finalStatuses)).toEqual(new Set(["resolved"]));
});
