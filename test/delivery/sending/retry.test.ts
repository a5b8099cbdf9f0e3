import { expect, onTestFinished, test, vi } from "vitest";
import { SqliteStore } from "../../../src/store/sqlite/sqlite-store.ts";
import { BAD_KEY } from "../../support/google-chat/mock.ts";
import { createFiringAlert, createPayload, generateNames } from "../../support/payloads.ts";
import { createSingleAlertPayload } from "../fixtures.ts";
import { type Fault, startSimulation } from "../simulation.ts";

const getGapsMs = ({ requests }) =>
  requests.slice(1).map((request, index) => request.at - requests[index].at);
const getDeadLetterNames = async (simulation) =>
  (await simulation.searchDeliveries({ states: ["dead"] })).flatMap(({ body }) =>
    JSON.parse(body).alerts.map(({ labels }) => labels.instance ?? labels.alertname),
  );

test("backs off the whole destination in an outage, doubling up to retry_max_backoff", async () => {
  const simulation = await startSimulation({ defaults: { retry_backoff: "2s", retry_max_backoff: "16s" } });
  simulation.injectFault = () => 503;
  await simulation.postAll(generateNames("Group", 4).map((name) => createSingleAlertPayload(name)));
  await simulation.advanceTime(70_000);
  for (const [index, backoffMs] of [2000, 4000, 8000, 16_000, 16_000].entries()) {
    expect(getGapsMs(simulation)[index]).toBeGreaterThanOrEqual(0.75 * backoffMs);
    expect(getGapsMs(simulation)[index]).toBeLessThanOrEqual(backoffMs + 25);
  }
});

test("respects Retry-After for the whole space, across a restart", async () => {
  const simulation = await startSimulation({ routes: { devops: { space: "S" }, data: { space: "S" } } });
  simulation.injectFault = () =>
    simulation.requests.length === 1 ? { status: 429, retryAfter: 40 } : undefined;
  await simulation.postAll([
    createSingleAlertPayload("One"),
    createSingleAlertPayload("Two", { channel: "data" }),
  ]);
  await simulation.advanceTime(5000);
  await simulation.restart("crash");
  await simulation.drain();
  expect(getGapsMs(simulation)[0]).toBeGreaterThanOrEqual(40_000);
  expect(simulation.messages).toHaveLength(2);
});

test("does not extend Retry-After if the clock moves back across a restart", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = () =>
    simulation.requests.length === 1 ? { status: 429, retryAfter: 40 } : undefined;
  await simulation.post(createSingleAlertPayload("One"));
  await simulation.advanceTime(5000);
  vi.setSystemTime(Date.now() - 5 * 3_600_000);
  await simulation.restart("crash");
  await simulation.advanceTime(30_000);
  expect(simulation.messages).toHaveLength(0);
  await simulation.advanceTime(15_000);
  expect(simulation.messages).toHaveLength(1);
});

test("sends other groups promptly, however long a poison message has failed", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = ({ text }) => (text.includes("Poison") ? 500 : undefined);
  await simulation.post(createSingleAlertPayload("Poison", { severity: "critical" }));
  await simulation.advanceTime(600_000);
  for (const name of generateNames("Healthy", 5)) {
    await simulation.post(createSingleAlertPayload(name, { severity: "info" }));
    await simulation.advanceTime(3100);
    expect(simulation.getStatuses(name)).toEqual(["firing"]);
  }
});

test("finds the entry that makes a digest fail, and delivers the others", async () => {
  const simulation = await startSimulation();
  const names = generateNames("Group", 200);
  simulation.injectFault = ({ text }) => (text.includes(names[77]) ? 500 : undefined);
  await simulation.postAll(names.map((name) => createSingleAlertPayload(name)));
  await simulation.advanceTime(60_000);
  expect(names.filter((name) => simulation.getStatuses(name).length !== 1)).toEqual([names[77]]);
});

test("bisects a rejected digest until the entry is isolated, and retries it as a plain message", async () => {
  const simulation = await startSimulation();
  const names = generateNames("Group", 200);
  simulation.injectFault = ({ text }) => (text.includes(names[77]) ? 400 : undefined);
  await simulation.postAll(names.map((name) => createSingleAlertPayload(name)));
  await simulation.drain(40_000);
  expect(names.filter((name) => simulation.getStatuses(name).length !== 1)).toEqual([names[77]]);
  expect(await getDeadLetterNames(simulation)).toEqual([names[77]]);
  expect(simulation.requests.findLast(({ text }) => text.includes(names[77])).body).not.toContain("cardsV2");
});

test("dead-letters only the rejected alert of a large group", async () => {
  const simulation = await startSimulation();
  const hosts = generateNames("host", 3000);
  simulation.injectFault = ({ text }) => (text.includes(hosts[1500]) ? 400 : undefined);
  await simulation.post(createPayload(hosts.map((instance) => createFiringAlert("Down", { instance }))));
  await simulation.drain(90_000);
  expect(await getDeadLetterNames(simulation)).toEqual([hosts[1500]]);
  const deliveredHosts = simulation.messages.flatMap(({ text }) => [...new Set(text.match(/host\d{6}/g))]);
  expect(deliveredHosts.sort()).toEqual(hosts.toSpliced(1500, 1));
});

test("dead-letters attempted and unattempted groups once an outage has lasted retry_for", async () => {
  const simulation = await startSimulation({ defaults: { retry_for: "5m", digest: false } });
  simulation.injectFault = () => "reset";
  await simulation.postAll(generateNames("Group", 50).map((name) => createSingleAlertPayload(name)));
  await simulation.advanceTime(290_000);
  await simulation.post(createSingleAlertPayload("Fresh"));
  expect(await getDeadLetterNames(simulation)).toEqual([]);
  await simulation.advanceTime(75_000);
  expect((await getDeadLetterNames(simulation)).sort()).toEqual(generateNames("Group", 50));
});

test("does not count the time before the first attempt toward retry_for", async () => {
  const simulation = await startSimulation({ defaults: { retry_for: "1m", min_interval: "10m" } });
  await simulation.postAll([createSingleAlertPayload("First"), createSingleAlertPayload("Second")]);
  await simulation.advanceTime(100);
  simulation.injectFault = () => (simulation.requests.length === 2 ? 503 : undefined);
  await simulation.drain();
  expect(simulation.getStatuses("Second")).toEqual(["firing"]);
});

test("counts retries across a restart", async () => {
  const simulation = await startSimulation({ defaults: { retry_count: 3 } });
  simulation.injectFault = () => 502;
  await simulation.post(createSingleAlertPayload("Failing"));
  await simulation.advanceTime(1500);
  await simulation.restart("crash");
  await simulation.drain();
  expect(simulation.requests).toHaveLength(4);
  expect(await getDeadLetterNames(simulation)).toEqual(["Failing"]);
});

test("dead-letters the queue of a destination that a reload removes", async () => {
  const simulation = await startSimulation({ routes: { devops: {}, data: {} } });
  simulation.injectFault = () => 503;
  await simulation.post(createSingleAlertPayload("Orphaned"));
  simulation.reload({ routes: { data: {} } });
  await simulation.advanceTime(3000);
  const [deadLetter] = await simulation.searchDeliveries({ states: ["dead"] });
  expect(JSON.parse(deadLetter.record).reason).toBe("the destination was removed from the config");
});

test("sends waiting deliveries exactly once to the corrected URL after a reload", async () => {
  const simulation = await startSimulation({ routes: { devops: { space: "Wrong" } } });
  simulation.injectFault = ({ space }) => (space === "Wrong" ? "hang" : undefined);
  await simulation.postAll([createSingleAlertPayload("First"), createSingleAlertPayload("Second")]);
  await simulation.advanceTime(100);
  for (const space of ["Other", "Right"]) simulation.reload({ routes: { devops: { space } } });
  await simulation.advanceTime(15_000);
  expect(simulation.messages.map(({ space }) => space)).toEqual(["Right", "Right"]);
});

test("does not count the time during which the process was stopped toward retry_for", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = () => (simulation.requests.length <= 2 ? 503 : undefined);
  await simulation.post(createPayload(createFiringAlert("DiskFull")));
  await simulation.advanceTime(100);
  simulation.shiftWallClock(25 * 3_600_000);
  await simulation.restart("crash");
  await simulation.drain();
  expect(simulation.errors).toEqual([]);
  expect(simulation.getStatuses("DiskFull")).toEqual(["firing"]);
});

test("backs off the whole destination when an outage returns after one success", async () => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  simulation.injectFault = () => 503;
  await simulation.postAll(generateNames("Storm", 40).map((name) => createPayload(createFiringAlert(name))));
  await simulation.advanceTime(3_600_000);
  const requestCount = simulation.requests.length;
  simulation.injectFault = () => (simulation.requests.length === requestCount + 1 ? undefined : 503);
  await simulation.advanceTime(600_000);
  expect(simulation.requests.length - requestCount).toBeLessThan(40);
});

test("applies Retry-After to every webhook of the space, and to no other space", async () => {
  const simulation = await startSimulation({ routes: { devops: {}, twin: { space: "devops" }, other: {} } });
  simulation.injectFault = () =>
    simulation.requests.length === 1 ? { status: 429, retryAfter: 600 } : undefined;
  await simulation.post(createSingleAlertPayload("First"));
  await simulation.advanceTime(100);
  await simulation.postAll(
    ["twin", "other"].map((channel) => createSingleAlertPayload("Later", { channel })),
  );
  await simulation.advanceTime(60_000);
  expect(simulation.requests.map(({ route }) => route)).toEqual(["devops", "other"]);
});

test("delivers a later notification after retry_for has expired an earlier one", async () => {
  const simulation = await startSimulation({ defaults: { retry_for: "10s" } });
  simulation.connectionFault = "refuse";
  await simulation.deliver(createSingleAlertPayload("Expired"));
  simulation.connectionFault = undefined;
  await simulation.deliver(createSingleAlertPayload("Later"));
  expect(await getDeadLetterNames(simulation)).toEqual(["Expired"]);
  expect(simulation.messages.map(({ title }) => title)).toEqual([expect.stringContaining("Later")]);
});

test("delivers a poison message once it no longer fails", async () => {
  const simulation = await startSimulation();
  const names = ["Poison", ...generateNames("Healthy", 3)];
  simulation.injectFault = ({ text }) => (text.includes("Poison") ? 500 : undefined);
  await simulation.postAll(names.map((name) => createSingleAlertPayload(name)));
  await simulation.advanceTime(30_000);
  expect(names.filter((name) => simulation.findMessages(name).length !== 1)).toEqual(["Poison"]);
  simulation.injectFault = () => undefined;
  await simulation.drain();
  expect(simulation.getStatuses("Poison")).toEqual(["firing"]);
});

test.for([
  { name: "401", fault: 401 },
  { name: "403", fault: 403 },
  { name: "404", fault: 404 },
  { name: "an invalid key", fault: BAD_KEY },
])("dead-letters the whole queue after three rejections with $name", async ({ fault }) => {
  const simulation = await startSimulation({ defaults: { digest: false } });
  const names = generateNames("Waiting", 20);
  simulation.injectFault = () => fault;
  await simulation.postAll(names.map((name) => createSingleAlertPayload(name)));
  await simulation.drain();
  expect(simulation.requests).toHaveLength(3);
  expect((await getDeadLetterNames(simulation)).sort()).toEqual(names);
  simulation.injectFault = () => undefined;
  await simulation.deliver(createSingleAlertPayload("Later"));
  expect(simulation.getStatuses("Later")).toEqual(["firing"]);
});

test("retries the card after a single 401", async () => {
  const simulation = await startSimulation();
  simulation.injectFault = () => (simulation.requests.length === 1 ? 401 : undefined);
  await simulation.deliver(createSingleAlertPayload("DiskFull"));
  expect(simulation.messages).toMatchObject([{ hasCard: true }]);
});

/** Makes the commits of a lease fail while `isFailing` returns true. Call it before the simulation starts. */
function injectCommitFault(isFailing: () => boolean) {
  const { commit } = SqliteStore.prototype;
  const spy = vi.spyOn(SqliteStore.prototype, "commit").mockImplementation(function (batch) {
    return batch.updates && isFailing() ? Promise.reject(new Error("disk full")) : commit.call(this, batch);
  });
  onTestFinished(() => spy.mockRestore());
}

/** Returns while the commit of the third rejection or failure is being retried. */
async function startFailingThirdCommit(fault: Fault, defaults = {}) {
  const store = { isFailing: false };
  injectCommitFault(() => store.isFailing);
  const simulation = await startSimulation({ defaults: { digest: false, ...defaults } });
  simulation.injectFault = () => fault;
  await simulation.postAll(generateNames("Group", 5).map((name) => createSingleAlertPayload(name)));
  await simulation.waitForRequests(3);
  store.isFailing = true;
  await simulation.advanceTime(5000);
  expect(simulation.requests).toHaveLength(3);
  simulation.injectFault = () => undefined;
  return { simulation, store };
}

test("keeps the queue if a reload raises retry_for while the commit of a failure is being retried", async () => {
  const { simulation, store } = await startFailingThirdCommit(503, { retry_for: "2s" });
  simulation.reload({ defaults: { digest: false, retry_for: "1h" } });
  store.isFailing = false;
  await simulation.drain();
  expect(simulation.findMessages("Group000004")).toHaveLength(1);
});

test("leaves the queue to the next lease holder if the lease ends before a rejection is committed", async () => {
  const { simulation, store } = await startFailingThirdCommit(404);
  await simulation.restart("crash");
  store.isFailing = false;
  await simulation.drain();
  expect(await getDeadLetterNames(simulation)).toEqual([]);
  expect(simulation.messages).toHaveLength(5);
});
