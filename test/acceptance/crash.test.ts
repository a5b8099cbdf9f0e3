import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Alertyg } from "../support/alertyg.ts";
import { closeAfterTest, startChat } from "../support/fixture.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";

const SEED = Number(process.env.SEED ?? 7313);
const SENDER_COUNT = 6;
const CHANNELS = ["one", "two"];

test.for([
  ["a card for each group", { min_interval: "0s", digest: false }],
  ["digests", { min_interval: "50ms", digest_after: "200ms" }],
] as const)(
  `SIGKILL under load loses nothing and repeats only the message in flight, with %s (SEED=${SEED})`,
  { timeout: 120_000 },
  async ([, settings]) => {
    const chat = await startChat({ intervalMs: 0 });
    // Each run has new webhooks, whose tokens identify the run that sent a message.
    const createConfig = () => ({
      defaults: { ...settings, retry_backoff: "20ms", retry_max_backoff: "100ms" },
      routes: Object.fromEntries(CHANNELS.map((name) => [name, { webhook_url: chat.webhook(name) }])),
    });
    const alertyg = closeAfterTest(new Alertyg({ config: "" }));
    const accepted: string[] = [];
    let requestCount = 0;

    async function postUntilKilled() {
      for (;;) {
        const id = ++requestCount;
        const hosts = Array.from({ length: 1 + (id % 3) }, (_, index) => `host-${id}-${index}-x`);
        const labels = { channel: CHANNELS[id % 2], shard: `${id}` };
        const alerts = hosts.map((instance) => createFiringAlert("Down", { ...labels, instance }));
        const response = await alertyg
          .post(createPayload(alerts, { groupBy: ["channel", "shard"] }))
          .catch(() => {});
        if (!response) return;
        expect(response.status).toBe(202);
        accepted.push(...hosts);
      }
    }

    const killDelaysMs = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 200 })), {
      seed: SEED,
      numRuns: 4,
    });
    for (const [run, delayMs] of killDelaysMs.entries()) {
      const isChatUp = run % 3 !== 1;
      if (!isChatUp) await chat.stopListening();
      await alertyg.start({ config: createConfig() });
      const previousCount = accepted.length;
      const load = Promise.all(Array.from({ length: SENDER_COUNT }, postUntilKilled));
      await waitUntil("the first accepted request", () => accepted.length > previousCount);
      await sleep(delayMs);
      await alertyg.kill();
      await load;
      if (!isChatUp) await chat.listen();
    }
    await alertyg.start({ config: createConfig() });
    await alertyg.waitForEmptyQueues();
    await alertyg.stop();

    const messages = chat.messages.map(({ text, request }) => ({
      hosts: text.match(/host-\d+-\d-x/g) ?? [],
      webhook: request.url.searchParams.get("token"),
    }));
    const lastIndexByHost = new Map(
      messages.flatMap(({ hosts }, index) => hosts.map((host) => [host, index] as const)),
    );
    const lastIndexByWebhook = new Map(messages.map(({ webhook }, index) => [webhook, index]));
    // Only the last message of a run's webhook can have been in flight.
    const unexpectedRepeats = messages.filter(
      ({ hosts, webhook }, index) =>
        lastIndexByWebhook.get(webhook) !== index &&
        hosts.some((host) => lastIndexByHost.get(host) !== index),
    );
    expect(accepted.filter((host) => !lastIndexByHost.has(host))).toEqual([]);
    expect(unexpectedRepeats).toEqual([]);
  },
);

test("respects the rate limit across a crash", async () => {
  const chat = await startChat({ intervalMs: 2500 });
  const routes = { devops: { webhook_url: chat.webhook(), min_interval: "2500ms" } };
  const alertyg = await closeAfterTest(new Alertyg({ config: { routes } })).start();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Before")));
  await alertyg.waitForDeliveryCount(1);
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("After")));

  await alertyg.crashAndRestart();
  await chat.waitForMessage("After");

  expect(chat.rateLimitedCount).toBe(0);
});
