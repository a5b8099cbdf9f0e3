import { expect, test } from "vitest";
import { AdminClient } from "../support/admin-client.ts";
import { createTimerScaleFlags } from "../support/clock.ts";
import { closeAfterTest, createFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { SmallDisk } from "../support/small-disk.ts";

/** The group key uses space in the store, but is not part of the message. */
const createLargePayload = (name: string) =>
  createPayload(createFiringAlert(name), { groupKey: name.padEnd(200_000, "x") });

const TOKEN = "a-long-enough-token";

async function startOnSmallDisk(context, mebibytes = 24, nodeFlags: string[] = []) {
  const fixture = await createFixture({
    application: { admin_token: TOKEN },
    defaults: { digest: false, timeout: "60s" },
    routes: { devops: {}, data: {} },
    nodeFlags: [...createTimerScaleFlags(20), ...nodeFlags],
  });
  const wrapperCommand = await closeAfterTest(new SmallDisk(fixture.alertyg, mebibytes))
    .waitUntilMounted()
    .catch(() => context.skip("this system does not allow mounting a tmpfs in a namespace"));
  await fixture.alertyg.start({ wrapperCommand });
  return fixture;
}

test("deletes history before the disk is full", async (context) => {
  const { alertyg } = await startOnSmallDisk(context);

  for (const [index, name] of generateNames("Large", 150).entries()) {
    await alertyg.postAndExpectAccepted(createLargePayload(name));
    await alertyg.waitForDeliveryCount(index + 1);
  }

  await alertyg.waitForLog(/disk is nearly full/);
});

test("limits a backlog before the disk is full, serves other destinations, and delivers the backlog", async (context) => {
  const { chat, alertyg } = await startOnSmallDisk(context);
  const release = chat.deferNextResponse();
  const accepted: string[] = [];

  for (const name of generateNames("Large", 150)) {
    if ((await alertyg.post(createLargePayload(name))).status !== 202) break;
    accepted.push(name);
  }
  expect(alertyg.responses.at(-1)).toMatchObject({
    status: 503,
    text: expect.stringContaining("queue_full"),
  });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Elsewhere", { channel: "data" })));
  release();

  await chat.waitForMessages([...accepted, "Elsewhere"]);
  await alertyg.waitForEmptyQueues();
  await alertyg.postAndExpectAccepted(createLargePayload("Afterwards"));
});

test("keeps an unrouted notification on a disk that is small but nearly empty", async (context) => {
  // This timer has the interval of the store's size check, so each tick counts one check.
  const ticker = "setInterval(() => console.error('tick'), 1000).unref()";
  const { alertyg } = await startOnSmallDisk(context, 64, [`--import=data:text/javascript,${ticker}`]);
  const countTicks = () => alertyg.process.stderr.split("tick").length;

  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Unrouted", { channel: "nowhere" })));
  const initialCount = countTicks();
  await alertyg.process.waitUntil("10 size checks", () => countTicks() >= initialCount + 10);

  const { entries } = await new AdminClient(alertyg, TOKEN).requestJson("dead-letters");
  expect(entries).toMatchObject([{ title: "Unrouted" }]);
  expect(alertyg.output).not.toContain("nearly full");
});

test("stores a value that a group's alerts repeat only once", async (context) => {
  const { alertyg } = await startOnSmallDisk(context);
  const generatorURL = "https://prometheus.example.com/graph?g0.expr=".padEnd(60_000, "x");
  const alerts = generateNames("host", 100).map((instance) =>
    createFiringAlert("Down", { instance }, { generatorURL }),
  );

  expect((await alertyg.post(createPayload(alerts))).status).toBe(202);
});
