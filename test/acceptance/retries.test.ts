import { expect, test } from "vitest";
import { startFixture } from "../support/fixture.ts";
import { createGoogleError } from "../support/google-chat/mock.ts";
import type { Fault, ReceivedRequest } from "../support/mock-server.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";

// These tests use the real process and real sockets. test/delivery covers the policy in detail.

const RETRIES_METRIC = "alertyg_webhook_retries_total";
const DISK_FULL = createPayload(createFiringAlert("DiskFull"));
const createPayloads = (channel: string, names: string[]) =>
  names.map((name) => createPayload(createFiringAlert(name, { channel })));
const matchBody = (text: string) => (request: ReceivedRequest) => request.body.includes(text);

test("retries each transient failure within the rate limit, and delivers the alert once", async () => {
  const { chat, alertyg } = await startFixture({ intervalMs: 50, defaults: { timeout: "10m" } });
  const faults: Fault[] = [
    ...[500, 503, 408, 429].map((status) => ({ status })),
    { status: 502, body: "<html>Bad Gateway</html>" },
    "reset",
    { status: 429, headers: { "retry-after": "1" } },
  ];
  for (const fault of faults) chat.injectFault(fault, { times: 1 });

  await alertyg.postAndExpectAccepted(DISK_FULL);
  await alertyg.waitForDeliveryCount(1);

  expect(chat.messages).toHaveLength(1);
  expect(await alertyg.getMetric(RETRIES_METRIC)).toBe(faults.length);
  expect(await alertyg.getMetric("alertyg_deliveries_total", { result: "error" })).toBe(0);
});

test("repeats a message whose response was lost, but not one whose response is slow", async () => {
  const { chat, alertyg } = await startFixture();
  chat.injectFault("reset after accepting", { times: 1 });
  chat.injectFault({ delayMs: 200 }, { times: 1 });

  await alertyg.postAndExpectAccepted(DISK_FULL);
  await alertyg.stop();

  expect(chat.findMessages("DiskFull")).toHaveLength(2);
});

test("retries a request that times out, and dead-letters it after retry_count retries", async () => {
  const { chat, alertyg } = await startFixture({ defaults: { retry_count: 2, timeout: "100ms" } });
  chat.injectFault("hang");

  await alertyg.postAndExpectAccepted(DISK_FULL);
  await alertyg.waitForDeliveryCount(1, "error");

  await alertyg.waitForLog(/retry_count \(2\) exceeded/);
  expect(await alertyg.getMetric(RETRIES_METRIC)).toBe(2);
  expect(await alertyg.getMetric("alertyg_delivery_queue_depth")).toBe(0);
});

test("retries a rejected card as escaped plain text, and logs a dead letter if that is rejected too", async () => {
  const { chat, alertyg } = await startFixture();
  chat.injectFault(createGoogleError(400, "The content is forbidden here."), { when: matchBody("Poison") });
  chat.injectFault({ status: 400 }, { when: matchBody("cardsV2") });

  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("Poison")),
    createPayload(createFiringAlert("DiskFull", { instance: "host-a", note: "<users/all>" })),
  );
  await alertyg.waitForDeliveryCount(1, "error");
  await alertyg.waitForDeliveryCount(1);

  await alertyg.waitForLog(/dead letter: .*The content is forbidden here/);
  expect(chat.requests.filter(matchBody("Poison"))).toHaveLength(2);
  expect(chat.requests.filter(matchBody("DiskFull"))).toHaveLength(2);
  expect(chat.messages).toMatchObject([
    { hasCard: false, mentions: [], text: expect.stringContaining("host-a") },
  ]);
});

test("a webhook that hangs blocks no other webhook, even in the same space", async () => {
  const { chat, alertyg } = await startFixture({
    intervalMs: 50,
    defaults: { timeout: "10m" },
    routes: { stuck: {}, twin: { space: "AAAAstuck" }, other: {} },
  });
  const [twinNames, otherNames] = [generateNames("Twin", 3), generateNames("Other", 3)];
  chat.injectFault("hang", { when: matchBody("Stuck") });
  await alertyg.postAndExpectAccepted(...createPayloads("stuck", generateNames("Stuck", 5)));
  await chat.waitForRequest();

  await alertyg.postAndExpectAccepted(
    ...createPayloads("twin", twinNames),
    ...createPayloads("other", otherNames),
  );

  await chat.waitForMessages([...twinNames, ...otherNames]);
  expect(chat.requests.filter(matchBody("Stuck"))).toHaveLength(1);
});

test("webhooks of one space share its rate limit, including retries", async () => {
  const channels = ["one", "two", "three"];
  const { chat, alertyg } = await startFixture({
    intervalMs: 100,
    defaults: { digest: false },
    routes: Object.fromEntries(channels.map((channel) => [channel, { space: "AAAAshared" }])),
  });
  chat.injectFault({ status: 503 }, { times: 3 });

  await Promise.all(
    channels.map((channel) =>
      alertyg.postAndExpectAccepted(...createPayloads(channel, generateNames(channel, 3))),
    ),
  );
  await alertyg.waitForDeliveryCount(9);

  expect(chat.messages).toHaveLength(9);
  expect(chat.rateLimitedCount).toBe(0);
});
