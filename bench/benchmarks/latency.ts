import { setTimeout as sleep } from "node:timers/promises";
import { type Benchmark, computeMedian, computePercentile, withCleanup } from "../benchmark.ts";
import { Sender } from "../sender.ts";
import { Sink } from "../sink.ts";
import type { SystemUnderTest } from "../system-under-test.ts";
import { createLoad, generateChannels } from "../workload.ts";

// Each space receives at most one group every 1.25 s, so none waits for the rate limiter.
const WEBHOOKS = generateChannels(50);
const PAUSE_MS = 25;

function sampleLatenciesMs(system: SystemUnderTest, sampleCount: number) {
  return withCleanup(async (use) => {
    const sink = use(await new Sink().listen());
    const { url } = use(await system.start({ routes: sink.createRoutes(WEBHOOKS) }));
    const { requests, hosts } = createLoad({ groupCount: WEBHOOKS.length + sampleCount, channels: WEBHOOKS });
    const sender = use(await Sender.connect(url));

    const postedMs: number[] = [];
    for (const request of requests) {
      await sleep(PAUSE_MS);
      postedMs.push(performance.now());
      await sender.post(request);
    }
    await sink.waitForAlerts(hosts);
    // The first group for each webhook warms up, and opens the connection.
    return hosts
      .map((host, index) => Number(sink.receivedAtMs.get(host)) - Number(postedMs[index]))
      .slice(WEBHOOKS.length);
  });
}

const formatLatencies = (values: number[]) =>
  `p99 ${computePercentile(values, 0.99).toFixed(1)} ms, median ${computeMedian(values).toFixed(1)} ms`;

const measureLatency: Benchmark = async ({ alertyg, baseline, scale }) => {
  const sampleCount = Math.ceil(500 * scale);
  const latenciesMs = await sampleLatenciesMs(alertyg, sampleCount);
  return [
    {
      description: "Idle, from POST to the webhook",
      target: "p99 under 10 ms",
      alertyg: formatLatencies(latenciesMs),
      baseline: baseline && formatLatencies(await sampleLatenciesMs(baseline, sampleCount)),
      isMet: computePercentile(latenciesMs, 0.99) < 10,
    },
  ];
};

export const LATENCY_BENCHMARKS = { latency: measureLatency };
