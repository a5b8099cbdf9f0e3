import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createFiringAlert, createPayload, createResolvedAlert, generateNames } from "../support/payloads.ts";
import { createSingleAlertPayload } from "./fixtures.ts";
import { startSimulation } from "./simulation.ts";

/** A shift of the wall clock expires the saved rate limiter state, so the interval must elapse first. */
const RATE_LIMIT_INTERVAL_MS = 1000;
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

test("suppresses a repeated resolution for resolved_ttl_minutes, and no longer", async () => {
  const simulation = await startSimulation({ application: { resolved_ttl_minutes: 10 } });
  const messageCounts = [];

  for (const gapMinutes of [0, 9, 12]) {
    await simulation.advanceTime(RATE_LIMIT_INTERVAL_MS);
    simulation.shiftWallClock(gapMinutes * MINUTE_MS);
    await simulation.restart("crash");
    await simulation.deliver(createPayload(createResolvedAlert(createFiringAlert("DiskFull"))));
    messageCounts.push(simulation.getStatuses("DiskFull").length);
  }

  expect(messageCounts).toEqual([1, 1, 2]);
});

test("keeps a thread across restarts for six days, but not for eight", async () => {
  const simulation = await startSimulation();
  const alerts = [createFiringAlert("EndsEarly"), createFiringAlert("EndsLate")];
  await simulation.deliver(...alerts.map((alert) => createPayload(alert)));

  for (const [index, gapDays] of [6, 2].entries()) {
    await simulation.advanceTime(RATE_LIMIT_INTERVAL_MS);
    simulation.shiftWallClock(gapDays * DAY_MS);
    await simulation.restart("stop");
    await simulation.deliver(createPayload(createResolvedAlert(alerts[index])));
  }

  expect(simulation.messages.slice(2).map(({ isReply }) => isReply)).toEqual([true, false]);
});

test("a delayed message states its delay, and a prompt one does not", async () => {
  const simulation = await startSimulation();
  simulation.connectionFault = "refuse";
  await simulation.post(createSingleAlertPayload("DiskFull"));
  await simulation.advanceTime(100);

  simulation.connectionFault = undefined;
  simulation.shiftWallClock(43 * MINUTE_MS);
  await simulation.restart("crash");
  await simulation.deliver(createSingleAlertPayload("Prompt"));

  expect(simulation.findMessages("DiskFull")[0].text).toMatch(/43 ?m.*(late|delay)|(late|delay).*43 ?m/i);
  expect(simulation.findMessages("Prompt")[0].text).not.toMatch(/\b(late|delay)/i);
});

test("the store stops growing once its deliveries are older than `history`", async () => {
  const simulation = await startSimulation({ application: { history: "1ms" } });
  const annotations = { description: "A long description. ".repeat(1000) };
  const names = generateNames("Verbose", 100);

  for (const [index, name] of names.entries()) {
    await simulation.deliver(createPayload(createFiringAlert(name, {}, { annotations })));
    if (index % 10 === 9) await simulation.advanceTime(MINUTE_MS);
  }
  await simulation.restart("stop");

  const { dataDir } = simulation;
  const totalBytes = readdirSync(dataDir).reduce((sum, name) => sum + statSync(join(dataDir, name)).size, 0);
  expect(totalBytes).toBeLessThan((names.length * annotations.description.length) / 2);
});
