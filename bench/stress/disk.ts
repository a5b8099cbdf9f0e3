import { closeSync, openSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SmallDisk } from "../../test/support/small-disk.ts";
import { waitUntil } from "../../test/support/wait-until.ts";
import { formatCount, formatSeconds, withCleanup } from "../benchmark.ts";
import { Sender } from "../sender.ts";
import { Sink } from "../sink.ts";
import { createLoad } from "../workload.ts";
import { MemoryLimitedAlertyg, type StressCase, type StressRun } from "./harness.ts";

const DISK_MB = 96;
/** About three times the disk's capacity. */
const MAX_FILL_REQUESTS = 10_000;
const RECOVERY_TIMEOUT_MS = 90_000;

async function createFixture(use: StressRun["use"]) {
  const sink = use(await new Sink().listen());
  const config = {
    defaults: { min_interval: "0s", queue_size: 100_000, timeout: "60s" },
    routes: { devops: { webhook_url: sink.createRoutes(["devops"]).devops } },
  };
  const alertyg = use(new MemoryLimitedAlertyg({ config }));
  const smallDisk = use(new SmallDisk(alertyg, DISK_MB));
  await alertyg.start({ wrapperCommand: await smallDisk.waitUntilMounted() });

  const accepted: string[] = [];
  /** Returns whether the request was accepted. */
  async function postGroup(sender: Sender): Promise<boolean> {
    const { requests, hosts } = createLoad({ groupCount: 1, alertsPerGroup: 50, channels: ["devops"] });
    try {
      await sender.post(requests[0] as Buffer);
      accepted.push(...hosts);
      return true;
    } catch (error) {
      if (/ 503 .*(store_unavailable|queue_full)/.test(String(error))) return false;
      throw error;
    }
  }
  /** Returns the time until 50 consecutive requests were accepted. */
  async function measureRecoveryMs(): Promise<number | undefined> {
    const startMs = performance.now();
    const sender = use(await Sender.connect(alertyg.url));
    for (
      let acceptedCount = 0;
      acceptedCount < 50;
      acceptedCount = (await postGroup(sender)) ? acceptedCount + 1 : await sleep(100, 0)
    ) {
      if (performance.now() - startMs > RECOVERY_TIMEOUT_MS) return undefined;
    }
    return performance.now() - startMs;
  }
  const fillByPosting = async () => {
    const sender = use(await Sender.connect(alertyg.url));
    for (let requestCount = 0; requestCount < MAX_FILL_REQUESTS && (await postGroup(sender)); requestCount++);
  };
  const isAllDelivered = () =>
    waitUntil("the alerts", () => accepted.every((host) => sink.receivedAtMs.has(host))).catch(() => false);
  const fillerPath = join(smallDisk.path, "ballast");
  return {
    sink,
    alertyg,
    accepted,
    fillerPath,
    fillByPosting,
    measureRecoveryMs,
    isAllDelivered,
  };
}

function fillDisk(path: string): void {
  const file = openSync(path, "a");
  try {
    for (;;) writeSync(file, Buffer.alloc(4096));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
  } finally {
    closeSync(file);
  }
}

const formatRecovery = (ms: number | undefined) =>
  ms === undefined ? "never" : `after ${formatSeconds(ms)}`;

function runExternalFill(isKilled: boolean, report: StressRun["report"]): Promise<void> {
  return withCleanup(async (use) => {
    const { sink, alertyg, accepted, fillerPath, fillByPosting, measureRecoveryMs, isAllDelivered } =
      await createFixture(use);
    await sink.delayResponsesDuring(async () => {
      await measureRecoveryMs();
      fillDisk(fillerPath);
      await fillByPosting();
    });
    const startMs = alertyg.cpuMs;
    await sleep(5000);
    const cpuMs = alertyg.cpuMs - startMs;
    const health = (await alertyg.request("/health")).status;
    if (isKilled) await alertyg.kill();
    rmSync(fillerPath);
    if (isKilled) await alertyg.start();
    const recoveryMs = await measureRecoveryMs();
    report(
      `Another program fills the disk${isKilled ? ", then SIGKILL," : ""} and frees it`,
      `/health ${health} and ${formatSeconds(cpuMs)} of CPU in 5 s while full; accepts requests again ${formatRecovery(recoveryMs)}; ${formatCount(accepted.length)} alerts accepted`,
      {
        "reports that it is not ready": health === 503,
        recovers: recoveryMs !== undefined,
        "every alert is delivered": await isAllDelivered(),
      },
    );
  });
}

function runStoreFill(content: "history" | "backlog", report: StressRun["report"]): Promise<void> {
  return withCleanup(async (use) => {
    const { sink, accepted, fillByPosting, measureRecoveryMs, isAllDelivered } = await createFixture(use);
    await (content === "backlog" ? sink.delayResponsesDuring(fillByPosting) : fillByPosting());
    const recoveryMs = await measureRecoveryMs();
    report(
      `Its own ${content} outgrows a disk of ${DISK_MB} MiB`,
      `accepts 50 consecutive requests ${formatRecovery(recoveryMs)}; ${formatCount(accepted.length)} alerts accepted`,
      { recovers: recoveryMs !== undefined, "every alert is delivered": await isAllDelivered() },
    );
  });
}

export const stressDisk: StressCase = async ({ report }) => {
  await Promise.all([
    runExternalFill(false, report),
    runExternalFill(true, report),
    runStoreFill("history", report),
    runStoreFill("backlog", report),
  ]);
};
