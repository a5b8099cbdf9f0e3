import { expect, test } from "vitest";
import type { Alertyg } from "../support/alertyg.ts";
import type { GoogleChat } from "../support/google-chat/mock.ts";
import { findFreePort } from "../support/loopback.ts";
import { createFiringAlert, createPayload, createResolvedAlert, generateNames } from "../support/payloads.ts";
import type { RedisServer } from "../support/redis.ts";
import { startReplicas, waitForHealthStatus, waitForHeartbeats } from "../support/replicas.ts";
import { waitUntil } from "../support/wait-until.ts";

/** The timeout is long because tests defer a response while other processes start. */
const SINGLE_MESSAGES = { digest: false, timeout: "60s" };

const createNamedPayload = (name: string, labels = {}) => createPayload(createFiringAlert(name, labels));
const createPayloads = (names: string[], labels = {}) =>
  names.map((name) => createNamedPayload(name, labels));
const countMessages = (chat: GoogleChat, names: string[]) =>
  names.map((name) => chat.findMessages(name).length);
const getSentCounts = (replicas: Alertyg[]) =>
  Promise.all(replicas.map((replica) => replica.getMetric("alertyg_deliveries_total", { result: "ok" })));

/** Returns the ids of the sessions that own a lease. */
async function getOwnerIds(redis: RedisServer): Promise<string[]> {
  const leaseIds = (await redis.call("HVALS", "alertyg:owners")) as string[];
  return [...new Set(leaseIds.map((leaseId) => leaseId.split("/")[0]))];
}

function waitForOwnerCount(redis: RedisServer, count: number) {
  return waitUntil(`${count} lease owners`, async () => (await getOwnerIds(redis)).length === count);
}

async function waitForSentCounts(replicas: Alertyg[], total: number): Promise<number[]> {
  return waitUntil(`${total} sent deliveries`, async () => {
    const counts = await getSentCounts(replicas);
    return counts.reduce((sum, count) => sum + count) >= total && counts;
  });
}

test("with three replicas, a group that is sent to two is delivered once, within the rate limit", async (context) => {
  const routes = { a: {}, b: {}, c: {}, d: { space: "AAAAc" } };
  const defaults = { digest_after: "500ms" };
  const { chat, redis, replicas } = await startReplicas(context, 3, { intervalMs: 200, routes, defaults });
  await waitForOwnerCount(redis, 3);
  const names = generateNames("Alert", 120);
  for (const [index, name] of names.entries()) {
    const payload = createNamedPayload(name, { channel: "abcd"[index % 4] });
    const responses = await Promise.all([0, 1].map((offset) => replicas[(index + offset) % 3].post(payload)));
    expect(responses.map(({ text }) => JSON.parse(text).status).sort()).toEqual(["duplicate", "stored"]);
  }
  await chat.waitForMessages(names);
  await replicas[0].waitForEmptyQueues();
  expect(countMessages(chat, names)).toEqual(names.map(() => 1));
  expect(chat.rateLimitedCount).toBe(0);
  expect((await waitForSentCounts(replicas, 120)).sort()).toEqual([30, 30, 60]);
});

test.for(["SIGKILL", "SIGSTOP", "a restart of Redis"] as const)(
  "after %s, nothing is lost and only the message in flight is repeated",
  async (fault, context) => {
    const { chat, redis, replicas } = await startReplicas(context, 2, {
      intervalMs: 200,
      defaults: SINGLE_MESSAGES,
    });
    const [owner, standby] = replicas;
    const names = generateNames("Alert", 4);
    const sendResponse = chat.deferNextResponse(({ body }) => body.includes(names[1]));
    await standby.postAndExpectAccepted(...createPayloads(names));
    await chat.waitForMessage(names[1]);
    expect(await getSentCounts(replicas)).toEqual([1, 0]);
    // The lease's expiry bounds the failover time.
    const [ownerId] = await getOwnerIds(redis);
    const expiresAt = Number(await redis.call("ZSCORE", "alertyg:sessions", ownerId));
    expect(expiresAt).toBeLessThanOrEqual(Date.now() + 4000);

    if (fault === "SIGKILL") await owner.kill();
    else if (fault === "SIGSTOP") void owner.process.sendSignal(fault);
    else await redis.kill();
    sendResponse();
    if (fault === "a restart of Redis") await redis.start();
    await chat.waitForRequest(3);
    if (fault === "SIGSTOP") void owner.process.sendSignal("SIGCONT");
    await chat.waitForMessages(names);
    if (fault !== "SIGKILL") {
      // After this log line and one more delivery, the old owner has no stale message left to send.
      await owner.waitForLog(/lost its leases/);
      await waitForHealthStatus(owner, 200);
      await owner.postAndExpectAccepted(createNamedPayload("Later"));
      await chat.waitForMessage("Later");
    }
    await waitForHealthStatus(standby, 200);
    await standby.waitForEmptyQueues();
    expect(countMessages(chat, names)).toEqual([1, 2, 1, 1]);
  },
);

test("a replica that shuts down finishes its message and releases its lease before it expires", async (context) => {
  const { chat, redis, replicas } = await startReplicas(context, 2, {
    intervalMs: 200,
    defaults: SINGLE_MESSAGES,
  });
  const names = generateNames("Alert", 3);
  const sendResponse = chat.deferNextResponse();
  await replicas[1].postAndExpectAccepted(...createPayloads(names));
  await chat.waitForMessage(names[0]);
  const exit = replicas[0].stop();
  await replicas[0].waitForLog(/shutting down/);
  sendResponse();
  expect((await exit).code).toBe(0);
  expect(await redis.call("ZCARD", "alertyg:sessions")).toBe(1);
  await chat.waitForMessages(names);
  expect(countMessages(chat, names)).toEqual([1, 1, 1]);
});

test("a replica that joins acquires half of the leases without repeating a message in flight", async (context) => {
  const options = { routes: { a: {}, b: {} }, defaults: SINGLE_MESSAGES };
  const { chat, redis, replicas, addReplica } = await startReplicas(context, 1, options);
  const [namesA, namesB] = [generateNames("A", 5), generateNames("B", 5)];
  const deferredResponses = [chat.deferNextResponse(), chat.deferNextResponse()];
  await replicas[0].postAndExpectAccepted(
    ...createPayloads(namesA, { channel: "a" }),
    ...createPayloads(namesB, { channel: "b" }),
  );
  await chat.waitForRequest(2);
  replicas.push(await addReplica());
  await waitForHeartbeats(redis, "alertyg:", 3);
  for (const sendResponse of deferredResponses) sendResponse();
  await replicas[0].waitForEmptyQueues();
  expect(countMessages(chat, [...namesA, ...namesB])).toEqual(Array(10).fill(1));
  expect(await waitForSentCounts(replicas, 10)).toEqual([6, 4]);
});

test("a replica that can connect to Redis but not to the chat transfers its lease", async (context) => {
  const options = { routes: { a: {}, b: {} }, defaults: { digest: false, retry_max_backoff: "500ms" } };
  const { chat, config, redis, replicas, addReplica } = await startReplicas(context, 1, options);
  const proxy_url = `http://127.0.0.1:${await findFreePort()}`;
  const isolated = await addReplica({ ...config, application: { ...config.application, proxy_url } });
  await waitForOwnerCount(redis, 2);

  const [namesA, namesB] = [generateNames("A", 3), generateNames("B", 3)];
  await isolated.postAndExpectAccepted(
    ...createPayloads(namesA, { channel: "a" }),
    ...createPayloads(namesB, { channel: "b" }),
  );
  await isolated.waitForLog(/another replica/);
  await replicas[0].waitForDeliveryCount(6);
  expect(countMessages(chat, [...namesA, ...namesB])).toEqual(Array(6).fill(1));
  expect(await getOwnerIds(redis)).toHaveLength(1);
});

test("threads and delivered resolutions outlive the replica that sent them", async (context) => {
  const { chat, replicas, addReplica } = await startReplicas(context, 2, {
    application: { duplicate_window: "0s" },
  });
  const alert = createFiringAlert("DiskFull");
  await replicas[1].postAndExpectAccepted(createPayload(alert));
  await replicas[0].waitForDeliveryCount(1);
  await replicas[0].stop();
  await replicas[1].postAndExpectAccepted(createPayload(createResolvedAlert(alert)));
  await replicas[1].waitForDeliveryCount(1);
  await replicas[1].stop();
  const third = await addReplica();
  await third.postAndExpectAccepted(createPayload(createResolvedAlert(alert)));
  await third.waitForEmptyQueues();
  const threadKeys = chat.messages.map(({ request }) => JSON.parse(request.body).thread.threadKey);
  expect(threadKeys).toEqual([threadKeys[0], threadKeys[0]]);
});

test("queue_size limits the total over all replicas", async (context) => {
  const { chat, replicas } = await startReplicas(context, 2, { defaults: { queue_size: 5 } });
  chat.injectFault({ status: 503 });
  const payloads = createPayloads(generateNames("Alert", 20));
  const responses = await Promise.all(payloads.map((payload, index) => replicas[index % 2].post(payload)));
  expect(responses.filter(({ status }) => status === 202)).toHaveLength(5);
});

test.for(["stopped", "unresponsive"])(
  "returns 503 while Redis is %s, and recovers automatically",
  async (fault, context) => {
    const { chat, redis, replicas } = await startReplicas(context, 1);
    const [alertyg] = replicas;
    if (fault === "stopped") await redis.kill();
    else void redis.process.sendSignal("SIGSTOP");
    const response = await alertyg.post(createNamedPayload("Rejected"));
    expect(response.status).toBe(503);
    expect(JSON.parse(response.text).reason).toBe("store_unavailable");
    await waitForHealthStatus(alertyg, 503);
    expect((await alertyg.post(createNamedPayload("Rejected"))).status).toBe(503);
    expect((await alertyg.request("/healthz")).status).toBe(200);
    expect((await alertyg.request("/metrics")).status).toBe(200);

    if (fault === "stopped") await redis.start();
    else void redis.process.sendSignal("SIGCONT");
    await waitForHealthStatus(alertyg, 200);
    await alertyg.postAndExpectAccepted(createNamedPayload("Later"));
    await chat.waitForMessage("Later");
    // The sender got 503 and will retry, so a write that Redis executed after its timeout must have no effect.
    expect(chat.findMessages("Rejected")).toEqual([]);
  },
);

test("exits on SIGTERM while Redis is unresponsive", async (context) => {
  const { redis, replicas } = await startReplicas(context, 1);
  void redis.process.sendSignal("SIGSTOP");
  expect((await replicas[0].stop()).code).toBe(0);
});

test("logs an error and continues after Redis has lost all its data", async (context) => {
  const { chat, redis, replicas } = await startReplicas(context, 2);
  const isLogged = () => replicas.some(({ output }) => output.includes("Redis has lost its data"));
  expect(isLogged()).toBe(false);
  await redis.call("FLUSHALL");
  await waitUntil("the error in the log", isLogged);
  await replicas[1].postAndExpectAccepted(createNamedPayload("Later"));
  await chat.waitForMessage("Later");
});

test("at maxmemory, rejects notifications, delivers the backlog, and deletes history to recover", async (context) => {
  const { chat, redis, replicas } = await startReplicas(context, 1);
  const [alertyg] = replicas;
  const clearFault = chat.injectFault({ status: 503 });
  const initialBytes = await redis.getUsedMemoryBytes();
  const names = generateNames("Alert", 100);
  const externalURL = `https://a/${"x".repeat(40_000)}`;
  await alertyg.postAndExpectAccepted(
    ...names.map((name) => createPayload(createFiringAlert(name), { externalURL })),
  );
  await redis.call("CONFIG", "SET", "maxmemory", initialBytes + 2_000_000);
  const response = await alertyg.post(createNamedPayload("Rejected"));
  expect(response.status).toBe(503);
  expect(JSON.parse(response.text).error).toBe("Redis has reached its maxmemory");
  await waitForHealthStatus(alertyg, 503);
  clearFault();
  await chat.waitForMessages(names);
  await waitForHealthStatus(alertyg, 200);
  await alertyg.postAndExpectAccepted(createNamedPayload("Later"));
});
