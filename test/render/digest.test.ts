import { beforeEach, expect, test } from "vitest";
import { createFiringAlert, createResolvedAlert, generateNames } from "../support/payloads.ts";
import {
  createEventNotification,
  createNotification,
  createRenderer,
  createRenderInput,
  freezeCpuTime,
  parseChatMessage,
  renderAllDigests,
} from "./fixtures.ts";

beforeEach(freezeCpuTime);

const renderer = createRenderer();
const renderDigest = (compact, options = {}, digestRenderer = renderer) =>
  parseChatMessage(
    digestRenderer.renderDigest({
      full: [],
      compact: compact.map((notification) => createRenderInput(notification)),
      remainingAlertCount: 0,
      getThreadKey: () => undefined,
      ...options,
    }),
  );
const createHostAlert = (name, instance, summary = `${name} on ${instance}`, labels = {}) =>
  createFiringAlert(
    name,
    { instance, ...labels },
    { annotations: { summary, description: `All about ${instance}. `.repeat(10) } },
  );

test("compact entries are grouped by name, with the common content once and a line for each alert", () => {
  const alerts = [
    createHostAlert("Down", "db-1", "The primary is gone", { severity: "critical" }),
    createHostAlert("HighCPU", "web-1"),
    createResolvedAlert(createHostAlert("Slow", "api-1", "p99 was 3 s"), 5),
    createHostAlert("HighCPU", "web-2"),
    createResolvedAlert(createHostAlert("Slow", "api-2", "p99 was 4 s"), 7),
  ];
  const { text, fallbackText, links } = renderDigest(
    alerts.map((alert) => createNotification(alert)),
    { remainingAlertCount: 12 },
  );
  expect(text.split("\n")).toEqual([
    "🔴 3 firing, 2 resolved",
    "Down, HighCPU ×2",
    "12 alerts to follow",
    "🔴 Down · 1 firing · critical · Details",
    "The primary is gone",
    "instance=db-1 · job=node · channel=devops · since 14 Mar 09:26 UTC",
    "",
    "🟠 HighCPU · 2 firing · warning · Details",
    "HighCPU on {instance}",
    "job=node · channel=devops · since 14 Mar 09:26 UTC",
    "instance:",
    "• web-1",
    "• web-2",
    "",
    "✅ Slow · 2 resolved · was warning · Details",
    "job=node · channel=devops",
    "instance:",
    "• api-1 — p99 was 3 s — 14 Mar 09:26–09:31 UTC, lasted 5m",
    "• api-2 — p99 was 4 s — 14 Mar 09:26–09:33 UTC, lasted 7m",
  ]);
  expect(fallbackText).toBe("🔴 3 firing, 2 resolved — Down, HighCPU ×2");
  expect(decodeURIComponent(links[0])).toBe(
    'https://alertmanager.example.com/#/alerts?filter={alertname="Down"}',
  );
  expect(links[2]).toBe(alerts[2].generatorURL);
});

test("alerts with different labels are listed with label names and values", () => {
  const alerts = [
    createFiringAlert("A", { pod: "p1" }),
    createFiringAlert("A", { node: "n1" }),
    createFiringAlert("A"),
  ];
  expect(renderDigest([createNotification(alerts)]).text).toContain("• no other labels\n• node=n1\n• pod=p1");
});

test("full entries come first and have the content of their cards", () => {
  const full = [
    createRenderInput(createNotification(createHostAlert("Down", "db-1")), {
      mentions: ["all"],
      waitedMs: 120_000,
    }),
  ];
  const message = renderDigest([createNotification(createHostAlert("Slow", "api-1"))], {
    full,
    getThreadKey: (inputCount) => `t${inputCount}`,
  });
  expect(message.text).toMatch(
    /Sent 2m late.*Firing: Down.*All about db-1.*Source · Silence.*Slow · 1 firing/s,
  );
  expect(message).toMatchObject({ alertCount: 2, mentions: ["all"], threadKey: "t2" });
});

test("an input that does not fit adds no mentions, and alone it produces no digest", () => {
  const tooLarge = createRenderInput(
    createNotification(createFiringAlert("B", { big: "x".repeat(40_000) })),
    { mentions: ["all"] },
  );
  expect(
    renderDigest([], { compact: [createRenderInput(createNotification(createFiringAlert("A"))), tooLarge] }),
  ).toMatchObject({
    alertCount: 1,
    mentions: [],
  });
  expect(
    renderer.renderDigest({
      full: [],
      compact: [tooLarge],
      remainingAlertCount: 0,
      getThreadKey: () => undefined,
    }),
  ).toBeUndefined();
});

test("the digest template writes one entry, and the built-in entry replaces it if it fails", () => {
  const backlog = [
    createNotification(createHostAlert("A", "<1>")),
    createNotification(createHostAlert("B", "2")),
  ];
  const customRenderer = createRenderer({
    digest: "<b>{{ .GroupLabels.alertname }}</b> {{ .CommonLabels.instance }}",
  });
  expect(renderDigest(backlog, {}, customRenderer).text).toBe("🟠 2 firing\nA, B\nA <1>\nB 2");
  const fallback = renderDigest(backlog, {}, createRenderer({ digest: "{{ index .Alerts 3 }}" }));
  expect(fallback).toMatchObject({
    alertCount: 2,
    text: renderDigest(backlog).text,
    failure: { code: "execution_failed", problem: { source: "templates.digest", line: 1 } },
  });
});

test("events are listed by title, and are never described as firing", () => {
  const { text, links } = renderDigest([
    createEventNotification({ title: "One" }),
    createEventNotification({ title: "Two" }),
  ]);
  expect(text).toMatch(/^🔵 2 events.*• One — octocat\n• Two — octocat$/s);
  expect(text).not.toContain("firing");
  expect(links).toHaveLength(2);
});

const HOSTS = generateNames("node-eu-west-1-", 5000);
const createCpuAlert = (name, host, index) =>
  createHostAlert(name, `${host}:9100`, `CPU usage is ${80 + (index % 20)}.${index % 7}% on ${host}:9100`);
const alertsWithFewNames = HOSTS.slice(0, 1000).map((host, index) =>
  createCpuAlert(`HighCPU${index % 5}`, host, index),
);
const alertsWithManyNames = HOSTS.slice(0, 1000).map((host, index) =>
  createCpuAlert(`ServiceLevelObjectiveBurn${index}`, host, index),
);

test.each([
  ["1,000 groups of a few names", alertsWithFewNames.map((alert) => [alert]), 4],
  [
    "their resolutions",
    alertsWithFewNames.map((alert, index) => [createResolvedAlert(alert, index % 90)]),
    5,
  ],
  ["1,000 different names", alertsWithManyNames.map((alert) => [alert]), 13],
  ["one group of 5,000", [HOSTS.map((host, index) => createCpuAlert("HighCPU", host, index))], 16],
])("a storm of %s names every alert in few messages", (_, groups, maxMessageCount) => {
  const messages = renderAllDigests(
    renderer,
    groups.map((alerts) => createNotification(alerts)),
  ).map(parseChatMessage);
  expect(messages.length).toBeLessThanOrEqual(maxMessageCount);
  const hostNames = new Set(messages.flatMap(({ text }) => text.match(/node-eu-west-1-\d+/g)));
  expect(hostNames.size).toBe(groups.flat().length);
});
