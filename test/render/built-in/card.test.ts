import { expect, test } from "vitest";
import { parseAlertmanagerPayload } from "../../../src/sources/alertmanager/parser.ts";
import { createFiringAlert, createResolvedAlert } from "../../support/payloads.ts";
import {
  createEventNotification,
  createNotification,
  createRenderer,
  renderChatMessage,
} from "../fixtures.ts";

const renderer = createRenderer();
const renderCard = (alerts, fields = {}, inputFields = {}) =>
  renderChatMessage(renderer, createNotification(alerts, fields), inputFields);
const getSilenceFilter = (url) => new URLSearchParams(url.split("?")[1]).get("filter");

const DISK_ALERT = createFiringAlert(
  "DiskFull",
  { severity: "critical", instance: "db-1" },
  {
    annotations: {
      summary: "Disk is 97% full",
      description: "Two hours left.\nSee /var & <tmp>.",
      runbook_url: "https://wiki.example.com/disk",
      dashboard_url: "https://grafana.example.com/d/disk",
      owner: "storage",
    },
  },
);

test("a firing alert has a status, summary, details and links", () => {
  const { text, fallbackText, links, alertCount } = renderCard(DISK_ALERT);
  expect(text.split("\n")).toEqual([
    "🔴 Firing: DiskFull",
    "critical · db-1",
    "Disk is 97% full",
    "Two hours left.",
    "See /var & <tmp>.",
    "owner: storage",
    "instance=db-1 · job=node · channel=devops",
    "firing since 14 Mar 09:26 UTC",
    ...["Runbook", "Dashboard", "Source", "Silence"],
  ]);
  expect(fallbackText).toBe("🔴 Firing: DiskFull — db-1: Disk is 97% full");
  expect(links.slice(0, 3)).toEqual([
    DISK_ALERT.annotations.runbook_url,
    DISK_ALERT.annotations.dashboard_url,
    DISK_ALERT.generatorURL,
  ]);
  expect(links[3]).toMatch(/^https:\/\/alertmanager.example.com\/#\/silences\/new\?/);
  expect(getSilenceFilter(links[3])).toBe(
    '{alertname="DiskFull",channel="devops",instance="db-1",job="node",severity="critical"}',
  );
  expect(alertCount).toBe(1);
});

test("the subtitle has the location unless the summary has it, and a count only for several alerts", () => {
  const getSubtitle = (alerts) => renderCard(alerts).text.split("\n")[1];
  const alertWithHostInSummary = { ...DISK_ALERT, annotations: { summary: "db-1 is full" } };
  expect(getSubtitle(alertWithHostInSummary)).toBe("critical");
  expect(renderCard(alertWithHostInSummary).fallbackText).toBe("🔴 Firing: DiskFull — db-1 is full");
  expect(getSubtitle(createResolvedAlert(DISK_ALERT))).toBe("was critical · db-1");
  const createAlert = (disk) => createFiringAlert("A", { instance: "10.0.0.1:9100", pod: "api-0", disk });
  expect(getSubtitle([createAlert("a"), createAlert("b")])).toBe("warning · 2 firing · api-0");
});

test("a resolved alert has its start, end and duration, and no silence link", () => {
  const { text, title } = renderCard(createResolvedAlert(DISK_ALERT, 125));
  expect(title).toBe("✅ Resolved: DiskFull");
  expect(text).toContain("resolved 14 Mar 09:26–11:31 UTC, lasted 2h 5m");
  expect(text).not.toMatch(/firing|silence/i);
  expect(renderCard(createResolvedAlert(DISK_ALERT, 1500)).text).toContain(
    "14 Mar 09:26 UTC – 15 Mar 10:26 UTC, lasted 1d 1h",
  );
});

test("times are in the configured zone, or else as sent", () => {
  expect(
    renderChatMessage(createRenderer({ timezone: "America/New_York" }), createNotification(DISK_ALERT)).text,
  ).toContain("05:26 EDT");
  expect(renderCard({ ...DISK_ALERT, startsAt: "2026-03-14T09:26:53.123456789+05:30" }).text).toContain(
    "09:26 +0530",
  );
});

test("a group has the common content once, then each alert's own content, firing alerts first", () => {
  const createAlert = (instance) => createFiringAlert("Down", { instance });
  const { text } = renderCard([createResolvedAlert(createAlert("web-1")), createAlert("web-2")]);
  expect(text.split("\n").slice(0, -2)).toEqual([
    "🟠 Firing: Down",
    "warning · 1 firing, 1 resolved",
    "A threshold was crossed",
    "job=node · channel=devops",
    "",
    "🟠 firing · instance=web-2",
    "since 14 Mar 09:26 UTC",
    "",
    "✅ resolved · instance=web-1",
    "14 Mar 09:26–09:38 UTC, lasted 12m",
  ]);
});

test("alerts of different names each get their own silence link", () => {
  const { title, links } = renderCard([
    createFiringAlert("A", { "odd name": 'say "hi"\\' }),
    createFiringAlert("B"),
  ]);
  expect(title).toBe("🟠 Firing: A, B");
  expect(links.filter((url) => url.includes("silences")).map(getSilenceFilter)).toEqual([
    '{alertname="A",channel="devops",job="node","odd name"="say \\"hi\\"\\\\",severity="warning"}',
    '{alertname="B",channel="devops",job="node",severity="warning"}',
  ]);
});

test.each([
  "",
  "/graph?g0.expr=up",
  "?orgId=1",
  "prometheus:9090/graph",
  "http://:9093",
  "javascript:alert(1)",
  "https:///x",
])("the invalid URL %j is omitted", (url) =>
  expect(renderCard(createFiringAlert("A", {}, { generatorURL: url }), { externalURL: url }).links).toEqual(
    [],
  ),
);

test("a plain-HTTP link is inline, where Chat does not rewrite it", () => {
  const generatorURL = "http://prometheus:9090/graph?a=1&b=2";
  const { links, body } = renderCard(createFiringAlert("A", {}, { generatorURL }), { externalURL: "" });
  expect(links).toEqual([generatorURL]);
  expect(body).not.toContain("openLink");
});

test("a runbook that is not a URL is shown as text", () => {
  expect(renderCard(createFiringAlert("A", {}, { annotations: { runbook: "ask the DBA" } })).text).toContain(
    "runbook: ask the DBA",
  );
});

test("Grafana's own links and values are used", () => {
  const urls = { dashboardURL: "https://g.example.com/d", silenceURL: "https://g.example.com/silence" };
  const { links, text } = renderCard(
    createFiringAlert("A", {}, { ...urls, generatorURL: "", values: { B: 9.5 } }),
    {
      orgId: 1,
    },
  );
  expect(links).toEqual(Object.values(urls));
  expect(text).toContain("values: B=9.5");
});

test("an alert without fields and annotations that only the group has are rendered", () => {
  const renderPayload = (body) =>
    renderChatMessage(renderer, parseAlertmanagerPayload(body, "dispatch")).text;
  expect(renderPayload({ alerts: [{}] })).toBe("🟠 Firing: Alert\nfiring");
  const common = { commonLabels: { alertname: "Backup" }, commonAnnotations: { summary: "It failed" } };
  expect(renderPayload({ ...common, alerts: [{ labels: { host: "a" } }] })).toMatch(
    /Firing: Backup.*It failed\nhost=a/s,
  );
});

test("notes that it is late, continued or truncated", () => {
  expect(renderCard(DISK_ALERT, {}, { waitedMs: 5000 }).text).not.toContain("late");
  expect(
    renderCard(DISK_ALERT, { truncatedAlerts: 7 }, { waitedMs: 754_000, isContinued: true }).text,
  ).toContain("Sent 12m 34s late · Continued from an earlier message · 7 alerts truncated");
});

test.each([false, true])("carries the thread and the configured mentions (plain: %s)", (isPlain) => {
  const inputFields = { isPlain, thread: "t1", mentions: ["all", "users/123", "123"] };
  expect(renderCard(DISK_ALERT, {}, inputFields)).toMatchObject({
    threadKey: "t1",
    mentions: ["all", "123"],
    hasCard: !isPlain,
  });
});

test("the plain message has all the content", () => {
  const { text, links } = renderCard(DISK_ALERT, {}, { isPlain: true });
  for (const part of [
    "Firing: DiskFull",
    "critical",
    "97% full",
    "owner: storage",
    "instance=db-1",
    "09:26",
  ]) {
    expect(text).toContain(part);
  }
  expect(links).toEqual(renderCard(DISK_ALERT).links);
});

test("an event has its own layout", () => {
  const { text, links } = renderChatMessage(renderer, createEventNotification());
  expect(text.split("\n")).toEqual([
    "Pull request opened: Add retries",
    "Tries three times.",
    "Repository: acme/api",
    "by octocat · 14 Mar 09:26 UTC",
    "Open",
  ]);
  expect(links).toEqual(["https://github.example.com/acme/api/pull/7"]);
  expect(
    renderChatMessage(renderer, createEventNotification({ title: "Deploy" }, { severity: "error" })).title,
  ).toBe("🔴 Deploy");
  expect(renderChatMessage(renderer, createEventNotification(), { isPlain: true }).text).not.toMatch(
    /firing|silence/i,
  );
});
