import { GoogleChat } from "../../test/support/google-chat/mock.ts";
import { waitUntil } from "../../test/support/wait-until.ts";
import { type Benchmark, withCleanup } from "../benchmark.ts";
import {
  assertAllDelivered,
  DELIVERY_TIMEOUT_MS,
  formatProgress,
  waitForAlerts,
} from "../delivery-monitor.ts";
import { postAll } from "../sender.ts";
import type { SystemUnderTest } from "../system-under-test.ts";
import { createLoad } from "../workload.ts";

const CRITICAL_TARGET_MS = 2000;

function deliverStorm(system: SystemUnderTest, hasDistinctTexts: boolean, timeoutMs: number) {
  return withCleanup(async (use) => {
    const chat = use(await GoogleChat.start());
    const { url } = use(await system.start({ routes: { devops: chat.webhook() } }));
    const storm = createLoad({ groupCount: 1000, channels: ["devops"], hasDistinctTexts });
    const criticalLoad = createLoad({ groupCount: 1, channels: ["devops"], severity: "critical" });

    const startMs = performance.now();
    await postAll(url, storm.requests);
    // The worst case for a critical alert: there is a backlog, and a message has just used the rate limit.
    await waitUntil("the second message", () => chat.requests.length >= 2);
    const criticalSentAtMs = performance.now();
    await postAll(url, criticalLoad.requests);
    const [all, critical] = await Promise.all([
      waitForAlerts(chat, storm.hosts, startMs, timeoutMs),
      waitForAlerts(chat, criticalLoad.hosts, criticalSentAtMs, timeoutMs),
    ]);
    const summary = `${formatProgress(all)}; ${all.messageCount} messages, ${chat.rateLimitedCount} × 429`;
    return { all, critical, summary, chat };
  });
}

function createStormBenchmark(description: string, hasDistinctTexts: boolean, targetMs: number): Benchmark {
  return async ({ alertyg, baseline, baselineTimeoutMs }) => {
    const alertygResult = await deliverStorm(alertyg, hasDistinctTexts, DELIVERY_TIMEOUT_MS);
    assertAllDelivered(alertygResult.chat.violations, alertygResult.all, alertygResult.critical);
    const baselineResult = baseline && (await deliverStorm(baseline, hasDistinctTexts, baselineTimeoutMs));
    return [
      {
        description,
        target: `all delivered in ${targetMs / 1000} s; no 429`,
        alertyg: alertygResult.summary,
        baseline: baselineResult?.summary,
        isMet: alertygResult.all.elapsedMs <= targetMs && alertygResult.chat.rateLimitedCount === 0,
      },
      {
        description: "A critical alert posted meanwhile",
        target: `delivered in ${CRITICAL_TARGET_MS / 1000} s`,
        alertyg: formatProgress(alertygResult.critical),
        baseline: baselineResult && formatProgress(baselineResult.critical),
        isMet: alertygResult.critical.elapsedMs <= CRITICAL_TARGET_MS,
      },
    ];
  };
}

export const STORM_BENCHMARKS = {
  "storm-similar": createStormBenchmark("1,000 groups of 5 alert names, into one space", false, 8000),
  "storm-different": createStormBenchmark("1,000 groups of different names and summaries", true, 20_000),
};
