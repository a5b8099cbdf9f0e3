import { expect, test } from "vitest";
import { createFiringAlert, createPayload, generateNames } from "../../support/payloads.ts";
import { createHostAlerts, createHugePayload, PER_ALERT_CONFIGS } from "../fixtures.ts";
import { startSimulation } from "../simulation.ts";

test.each(PER_ALERT_CONFIGS)("bisects the rejected digest of one small group, with %j", async (document) => {
  const simulation = await startSimulation(document);
  simulation.injectFault = ({ body }) => (body.includes("host000003") ? 400 : undefined);
  await simulation.post(createPayload(createHostAlerts("DiskFull", 8)));
  await simulation.advanceTime(5000);
  await simulation.post(createPayload(createFiringAlert("Later")));
  await simulation.advanceTime(600_000);
  expect({ requests: simulation.requests.length, later: simulation.findMessages("Later").length }).toEqual({
    requests: expect.toSatisfy((count) => count < 20),
    later: 1,
  });
});

test("sends one card for each group after a storm, while a poison message still fails", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = ({ body }) => (body.includes("Poison") ? 500 : undefined);
  await simulation.postAll(
    ["Poison", ...generateNames("Storm", 1000)].map((name) => createPayload(createFiringAlert(name))),
  );
  await simulation.advanceTime(3_600_000);
  expect(simulation.bridge.waitingGroupCount).toBe(1);
  const annotations = { summary: "Down", description: "Fail over to the standby" };
  await simulation.postAll(
    ["DbDown", "ApiDown"].map((name) =>
      createPayload(createFiringAlert(name, { severity: "critical" }, { annotations })),
    ),
  );
  await simulation.advanceTime(5000);
  expect(simulation.findMessages("DbDown")[0].text).toContain("Fail over to the standby");
});

test("does not accumulate intermittent failures against a large group", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = () => (simulation.requests.length % 3 === 0 ? 503 : undefined);
  await simulation.post(createHugePayload(5000));
  expect(await simulation.drain()).toBeLessThan(60);
});

test("restores the batch size of a large group after the rejections stop", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = () => (simulation.requests.length <= 5 ? 400 : undefined);
  await simulation.post(createHugePayload(3000));
  expect(await simulation.drain()).toBeLessThan(60);
});

test("delivers the rest of a large group if one alert always causes a 500", async () => {
  const simulation = await startSimulation({ defaults: { retry_for: "1h" } });
  simulation.injectFault = ({ body }) => (body.includes("host000003") ? 500 : undefined);
  await simulation.post(createHugePayload(2000));
  await simulation.drain(3 * 3_600_000);
  expect(simulation.deliveredHostCount).toBe(1999);
});

test("does not count a failure toward retry_count for groups that shared a digest with a poison message", async () => {
  const simulation = await startSimulation({ defaults: { retry_count: 3 } });
  simulation.injectFault = ({ body }) => (body.includes("host000003") ? 500 : undefined);
  await simulation.postAll(
    createHostAlerts("NodeDown", 300).map((alert) => createPayload(alert, { groupBy: ["instance"] })),
  );
  await simulation.drain();
  expect(simulation.deliveredHostCount).toBe(299);
});
