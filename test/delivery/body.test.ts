import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseBody, serializeBody } from "../../src/delivery/body.ts";
import { computeAlertId } from "../../src/model/notification.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";

const name = fc.constantFrom("a", "b", "1", "__proto__");
const value = fc.constantFrom("", "x", '"é"');
const pairs = fc.array(fc.tuple(name, value), { maxLength: 3 }).map(Object.fromEntries);
const alerts = fc.array(fc.record({ labels: pairs, annotations: pairs, generatorURL: value }), {
  minLength: 1,
});

test("a body round-trips, and contains every label pair as a searchable substring", async () => {
  await fc.assert(
    fc.property(alerts, (alerts) => {
      const notification = parseAlertmanagerPayload({ alerts }, "dispatch");
      const { body } = serializeBody(notification);
      expect(JSON.stringify(parseBody(body))).toBe(JSON.stringify(notification));
      for (const pair of alerts.flatMap(({ labels }) => Object.entries(labels))) {
        expect(body).toContain(pair.map((text) => JSON.stringify(text)).join(":"));
      }
    }),
    { seed: 8, numRuns: 1000 },
  );
});

test("similar alerts are stored compactly, but `bytes` reports their full size", () => {
  const payload = createPayload(
    generateNames("host", 100).map((instance) => createFiringAlert("Down", { instance })),
  );
  const notification = parseAlertmanagerPayload(payload, "dispatch");
  const { body, bytes } = serializeBody(notification);
  const fullLength = JSON.stringify(notification).length;
  expect(body.length / fullLength).toBeLessThan(0.65);
  expect(bytes / fullLength).toBeCloseTo(1, 1);
});

test("two alerts have the same id only if they have the same labels, in any order", async () => {
  const serializeSorted = (labels) => JSON.stringify(Object.entries(labels).sort());
  await fc.assert(
    fc.property(pairs, pairs, (labels, otherLabels) => {
      expect(computeAlertId(Object.fromEntries(Object.entries(labels).reverse()))).toBe(
        computeAlertId(labels),
      );
      expect(computeAlertId(labels) === computeAlertId(otherLabels)).toBe(
        serializeSorted(labels) === serializeSorted(otherLabels),
      );
    }),
    { seed: 8, numRuns: 1000 },
  );
});
