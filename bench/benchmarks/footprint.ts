import { setTimeout as sleep } from "node:timers/promises";
import { type Benchmark, computeMedian, formatCount, formatMilliseconds, withCleanup } from "../benchmark.ts";
import { readMemoryMb } from "../resource-usage.ts";
import { postAll } from "../sender.ts";
import { Sink } from "../sink.ts";
import type { SystemUnderTest } from "../system-under-test.ts";
import { createLoad, generateChannels } from "../workload.ts";

const WEBHOOKS = generateChannels(20);
const WAITING_GROUPS = 100_000;
const SETTLE_MS = 2000;

const formatMegabytes = (value: number) => `${formatCount(value)} MB`;

async function measureIdle(system: SystemUnderTest, roundCount: number) {
  const readyMs: number[] = [];
  const idleMb: number[] = [];
  for (let round = 0; round < roundCount; round++) {
    await withCleanup(async (use) => {
      const sink = use(await new Sink().listen());
      const running = use(await system.start({ routes: sink.createRoutes(WEBHOOKS) }));
      // One group for each webhook, so that whatever is loaded on first use is counted.
      const { requests, hosts } = createLoad({ groupCount: WEBHOOKS.length, channels: WEBHOOKS });
      await postAll(running.url, requests);
      await sink.waitForAlerts(hosts);
      await sleep(SETTLE_MS);
      readyMs.push(running.readyMs);
      idleMb.push(readMemoryMb(running.pid).now);
    });
  }
  return { readyMs: computeMedian(readyMs), mb: computeMedian(idleMb) };
}

const measureIdleFootprint: Benchmark = async ({ alertyg, baseline, roundCount }) => {
  const alertygResult = await measureIdle(alertyg, roundCount);
  const baselineResult = baseline && (await measureIdle(baseline, roundCount));
  return [
    {
      description: "Memory, idle",
      target: "under 100 MB",
      alertyg: formatMegabytes(alertygResult.mb),
      baseline: baselineResult && formatMegabytes(baselineResult.mb),
      isMet: alertygResult.mb < 100,
    },
    {
      description: "Start-up",
      target: "ready in 0.7 s",
      alertyg: formatMilliseconds(alertygResult.readyMs),
      baseline: baselineResult && formatMilliseconds(baselineResult.readyMs),
      isMet: alertygResult.readyMs <= 700,
    },
  ];
};

function measureBacklog(system: SystemUnderTest, isDurable: boolean) {
  return withCleanup(async (use) => {
    const sink = use(await new Sink().listen());
    const routes = sink.createRoutes(WEBHOOKS);
    const first = use(await system.start({ routes }));
    sink.close();
    const { requests, hosts } = createLoad({ groupCount: WAITING_GROUPS, channels: WEBHOOKS });
    await postAll(first.url, requests);
    await sleep(SETTLE_MS);
    const filled = readMemoryMb(first.pid);

    const second = await first.restart({ routes });
    await sleep(SETTLE_MS);
    const reloaded = readMemoryMb(second.pid);

    await sink.listen();
    await second.restart({ routes, isUnthrottled: true });
    await (isDurable ? sink.waitForAlerts(hosts) : sleep(SETTLE_MS));
    return {
      mb: Math.max(filled.now, reloaded.now),
      memory: `${formatMegabytes(filled.now)} (peak ${formatCount(filled.peak)}); ${formatMegabytes(reloaded.now)} after a restart`,
      readyMs: second.readyMs,
      startUp: `${formatMilliseconds(second.readyMs)}; ${formatCount(sink.receivedAtMs.size)} then delivered`,
    };
  });
}

const measureBacklogFootprint: Benchmark = async ({ alertyg, baseline }) => {
  const alertygResult = await measureBacklog(alertyg, true);
  const baselineResult = baseline && (await measureBacklog(baseline, false));
  return [
    {
      description: "Memory, 100,000 groups waiting on unreachable webhooks",
      target: "under 200 MB",
      alertyg: alertygResult.memory,
      baseline: baselineResult?.memory,
      isMet: alertygResult.mb < 200,
    },
    {
      description: "Start-up after SIGKILL with those waiting",
      target: "ready in 2 s",
      alertyg: alertygResult.startUp,
      baseline: baselineResult?.startUp,
      isMet: alertygResult.readyMs <= 2000,
    },
  ];
};

export const FOOTPRINT_BENCHMARKS = { idle: measureIdleFootprint, backlog: measureBacklogFootprint };
