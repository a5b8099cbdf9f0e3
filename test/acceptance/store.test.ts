import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Alertyg } from "../support/alertyg.ts";
import { createFixture, startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { waitForHealthStatus } from "../support/replicas.ts";

const STACK_TRACE = /^\s+at .*:\d+/m;

async function expectStartupFailure(alertyg: Alertyg, ...patterns: RegExp[]) {
  const { code, stdout, stderr } = await alertyg.run();
  expect(code).toBeGreaterThan(0);
  for (const pattern of patterns) expect(stdout + stderr).toMatch(pattern);
  expect(stdout + stderr).not.toMatch(STACK_TRACE);
}

test("a second process on the same data_dir fails to start, and the first keeps running", async () => {
  const { chat, alertyg } = await startFixture({ application: { data_dir: "queue-files" } });

  await expectStartupFailure(alertyg, /queue-files/, /another|in use/i);

  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
  await chat.waitForMessage("DiskFull");
});

test("start-up fails if data_dir is not writable", async (context) => {
  // Root ignores file permissions unless it drops this capability.
  const isRoot = process.getuid?.() === 0;
  const wrapperCommand = isRoot ? [requireProgram(context, "setpriv"), "--bounding-set=-dac_override"] : [];
  const { alertyg } = await createFixture({
    wrapperCommand,
    application: { data_dir: "queue-files" },
  });
  mkdirSync(join(alertyg.directory, "queue-files"));
  chmodSync(join(alertyg.directory, "queue-files"), 0o555);

  await expectStartupFailure(alertyg, /queue-files/, /writ/i);
});

/** A file size limit makes the process's writes fail, as a full disk does. */
function limitFileSize(prlimit: string, alertyg: Alertyg, bytes: number | "unlimited") {
  execFileSync(prlimit, [`--pid=${alertyg.process.pid}`, `--fsize=${bytes}:`]);
}

test("returns 503 while the disk is full, and recovers automatically when space is available", async (context) => {
  const prlimit = requireProgram(context, "prlimit");
  const { chat, alertyg } = await startFixture();
  const payload = createPayload(createFiringAlert("Rejected"));

  limitFileSize(prlimit, alertyg, 0);
  expect(await alertyg.post(payload)).toMatchObject({ status: 503, text: expect.stringMatching(/store/i) });
  expect((await alertyg.request("/health")).status).toBe(503);
  expect((await alertyg.request("/healthz")).status).toBe(200);
  expect(await alertyg.getMetric("alertyg_dispatches_rejected_total")).toBe(1);

  // A load balancer sends no requests to an unready process, so recovery must not depend on one.
  limitFileSize(prlimit, alertyg, "unlimited");
  await waitForHealthStatus(alertyg, 200);
  await alertyg.postAndExpectAccepted(payload);
  await alertyg.stop();

  expect(chat.findMessages("Rejected")).toHaveLength(1);
});

test("delivers exactly once each group that was accepted before the disk became full", async (context) => {
  const prlimit = requireProgram(context, "prlimit");
  const { chat, alertyg } = await startFixture({ defaults: { digest: false } });
  const release = chat.deferNextResponse();
  const accepted: string[] = [];

  limitFileSize(prlimit, alertyg, 400_000);
  for (const name of generateNames("Waiting", 2000)) {
    const { status } = await alertyg.post(createPayload(createFiringAlert(name)));
    if (status !== 202) break;
    accepted.push(name);
  }
  expect(alertyg.responses.at(-1)?.status).toBe(503);
  expect(accepted.length).toBeGreaterThan(1);

  limitFileSize(prlimit, alertyg, 0);
  release();
  expect((await alertyg.post(createPayload(createFiringAlert("Rejected")))).status).toBe(503);
  limitFileSize(prlimit, alertyg, "unlimited");
  await chat.waitForMessages(accepted);
  await alertyg.stop();
  await alertyg.start();
  await alertyg.stop();

  expect(chat.messages.map(({ text }) => /Waiting\d+/.exec(text)?.[0]).sort()).toEqual(accepted);
});
