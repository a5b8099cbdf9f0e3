import { expect, test } from "vitest";
import { createHostAlerts, findHosts } from "../delivery/fixtures.ts";
import { getAlertStatuses } from "../support/alert-status.ts";
import { startFixture } from "../support/fixture.ts";
import {
  createFiringAlert,
  createPayload,
  createRefiredAlert,
  createResolvedAlert,
  generateNames,
} from "../support/payloads.ts";

// These tests use the real process. test/delivery covers the policies in detail, on a fake clock.
// A graceful stop drains the queues, so a message that has not arrived by then never will.

const [alertA, alertB] = ["host-a", "host-b"].map((instance) => createFiringAlert("Down", { instance }));

test("sends a storm as digests, with the critical alert first", async () => {
  const { chat, alertyg } = await startFixture({
    intervalMs: 50,
    defaults: { digest_after: "250ms", timeout: "10m" },
  });
  const releaseResponse = chat.deferNextResponse();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Earlier")));
  await chat.waitForMessage("Earlier");

  const payloads = createHostAlerts("NodeDown", 60).map((alert) =>
    createPayload(alert, { groupBy: ["instance"] }),
  );
  await Promise.all(payloads.map((payload) => alertyg.postAndExpectAccepted(payload)));
  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("DatabaseDown", { severity: "critical" })),
  );
  releaseResponse();
  await alertyg.waitForDeliveryCount(62);

  expect(findHosts(chat.messages)).toEqual(generateNames("host", 60));
  expect(chat.messages.length).toBeLessThanOrEqual(4);
  expect(chat.messages[1]?.text).toContain("DatabaseDown");
});

test("after a crash, resumes a large group without repeating an alert or a mention", async () => {
  const { chat, alertyg } = await startFixture({
    intervalMs: 50,
    defaults: { digest_after: "250ms", timeout: "10m" },
    routes: { devops: { mention: { critical: ["all"] } } },
  });
  chat.injectFault("hang", { times: 1, when: () => chat.messages.length === 2 });
  await alertyg.postAndExpectAccepted(
    createPayload(createHostAlerts("Down", 1500, { severity: "critical" })),
  );
  await chat.waitForRequest(3);

  await alertyg.crashAndRestart();
  await alertyg.waitForDeliveryCount(1);

  expect(findHosts(chat.messages)).toEqual(generateNames("host", 1500));
  expect(chat.messages.flatMap(({ mentions }) => mentions)).toEqual(["all"]);
});

test("fire, resolve, fire in an outage and across a crash ends firing, in a top-level message", async () => {
  const { chat, alertyg } = await startFixture();
  await alertyg.postAndExpectAccepted(createPayload(alertA));
  await alertyg.waitForDeliveryCount(1);
  await chat.stopListening();

  await alertyg.postAndExpectAccepted(
    createPayload(createResolvedAlert(alertA)),
    createPayload(createRefiredAlert(alertA)),
  );
  await alertyg.crashAndRestart();
  await chat.listen();
  await alertyg.waitForDeliveryCount(1);

  expect(getAlertStatuses(chat.messages, "host-a")).toEqual(["firing", "firing"]);
  expect(chat.messages[1]?.isReply).toBe(false);
});

test("deduplicates the notifications of an Alertmanager pair, and keeps the thread, across a restart", async () => {
  const { chat, alertyg } = await startFixture();
  const payloads = [createPayload([alertA, alertB]), createPayload([alertB, alertA])];
  await Promise.all(payloads.map((payload) => alertyg.postAndExpectAccepted(payload)));
  await alertyg.stop();

  await alertyg.start();
  await alertyg.postAndExpectAccepted(payloads[0]);
  await alertyg.waitForEmptyQueues();
  await alertyg.postAndExpectAccepted(
    createPayload([alertA, alertB].map((alert) => createResolvedAlert(alert))),
  );
  await alertyg.stop();

  expect(getAlertStatuses(chat.messages, "host-a")).toEqual(["firing", "resolved"]);
  expect(chat.messages[1]).toMatchObject({ isReply: true, thread: chat.messages[0]?.thread });
});
