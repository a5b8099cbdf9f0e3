import { type Benchmark, computeMedian, formatCount, type Measurement, withCleanup } from "../benchmark.ts";

/** Runs the operation once, and returns its CPU time in milliseconds. */
type Measure = () => Promise<number>;
type UseResource = Parameters<Parameters<typeof withCleanup>[0]>[0];

/** Sets up the operations of one benchmark, keyed by description. `sizeFactor` is 1 or 10. */
export type FeatureSetup = (sizeFactor: number, use: UseResource) => Promise<Record<string, Measure>>;

// A quadratic algorithm would give 100.
const MAX_RATIO = 15;

const formatCpuMs = (ms: number) => `${ms < 10 ? ms.toFixed(1) : formatCount(ms)} ms`;

/** The two sizes alternate, so that drift affects both equally. */
export function createTwoSizeBenchmark(setUp: FeatureSetup): Benchmark {
  return ({ roundCount }) =>
    withCleanup(async (use) => {
      const sizes = [await setUp(1, use), await setUp(10, use)];
      const measurements: Measurement[] = [];
      for (const description of Object.keys(sizes[0] ?? {})) {
        const costsMs = sizes.map((): number[] => []);
        for (let round = 0; round < roundCount; round++) {
          for (const [index, measures] of sizes.entries())
            costsMs[index]?.push(await (measures[description] as Measure)());
        }
        const [small = 0, large = 0] = costsMs.map(computeMedian);
        measurements.push({
          description: `CPU for ${description}, and for ten times that`,
          target: `at most ${MAX_RATIO} ×`,
          alertyg: `${formatCpuMs(small)} and ${formatCpuMs(large)}: ${(large / small).toFixed(1)} ×`,
          isMet: large <= MAX_RATIO * small,
        });
      }
      return measurements;
    });
}
