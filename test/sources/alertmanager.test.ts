import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ZERO_TIME } from "../../src/model/notification.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { PayloadError } from "../../src/sources/payload.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../support/payloads.ts";

const parsePayload = (json) => parseAlertmanagerPayload(json, "dispatch");
const parseAlert = (alert, fields = {}) => parsePayload({ alerts: [alert], ...fields }).alerts[0];

test("keeps every field that Alertmanager sends", () => {
  const payload = createPayload([
    createFiringAlert("Disk", { instance: "a" }),
    createResolvedAlert(createFiringAlert("Disk", { instance: "b" })),
  ]);
  const { receiver, groupKey, groupLabels, externalURL, alerts, commonLabels, commonAnnotations } = payload;
  const common = { labels: commonLabels, annotations: commonAnnotations };
  expect(parsePayload(payload)).toMatchObject({
    receiver,
    groupKey,
    groupLabels,
    externalURL,
    alerts,
    common,
  });
});

test("requires only an alert's labels", () => {
  const { labels, fingerprint } = createFiringAlert("Disk");
  expect(parseAlert({ labels })).toMatchObject({ status: "firing", startsAt: ZERO_TIME, fingerprint });
});

test("identifies an alert by its labels in any order, not by the fingerprint that was sent", () => {
  const getAlertId = (labels) => parseAlert({ labels, fingerprint: "same" }).id;
  expect(getAlertId({ a: "1", b: "2" })).toBe(getAlertId({ b: "2", a: "1" }));
  expect(getAlertId({ a: "1", b: "2" })).not.toBe(getAlertId({ a: "1b2" }));
});

test("distinguishes alerts without labels by their annotations", () => {
  expect(parseAlert({ annotations: { summary: "a" } }).id).not.toBe(
    parseAlert({ annotations: { summary: "b" } }).id,
  );
});

test("parses keys and statuses in any letter case, and preserves the case of label names", () => {
  expect(
    parsePayload({ Receiver: "r", ALERTS: [{ Status: " Resolved", Labels: { Job: "x" } }] }),
  ).toMatchObject({
    receiver: "r",
    alerts: [{ status: "resolved", labels: { Job: "x" } }],
  });
});

test("parses null as an empty map, and numbers and booleans as text", () => {
  const alert = parseAlert({ labels: { port: 80, up: false, gone: null }, annotations: null });
  expect([alert.labels, alert.annotations]).toEqual([{ port: "80", up: "false", gone: "" }, {}]);
});

test.each([
  ["resolved", undefined, "resolved"],
  ["firing", "2020-01-01T00:00:00Z", "resolved"],
  ["firing", "2999-01-01T00:00:00Z", "firing"],
  [undefined, ZERO_TIME, "firing"],
])(
  "without a status, in a group that is %s and with endsAt %s, an alert is %s",
  (status, endsAt, expected) => {
    expect(parseAlert({ endsAt }, { status }).status).toBe(expected);
  },
);

test.each([
  [0, ""],
  [undefined, ""],
  [42, "42"],
])("parses the group key %j as %j", (groupKey, key) => {
  expect(parsePayload({ groupKey, alerts: [{}] }).groupKey).toBe(key);
});

test("parses a count that is written as text", () => {
  expect(parsePayload({ truncatedAlerts: "3", alerts: [{}] }).truncatedAlerts).toBe(3);
});

test("keeps Grafana's fields, without the values that are not numbers", () => {
  const alert = { panelURL: "https://g/p", values: { A: 1.5, B: null } };
  const { grafana, alerts } = parsePayload({ orgId: 1, title: "t", state: "alerting", alerts: [alert] });
  expect(grafana).toEqual({ orgId: 1, title: "t", message: "", state: "alerting" });
  expect([alerts[0].grafana.panelURL, alerts[0].grafana.values]).toEqual(["https://g/p", { A: 1.5 }]);
});

test.each([
  [{}, "alerts: expected a list of at least one alert"],
  [{ alerts: [] }, "alerts: expected a list of at least one alert"],
  [{ alerts: [{}, 3] }, "alerts[1]: expected a JSON object"],
  [{ alerts: [{ labels: { a: [] } }] }, "alerts[0].labels.a: expected a string"],
  [{ alerts: [{ status: "pending" }] }, 'alerts[0].status: expected "firing" or "resolved"'],
  [{ alerts: [{ startsAt: "yesterday" }] }, "alerts[0].startsAt: expected a time"],
  [[{ labels: {} }], "a bare list is what Prometheus and vmalert send"],
  [{ ruleName: "x", evalMatches: [] }, "Grafana's legacy alerting"],
])("rejects %j with the field and the cause", (json, message) => {
  expect(() => parsePayload(json)).toThrow(message);
});

test("rejects a group of more than 100,000 alerts", () => {
  expect(() => parsePayload({ alerts: Array(100_001).fill({}) })).toThrow("more than 100000 alerts");
});

test("any value in any field produces a notification or a PayloadError", async () => {
  const payload = { ...createPayload(createFiringAlert("Disk")), orgId: 1 };
  const [groupKeys, alertKeys] = [Object.keys(payload), [...Object.keys(payload.alerts[0]), "values"]];
  const createOverrides = (keys) => fc.dictionary(fc.constantFrom(...keys), fc.jsonValue(), { maxKeys: 1 });
  await fc.assert(
    fc.property(createOverrides(groupKeys), createOverrides(alertKeys), (groupOverrides, alertOverrides) => {
      try {
        return (
          parsePayload({
            ...payload,
            alerts: [{ ...payload.alerts[0], ...alertOverrides }],
            ...groupOverrides,
          }).alerts.length > 0
        );
      } catch (error) {
        return error instanceof PayloadError;
      }
    }),
    { seed: 5, numRuns: 500 },
  );
});
