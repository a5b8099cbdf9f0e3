import { setTimeout as sleep } from "node:timers/promises";
import { GoogleChat } from "../../test/support/google-chat/mock.ts";
import { type Benchmark, formatMilliseconds, withCleanup } from "../benchmark.ts";
import {
  assertAllDelivered,
  DELIVERY_TIMEOUT_MS,
  formatProgress,
  waitForAlerts,
} from "../delivery-monitor.ts";
import { postAll } from "../sender.ts";
import type { SystemUnderTest } from "../system-under-test.ts";
import { createLoad } from "../workload.ts";

async function measureMaxHealthLatencyMs(url: string, during: Promise<unknown>): Promise<number> {
  const finished = during.then(() => true);
  let maxLatencyMs = 0;
  do {
    const requestedAtMs = performance.now();
    const response = await fetch(`${url}/health`);
    await response.text();
    if (!response.ok) throw new Error(`/health returned ${response.status}`);
    maxLatencyMs = Math.max(maxLatencyMs, performance.now() - requestedAtMs);
  } while (!(await Promise.race([finished, sleep(10, false)])));
  return maxLatencyMs;
}

function deliverLargeGroup(system: SystemUnderTest, timeoutMs: number) {
  return withCleanup(async (use) => {
    const chat = use(await GoogleChat.start());
    const { url } = use(await system.start({ routes: { devops: chat.webhook() } }));
    const { requests, hosts } = createLoad({ groupCount: 1, alertsPerGroup: 5000, channels: ["devops"] });

    const startMs = performance.now();
    const delivery = postAll(url, requests).then(() => waitForAlerts(chat, hosts, startMs, timeoutMs));
    const [all, healthMs] = await Promise.all([delivery, measureMaxHealthLatencyMs(url, delivery)]);
    const rejectedCount = chat.requests.length - chat.messages.length;
    const summary = `${formatProgress(all)}; ${all.messageCount} messages, ${rejectedCount} rejected`;
    return { all, healthMs, summary, chat };
  });
}

const measureLargeGroup: Benchmark = async ({ alertyg, baseline, baselineTimeoutMs }) => {
  const alertygResult = await deliverLargeGroup(alertyg, DELIVERY_TIMEOUT_MS);
  assertAllDelivered(alertygResult.chat.violations, alertygResult.all);
  const baselineResult = baseline && (await deliverLargeGroup(baseline, baselineTimeoutMs));
  return [
    {
      description: "One group of 5,000 alerts",
      target: "all delivered in 25 s",
      alertyg: alertygResult.summary,
      baseline: baselineResult?.summary,
      isMet: alertygResult.all.elapsedMs <= 25_000 && alertygResult.chat.rateLimitedCount === 0,
    },
    {
      description: "The slowest /health meanwhile",
      target: "250 ms",
      alertyg: formatMilliseconds(alertygResult.healthMs),
      baseline: baselineResult && formatMilliseconds(baselineResult.healthMs),
      isMet: alertygResult.healthMs <= 250,
    },
  ];
};

export const LARGE_GROUP_BENCHMARKS = { "large-group": measureLargeGroup };
