import { expect, onTestFinished, test } from "vitest";
import { Simulation } from "../delivery/simulation.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";

/** Runs on a fake clock. The simulation validates bodies as Google Chat messages, so its violations are ignored. */
async function startSimulation(devops) {
  const simulation = await Simulation.start({ routes: { devops } });
  onTestFinished(() => simulation.close());
  const getRequestSeconds = () =>
    simulation.requests.map(({ at }) => (at - simulation.requests[0].at) / 1000);
  return { simulation, getRequestSeconds };
}

test("Teams gets an incident's first alerts a second apart, each on its own card", async () => {
  const { simulation, getRequestSeconds } = await startSimulation({ type: "teams" });
  await simulation.postAll(generateNames("Down", 4).map((name) => createPayload(createFiringAlert(name))));
  await simulation.drain();
  expect(getRequestSeconds().map(Math.round)).toEqual([0, 1, 2, 3]);
});

test("Teams never gets more than 25 messages in 5 minutes, across restarts too", async () => {
  const { simulation, getRequestSeconds } = await startSimulation({ type: "teams" });
  const names = generateNames("Down", 240);
  for (const [index, name] of names.entries()) {
    await simulation.post(createPayload(createFiringAlert(name)));
    await simulation.advanceTime(index === 120 ? 400_000 : 3000);
    if (index % 50 === 8) await simulation.restart("crash");
  }
  expect(await simulation.drain()).toBeLessThan(21);
  const times = getRequestSeconds();
  expect(Math.min(...times.slice(25).map((time, index) => time - times[index]))).toBeGreaterThanOrEqual(300);
  expect(new Set(simulation.requests.flatMap(({ body }) => body.match(/Down\d{6}/g))).size).toBe(
    names.length,
  );
});

test("min_interval disables the burst", async () => {
  const { simulation, getRequestSeconds } = await startSimulation({
    type: "teams",
    min_interval: "24s",
    digest: false,
  });
  await simulation.postAll([createPayload(createFiringAlert("A")), createPayload(createFiringAlert("B"))]);
  await simulation.drain();
  expect(getRequestSeconds().map(Math.round)).toEqual([0, 24]);
});

test.each(["discord", "slack", "teams"])("a storm of 1,000 groups drains on %s within 30 s", async (type) => {
  const { simulation } = await startSimulation({ type });
  const hosts = generateNames("host", 1000);
  await simulation.postAll(
    hosts.map((instance, index) => ({
      ...createPayload(createFiringAlert(`Down${index % 7}`, { instance })),
      groupKey: instance,
    })),
  );
  const drainSeconds = await simulation.drain();
  expect(drainSeconds).toBeLessThan(30);
  expect(new Set(simulation.requests.flatMap(({ body }) => body.match(/host\d{6}/g))).size).toBe(1000);
});
