import { type Benchmark, computeMedian, formatCount } from "../benchmark.ts";
import { computeRatios, formatRange, measureCpuCosts } from "../cpu-cost.ts";
import { createLoad, generateChannels, type Load } from "../workload.ts";

const WEBHOOKS = generateChannels(50);

function createThroughputBenchmark(alertsPerGroup: number, groupsPerRound: number): Benchmark {
  return async ({ alertyg, baseline, roundCount, scale }) => {
    const groupCount = Math.ceil(groupsPerRound * scale);
    // Both systems receive identical bytes.
    let current: { round: number; load: Load } | undefined;
    const createLoads = (round: number) => {
      if (current?.round !== round)
        current = { round, load: createLoad({ groupCount, alertsPerGroup, channels: WEBHOOKS }) };
      return [current.load];
    };
    const systems = baseline ? [alertyg, baseline] : [alertyg];
    const candidates = systems.map((system) => ({ system, channels: WEBHOOKS, createLoads }));
    const [alertygCostsMs = [], baselineCostsMs] = await measureCpuCosts(candidates, roundCount);

    const formatRate = (costsMs: number[]) =>
      `${formatCount((groupCount * 1000) / computeMedian(costsMs))} (${formatCount((computeMedian(costsMs) * 1000) / groupCount)} µs each)`;
    const ratios = baselineCostsMs && computeRatios(baselineCostsMs, alertygCostsMs);
    return [
      {
        description: `Groups of ${alertsPerGroup} delivered per CPU second, 50 webhooks`,
        target: "1.0 × the baseline",
        alertyg: ratios
          ? `${formatRate(alertygCostsMs)}: ${computeMedian(ratios).toFixed(2)} × (${formatRange(ratios)})`
          : formatRate(alertygCostsMs),
        baseline: baselineCostsMs && formatRate(baselineCostsMs),
        isMet: ratios && computeMedian(ratios) >= 1,
      },
    ];
  };
}

export const THROUGHPUT_BENCHMARKS = {
  "throughput-1": createThroughputBenchmark(1, 20_000),
  "throughput-10": createThroughputBenchmark(10, 5000),
};
