import { type Benchmark, computeMedian } from "../benchmark.ts";
import { type Candidate, computeRatios, formatRange, measureCpuCosts } from "../cpu-cost.ts";
import type { SystemUnderTest } from "../system-under-test.ts";
import { createLoad, generateChannels } from "../workload.ts";

// A quadratic algorithm would give 10.
const MAX_RATIO = 1.5;

/** `createWorkload` must return the same number of alerts for a `sizeFactor` of 1 and of 10. */
function createScalingBenchmark(
  dimension: string,
  createWorkload: (sizeFactor: number, scale: number) => Omit<Candidate, "system">,
): Benchmark {
  return async ({ alertyg, baseline, roundCount, scale }) => {
    const measure = async (system: SystemUnderTest) => {
      const candidates = [1, 10].map((sizeFactor) => ({
        system,
        ...createWorkload(sizeFactor, scale),
      }));
      const [small = [], large = []] = await measureCpuCosts(candidates, roundCount);
      return computeRatios(large, small);
    };
    const formatRatios = (ratios: number[]) =>
      `${computeMedian(ratios).toFixed(2)} × (${formatRange(ratios)})`;
    const alertygRatios = await measure(alertyg);
    return [
      {
        description: `CPU per alert with ten times the ${dimension}`,
        target: `at most ${MAX_RATIO} ×`,
        alertyg: formatRatios(alertygRatios),
        baseline: baseline && formatRatios(await measure(baseline)),
        isMet: computeMedian(alertygRatios) <= MAX_RATIO,
      },
    ];
  };
}

export const SCALING_BENCHMARKS = {
  "scaling-routes": createScalingBenchmark("routes (50, 500)", (sizeFactor, scale) => {
    const options = { channels: generateChannels(50 * sizeFactor), groupCount: Math.ceil(10_000 * scale) };
    return { channels: options.channels, createLoads: () => [createLoad(options)] };
  }),
  "scaling-backlog": createScalingBenchmark("backlog (1,000, 10,000)", (sizeFactor) => {
    const options = { channels: generateChannels(2), groupCount: 1000 * sizeFactor };
    const createLoads = () => Array.from({ length: 10 / sizeFactor }, () => createLoad(options));
    return { channels: options.channels, createLoads, isBacklog: true };
  }),
  "scaling-group": createScalingBenchmark("group size (100, 1,000)", (sizeFactor, scale) => {
    const groupCount = (Math.ceil(40 * scale) * 10) / sizeFactor;
    const options = { channels: generateChannels(10), groupCount, alertsPerGroup: 100 * sizeFactor };
    return { channels: options.channels, createLoads: () => [createLoad(options)] };
  }),
};
