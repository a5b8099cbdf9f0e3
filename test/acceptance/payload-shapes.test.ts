import { afterAll, beforeAll, expect, test } from "vitest";
import { getAlertStatus } from "../support/alert-status.ts";
import { Alertyg } from "../support/alertyg.ts";
import { GoogleChat } from "../support/google-chat/mock.ts";
import {
  type AlertPayload,
  createFiringAlert,
  createPayload,
  createResolvedAlert,
  generateNames,
} from "../support/payloads.ts";

let chat: GoogleChat;
let alertyg: Alertyg;
let deliveryCount = 0;

beforeAll(async () => {
  chat = await GoogleChat.start({ intervalMs: 0 });
  const routes = { devops: { webhook_url: chat.webhook(), min_interval: "0s" } };
  alertyg = new Alertyg({ config: { application: { fallback_route: "devops" }, routes } });
  await alertyg.start();
});

afterAll(async () => {
  await alertyg.close();
  await chat.close();
});

/** Sends one group and returns the text and links of its messages, which must be valid cards. */
async function deliverPayload(payload: unknown) {
  const startIndex = chat.messages.length;
  expect(await alertyg.post(payload)).toMatchObject({ status: 202, text: expect.stringContaining("stored") });
  await alertyg.waitForDeliveryCount(++deliveryCount);
  const messages = chat.messages.slice(startIndex);
  expect(chat.violations.splice(0)).toEqual([]);
  expect(messages.map(({ hasCard }) => hasCard)).not.toContain(false);
  const text = messages.map((message) => message.text).join("\n");
  expect(text).not.toMatch(/undefined|NaN|<no value>|<nil>|\[object|Invalid Date|0001|1970/);
  return { text, links: messages.flatMap(({ links }) => links), mentions: [] };
}

const omitKeys = (object: object, ...keys: string[]) =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

test.for(["3", "1", 0, undefined])("accepts the version %j", async (version) => {
  const name = `Version${JSON.stringify(version ?? "None").replaceAll('"', "")}`;
  expect((await deliverPayload({ ...createPayload(createFiringAlert(name)), version })).text).toContain(name);
});

test.for([
  ["absent", "", ""],
  ["0", '"groupKey":0,', '"groupKey":0,'],
  ["too large for a double", '"groupKey":15759275461218033480,', '"groupKey":15759275461218033481,'],
] as const)("keeps two groups apart when groupKey is %s", async ([kind, ...keys]) => {
  const names = generateNames(`Key${kind.length}x`, 2).map((name) => name.replace("0000", ""));
  const bodies = names.map(
    (name, index) =>
      `{${keys[index]}${JSON.stringify(omitKeys(createPayload(createFiringAlert(name)), "groupKey")).slice(1)}`,
  );
  const release = chat.deferNextResponse();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert(`Ahead${kind.length}`)), ...bodies);
  release();
  deliveryCount += 3;
  await alertyg.waitForDeliveryCount(deliveryCount);

  const [first, second] = await Promise.all(names.map((name) => chat.waitForMessage(name)));
  expect(first).not.toBe(second);
});

test.for([
  ["no fingerprint", (alert: AlertPayload) => omitKeys(alert, "fingerprint")],
  ["one fingerprint for all", (alert: AlertPayload) => ({ ...alert, fingerprint: "c4ad6e0d8f1b2a39" })],
  ["no status", (alert: AlertPayload) => omitKeys(alert, "status")],
  ["no endsAt", (alert: AlertPayload) => omitKeys(alert, "endsAt")],
  ["no times", (alert: AlertPayload) => omitKeys(alert, "startsAt", "endsAt")],
  ["no alertname", (alert: AlertPayload) => ({ ...alert, labels: omitKeys(alert.labels, "alertname") })],
  ["null for annotations", (alert: AlertPayload) => ({ ...alert, annotations: null })],
] as const)("delivers each of a group's alerts with %s", async ([kind, transformAlert]) => {
  const payload = createPayload(
    ["host-a", "host-b"].map((instance) => createFiringAlert("Shape", { instance, kind })),
  );
  const delivered = await deliverPayload({
    receiver: kind,
    groupKey: "{}:{}",
    alerts: payload.alerts.map(transformAlert),
  });
  expect([getAlertStatus(delivered, "host-a"), getAlertStatus(delivered, "host-b")]).toEqual([
    "firing",
    "firing",
  ]);
});

test("infers a missing group status from the alerts", async () => {
  const delivered = await deliverPayload(
    omitKeys(createPayload(createResolvedAlert(createFiringAlert("NoGroupStatus"))), "status"),
  );
  expect(getAlertStatus(delivered, "NoGroupStatus")).toBe("resolved");
});

test("delivers a payload that has only alerts with labels", async () => {
  const { text } = await deliverPayload({
    alerts: [{ labels: { host: "bare-a" } }, { labels: { host: "bare-b" } }],
  });
  expect(text).toMatch(/bare-a.*bare-b/s);
});

test("accepts null for every empty map, and a number as a label's value", async () => {
  const alerts = [
    { ...createFiringAlert("x"), labels: { alertname: "Numeric", port: 48213 }, annotations: null },
  ];
  const maps = { groupLabels: null, commonLabels: null, commonAnnotations: null };
  expect(
    (await deliverPayload({ ...createPayload(createFiringAlert("Numeric")), ...maps, alerts })).text,
  ).toContain("48213");
});

test.for(["", "/graph?g0.expr=up", "?orgId=1", "prometheus:9090/graph", "prometheus.example.com/graph"])(
  "omits the unusable generatorURL %j, and an externalURL without a host",
  async (generatorURL) => {
    const name = `Link${generatorURL.length}`;
    const delivered = await deliverPayload(
      createPayload(createFiringAlert(name, {}, { generatorURL }), { externalURL: "http://:9093" }),
    );
    expect(delivered.text).toContain(name);
    expect(delivered.links).toEqual([]);
  },
);

test.for([
  [
    "10,000 characters",
    Array.from({ length: 1250 }, (_, index) => `word${index + 100}`.slice(0, 7)).join(" "),
  ],
  ["quotes and line breaks", 'This alert always fires.\nSee the "DeadMansSnitch"\nintegration in C:\\new.'],
  ["any script", "ディスクが一杯です · Диск заполнен · القرص ممتلئ · 🔥👩‍🚒"],
] as const)("delivers the full text of an annotation with %s", async ([kind, description]) => {
  const { text } = await deliverPayload(
    createPayload(createFiringAlert(kind, {}, { annotations: { description } })),
  );
  expect(text).toContain(description);
});

test("parses nine fractional digits, an offset, and a severity with a capital letter", async () => {
  const startsAt = "2026-03-14T14:56:53.123456789+05:30";
  const { text } = await deliverPayload(
    createPayload(createFiringAlert("Precise", { severity: "Critical" }, { startsAt })),
  );
  expect(text).toContain("14:56");
  expect(text).toMatch(/critical/i);
});

test("delivers a Grafana payload with its links", async () => {
  const links = {
    silenceURL: "https://grafana.example.com/alerting/silence/new?matcher=alertname%3DTestAlert",
    dashboardURL: "https://grafana.example.com/d/abc",
  };
  const alert = { ...createFiringAlert("TestAlert"), ...links, panelURL: "", valueString: "", values: null };
  const grafana = { version: "1", orgId: 1, state: "alerting", title: "[FIRING:1]", message: "**Firing**" };
  const delivered = await deliverPayload({ ...createPayload(alert), ...grafana });
  expect(delivered.links).toEqual(expect.arrayContaining(Object.values(links)));
});

test("accepts a body saved with a byte order mark and CRLF", async () => {
  const body = `\ufeff${JSON.stringify(createPayload(createFiringAlert("Notepad")), null, 2).replaceAll("\n", "\r\n")}`;
  expect((await deliverPayload(body)).text).toContain("Notepad");
});
