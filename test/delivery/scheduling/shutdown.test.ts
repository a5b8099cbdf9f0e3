import { expect, test } from "vitest";
import { generateNames } from "../../support/payloads.ts";
import { createSingleAlertPayload } from "../fixtures.ts";
import { startSimulation } from "../simulation.ts";

test("a shutdown starts no request whose response would arrive after shutdown_timeout", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  const names = generateNames("Slow", 4);
  simulation.latencyMs = 2900;
  await simulation.postAll(names.map((name) => createSingleAlertPayload(name)));

  await simulation.restart("stop");
  await simulation.drain();

  expect(names.map((name) => simulation.findMessages(name).length)).toEqual([1, 1, 1, 1]);
});
