import { expect, test } from "vitest";
import { AdminClient } from "../support/admin-client.ts";
import { closeAfterTest, createFixture } from "../support/fixture.ts";
import { createInProcessFixture, startInProcess } from "../support/in-process.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { startRedisJsonProxy } from "../support/redis-json-proxy.ts";
import { startRedis } from "../support/replicas.ts";
import { waitUntil } from "../support/wait-until.ts";

async function startStreams(context) {
  const redis = await startRedis(context);
  const { url } = closeAfterTest(await startRedisJsonProxy(redis.port));
  const publishMessage = async (title, document = JSON.stringify({ title, message: "text" })) => {
    await redis.call("SET", `key-${title}`, document);
    await redis.call("XADD", "messages", "MAXLEN", 10000, "*", "messageID", `key-${title}`);
  };
  const waitForPendingCount = (count) =>
    waitUntil(`${count} pending entries`, async () => {
      const [, name, , , , pendingCount, , lastDeliveredId] = (
        await redis.call("XINFO", "GROUPS", "messages")
      )[0];
      const [[lastId]] = await redis.call("XREVRANGE", "messages", "+", "-", "COUNT", 1);
      return name === "alertyg-bus" && pendingCount === count && lastDeliveredId === lastId;
    });
  /** Sets the idle time of the pending entries, so that the next scan claims them. */
  const expirePending = async () => {
    const ids = (await redis.call("XPENDING", "messages", "alertyg-bus", "-", "+", 100)).map(([id]) => id);
    if (ids.length > 0)
      await redis.call("XCLAIM", "messages", "alertyg-bus", "dead", 0, ...ids, "IDLE", 60_000);
  };
  return { redis, url, publishMessage, waitForPendingCount, expirePending };
}

async function startConsumer(redis_url, options = {}, create = createInProcessFixture) {
  const fixture = await create(options);
  const sources = { bus: { type: "homerun_stream", redis_url, streams: "messages" } };
  const config = { ...fixture.config, sources, rules: { all: { sources: ["bus"], to: ["devops"] } } };
  await fixture.alertyg.start({ config });
  await fixture.alertyg.waitForLog(/read(ing)? the streams/);
  return { ...fixture, config };
}

test("delivers new messages in order, skips unreadable entries, and resumes after a restart", async (context) => {
  const { redis, url, publishMessage, waitForPendingCount } = await startStreams(context);
  await publishMessage("Earlier");
  const { alertyg, chat } = await startConsumer(url);
  await publishMessage("First");
  await publishMessage("Broken", "[1");
  await redis.call("XADD", "messages", "*", "other", "messageID");
  await redis.call("XADD", "messages", "*", "messageID", "missing");
  await redis.call("XADD", "messages", "*", "messageID", "messages");
  await publishMessage("Second");
  await chat.waitForMessage("Second");
  await waitForPendingCount(0);
  await alertyg.waitForEmptyQueues();
  expect(alertyg.output.match(/skipped an entry/g)).toHaveLength(4);
  expect(await alertyg.getMetric("alertyg_dispatches_received_total")).toBe(2);
  expect(await alertyg.getMetric("alertyg_dispatches_rejected_total", { reason: "invalid_payload" })).toBe(4);
  await alertyg.stop();
  await publishMessage("Meanwhile");
  await alertyg.start();
  await chat.waitForMessage("Meanwhile");
  expect(chat.text.match(/Earlier|First|Second|Meanwhile/g).join()).toMatch(
    /^(First,)+(Second,)+(Meanwhile,?)+$/,
  );
  expect(chat.messages).toHaveLength(3);
});

test("acknowledges only what is stored, so neither a full queue nor a crash loses a message", async (context) => {
  const { url, publishMessage, waitForPendingCount, expirePending } = await startStreams(context);
  const { alertyg, chat } = await startConsumer(url, { defaults: { queue_size: 2 } }, createFixture);
  const clearFault = chat.injectFault({ status: 503 });
  const titles = generateNames("Title", 4);
  for (const title of titles) await publishMessage(title);
  await waitForPendingCount(2);
  await waitUntil("a rejection to be counted", () =>
    alertyg.getMetric("alertyg_dispatches_rejected_total", { reason: "queue_full" }),
  );
  await alertyg.crashAndRestart();
  clearFault();
  await chat.waitForMessages(titles.slice(0, 2));
  await expirePending();
  await chat.waitForMessages(titles);
  await waitForPendingCount(0);
  expect(titles.map((title) => chat.findMessages(title).length)).toEqual([1, 1, 1, 1]);
});

test("an entry whose document cannot be read blocks no other entry, and is delivered when it becomes readable", async (context) => {
  const { redis, url, publishMessage, waitForPendingCount, expirePending } = await startStreams(context);
  await redis.call("ACL", "SETUSER", "reader", "on", ">Passw0rd", "~messages", "~key-Open*", "+@all");
  await redis.call("XGROUP", "CREATE", "messages", "alertyg-bus", "$", "MKSTREAM");
  for (const title of ["Open1", "Closed", "Open2"]) await publishMessage(title);
  // Simulates a consumer that read all entries and crashed.
  await redis.call("XREADGROUP", "GROUP", "alertyg-bus", "dead", "STREAMS", "messages", ">");
  await expirePending();
  const { alertyg, chat } = await startConsumer(url.replace("//", "//reader:Passw0rd@"));
  await chat.waitForMessages(["Open1", "Open2"]);
  await waitForPendingCount(1);
  await alertyg.waitForLog(/an entry will be read again: NOPERM/);
  await redis.call("ACL", "SETUSER", "reader", "~*");
  await expirePending();
  await chat.waitForMessage("Closed");
  await waitForPendingCount(0);
});

test("replicas share the entries, and an entry that is read twice is delivered once", async (context) => {
  const { redis, url, publishMessage, waitForPendingCount } = await startStreams(context);
  const { alertyg, chat, config } = await startConsumer(url, { application: { redis_url: redis.url } });
  await startInProcess({ config });
  const titles = generateNames("Title", 20);
  for (const title of titles) await publishMessage(title);
  await chat.waitForMessages(titles);
  await redis.call("XGROUP", "SETID", "messages", "alertyg-bus", "0");
  await publishMessage("Last");
  await waitForPendingCount(0);
  await alertyg.waitForEmptyQueues();
  expect(titles.map((title) => chat.findMessages(title).length)).toEqual(titles.map(() => 1));
});

test("continues to read after a reload, a restart of the server and the loss of its data", async (context) => {
  const { redis, url, publishMessage } = await startStreams(context);
  const { alertyg, chat } = await startConsumer(url);
  await new AdminClient(alertyg).reload();
  await alertyg.waitForLog(/reading the streams.*reading the streams/s);
  await redis.kill();
  await redis.start();
  await redis.call("FLUSHALL");
  await publishMessage("Afterwards");
  await chat.waitForMessage("Afterwards");
});

test("a source on a server without the JSON commands logs the cause and consumes no entry", async (context) => {
  const { redis, publishMessage } = await startStreams(context);
  const { alertyg } = await startConsumer(redis.url);
  await publishMessage("Kept");
  expect(alertyg.output).toContain("the server has no JSON commands");
  expect((await redis.call("XINFO", "GROUPS", "messages"))[0]).toContain("0-0");
});

const startWriter = (redis_url) =>
  startInProcess({
    config: {
      defaults: { retry_backoff: "20ms", retry_max_backoff: "100ms" },
      routes: { devops: { type: "homerun_stream", redis_url, stream: "alerts" } },
    },
  });

test("writes each alert as a document and an entry with its key, after an outage", async (context) => {
  const { redis, url } = await startStreams(context);
  const alertyg = await startWriter(url);
  await redis.kill();
  await alertyg.postAndExpectAccepted(
    createPayload(["a", "b"].map((instance) => createFiringAlert("DiskFull", { instance }))),
  );
  await alertyg.waitForLog(/the attempt failed/);
  await redis.start();
  await alertyg.waitForDeliveryCount(1);
  const entries = (await redis.call("XRANGE", "alerts", "-", "+")).map(([, fields]) => fields);
  expect(entries).toEqual(
    Array(2).fill(["messageID", expect.stringMatching(/^[\da-f]{8}-.{4}-4.{3}-.{4}-.{12}-alertyg$/)]),
  );
  const documents = (await redis.call("MGET", ...entries.map(([, key]) => key))).map((text) =>
    JSON.parse(text),
  );
  expect(documents.map(({ tags }) => /instance=(\w)/.exec(tags)[1]).sort()).toEqual(["a", "b"]);
  expect(documents[0]).toMatchObject({
    title: "DiskFull",
    message: "A threshold was crossed",
    severity: "warning",
    system: "alertyg",
    timestamp_unix: 1773480413,
  });
});

test("a destination on a server without the JSON commands creates a dead letter with the cause", async (context) => {
  const { redis } = await startStreams(context);
  const alertyg = await startWriter(redis.url);
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
  await alertyg.waitForLog(/dead letter.*the server has no JSON commands/);
  expect(await redis.call("DBSIZE")).toBe(0);
});
