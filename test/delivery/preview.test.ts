import { expect, test } from "vitest";
import { previewMessages } from "../../src/delivery/preview.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../support/payloads.ts";
import { createHostAlerts, createHugePayload, createSingleAlertPayload } from "./fixtures.ts";
import { startSimulation } from "./simulation.ts";

const longAlert = createFiringAlert(
  "Verbose",
  { severity: "critical" },
  { annotations: { description: "word ".repeat(8000) } },
);
const mixedAlerts = createHugePayload(600).alerts.map((alert, index) => {
  const labels = { ...alert.labels, severity: ["info", "warning", "critical"][index % 3] };
  return index % 4 === 0 ? createResolvedAlert({ ...alert, labels }) : { ...alert, labels };
});
const removeThreadKey = ({ body }) => body.replace(/"threadKey":"[^"]*"/, "");

test.for([
  { name: "a chunked alert", defaults: {}, payload: createPayload(longAlert) },
  { name: "digests", defaults: {}, payload: createHugePayload(600) },
  { name: "split cards", defaults: { digest: false }, payload: createHugePayload(400) },
  { name: "digests of mixed priorities", defaults: {}, payload: createPayload(mixedAlerts) },
  { name: "cards of mixed priorities", defaults: { digest: false }, payload: createPayload(mixedAlerts) },
  {
    name: "plain messages after a template failure",
    defaults: { digest: false },
    templates: { payload: "{{ index .Alerts 9999 }}" },
    payload: createHugePayload(400),
  },
  {
    name: "per-alert cards",
    defaults: { thread: "alert" },
    payload: createPayload(createHostAlerts("Down", 3)),
  },
])(
  "a preview of $name has the bodies that the worker sends",
  async ({ defaults, templates = {}, payload }) => {
    const simulation = await startSimulation({
      defaults,
      templates,
      routes: { devops: { mention: { critical: ["all"] } } },
    });
    // A preview assumes a healthy destination, which takes one successful attempt.
    await simulation.deliver(createSingleAlertPayload("First"), payload);

    const { destinations, getSeverity } = simulation.bridge.config;
    const messages = previewMessages(
      destinations.get("devops"),
      parseAlertmanagerPayload(payload, "dispatch"),
      getSeverity,
    );

    expect(messages.length).toBeGreaterThan(1);
    expect(messages.map(removeThreadKey)).toEqual(simulation.requests.slice(1).map(removeThreadKey));
  },
);
