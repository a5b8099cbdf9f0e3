import type { SystemUnderTest } from "./system-under-test.ts";

export interface BenchmarkContext {
  readonly alertyg: SystemUnderTest;
  /** The bridge from `--baseline`, if that option is set. */
  readonly baseline: SystemUnderTest | undefined;
  /** The number of measured rounds for a median. */
  readonly roundCount: number;
  /** Multiplies each load whose size is not fixed by a target. */
  readonly scale: number;
  readonly baselineTimeoutMs: number;
}

/** One line of the table. */
export interface Measurement {
  readonly description: string;
  readonly target: string;
  readonly alertyg: string;
  readonly baseline?: string;
  /** Undefined when the target is a ratio to the baseline, and there is no baseline. */
  readonly isMet: boolean | undefined;
}

/** Throws if alertyG loses an alert. */
export type Benchmark = (bench: BenchmarkContext) => Promise<Measurement[]>;

export const formatCount = (value: number) => Math.round(value).toLocaleString("en");
export const formatMilliseconds = (ms: number) => `${formatCount(ms)} ms`;
export const formatSeconds = (ms: number) => `${(ms / 1000).toFixed(2)} s`;

/** Uses the nearest-rank method. */
export function computePercentile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] as number;
}

export const computeMedian = (values: readonly number[]) => computePercentile(values, 0.5);

interface Closable {
  close(): unknown;
}

/** Calls `run`, then closes every resource that it passed to `use`, in reverse order. */
export async function withCleanup<T>(
  run: (use: <R extends Closable>(resource: R) => R) => Promise<T>,
): Promise<T> {
  const resources: Closable[] = [];
  try {
    return await run((resource) => {
      resources.unshift(resource);
      return resource;
    });
  } finally {
    for (const resource of resources) await resource.close();
  }
}
