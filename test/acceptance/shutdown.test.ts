import { expect, test } from "vitest";
import { startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";

const names = generateNames("Waiting", 7);
const groups = names.map((name) => createPayload(createFiringAlert(name)));

test.for(["SIGTERM", "SIGINT"] as const)(
  "on %s, rejects new requests, sends the queued deliveries and exits 0",
  async (signal) => {
    const { chat, alertyg } = await startFixture({
      intervalMs: 50,
      application: { shutdown_timeout: "10m" },
    });
    const release = chat.deferNextResponse();
    await alertyg.postAndExpectAccepted(...groups);

    const exited = alertyg.stop(signal);
    await waitUntil("/health to return 503", async () => (await alertyg.request("/health")).status === 503);
    expect((await alertyg.post(createPayload(createFiringAlert("TooLate")))).status).toBe(503);
    expect((await alertyg.request("/healthz")).status).toBe(200);
    expect(await alertyg.getMetric("alertyg_dispatches_rejected_total")).toBe(1);
    release();

    expect(await exited).toEqual({ code: 0, signal: null });
    expect(names.map((name) => chat.findMessages(name).length)).toEqual(names.map(() => 1));
    expect(chat.text).not.toContain("TooLate");
  },
);

test.for(["hangs", "is down"])(
  "when Chat %s, exits 0 after shutdown_timeout and keeps the queued deliveries",
  async (fault) => {
    const { chat, alertyg } = await startFixture({
      application: { shutdown_timeout: "200ms", logger: "json" },
      defaults: { timeout: "10m" },
    });
    const clearFault = chat.injectFault(fault === "hangs" ? "hang" : { status: 503 });
    await alertyg.postAndExpectAccepted(...groups);

    expect(await alertyg.stop()).toEqual({ code: 0, signal: null });
    const lines = alertyg.process.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const { time: _time, pid: _pid, hostname: _hostname, ...lastRecord } = lines.at(-1);
    expect(JSON.stringify(lastRecord)).toMatch(/\b7\b/);

    clearFault();
    await alertyg.start();
    await alertyg.waitForDeliveryCount(7);
    expect(names.map((name) => chat.findMessages(name).length)).toEqual(names.map(() => 1));
  },
);
