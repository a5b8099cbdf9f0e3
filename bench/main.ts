import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Benchmark, BenchmarkContext, Measurement } from "./benchmark.ts";
import { DESTINATION_BENCHMARKS } from "./benchmarks/destinations.ts";
import { FEATURE_BENCHMARKS } from "./benchmarks/features.ts";
import { FOOTPRINT_BENCHMARKS } from "./benchmarks/footprint.ts";
import { LARGE_GROUP_BENCHMARKS } from "./benchmarks/large-group.ts";
import { LATENCY_BENCHMARKS } from "./benchmarks/latency.ts";
import { LIBRARY_BENCHMARKS } from "./benchmarks/library.ts";
import { REDIS_BENCHMARKS } from "./benchmarks/redis.ts";
import { ROUTING_BENCHMARKS } from "./benchmarks/routing.ts";
import { SCALING_BENCHMARKS } from "./benchmarks/scaling.ts";
import { SEARCH_BENCHMARKS } from "./benchmarks/search.ts";
import { SOURCE_BENCHMARKS } from "./benchmarks/sources.ts";
import { STORM_BENCHMARKS } from "./benchmarks/storm.ts";
import { THROUGHPUT_BENCHMARKS } from "./benchmarks/throughput.ts";
import { createAlertygSystem, createBaselineSystem } from "./system-under-test.ts";

const BENCHMARKS: Record<string, Benchmark> = {
  ...STORM_BENCHMARKS,
  ...LARGE_GROUP_BENCHMARKS,
  ...THROUGHPUT_BENCHMARKS,
  ...LATENCY_BENCHMARKS,
  ...FOOTPRINT_BENCHMARKS,
  ...SCALING_BENCHMARKS,
  ...SEARCH_BENCHMARKS,
  ...ROUTING_BENCHMARKS,
  ...SOURCE_BENCHMARKS,
  ...DESTINATION_BENCHMARKS,
  ...LIBRARY_BENCHMARKS,
  ...FEATURE_BENCHMARKS,
  ...REDIS_BENCHMARKS,
};

const USAGE = `Usage: npm run bench -- [options] [BENCHMARK...]

Measures the built program, on Linux. "storm" selects every benchmark whose name starts with "storm-".
Benchmarks: ${Object.keys(BENCHMARKS).join(", ")}

  --baseline PATH    another bridge to measure in the same run; bench/system-under-test.ts lists its flags
  --rounds N         the number of measured rounds for a median (default: 5)
  --scale X          multiplies each load whose size is not fixed by a target (default: 1)
  --peer-seconds N   the baseline's timeout for delivering a storm (default: 25)
  --node-flag=FLAG   passed to Node.js, and may be repeated; --cpu-prof writes into the working directory

The exit code is 1 if a benchmark lost an alert or could not run. A missed target is only reported in the table.`;

function exitWithUsage(problem: string): never {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function parseOptions() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        baseline: { type: "string" },
        rounds: { type: "string", default: "5" },
        scale: { type: "string", default: "1" },
        "peer-seconds": { type: "string", default: "25" },
        "node-flag": { type: "string", multiple: true, default: [] },
        help: { type: "boolean" },
      },
    });
  } catch (error) {
    return exitWithUsage((error as Error).message);
  }
}

const { values, positionals } = parseOptions();
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}

const getPositiveOption = (option: "rounds" | "scale" | "peer-seconds") =>
  Number(values[option]) > 0 ? Number(values[option]) : exitWithUsage(`--${option} must be a number above 0`);
const matchesName = (selector: string, name: string) => name === selector || name.startsWith(`${selector}-`);
const unknown = positionals.find(
  (selector) => !Object.keys(BENCHMARKS).some((name) => matchesName(selector, name)),
);
if (unknown) exitWithUsage(`Unknown benchmark "${unknown}"`);

// The process runs in a temporary directory, and profiles in it would be deleted.
const nodeFlags =
  values["node-flag"].length > 0 ? [`--diagnostic-dir=${resolve()}`, ...values["node-flag"]] : [];
const context: BenchmarkContext = {
  alertyg: createAlertygSystem(nodeFlags),
  baseline: values.baseline ? createBaselineSystem(resolve(values.baseline)) : undefined,
  roundCount: Math.ceil(getPositiveOption("rounds")),
  scale: getPositiveOption("scale"),
  baselineTimeoutMs: getPositiveOption("peer-seconds") * 1000,
};

// A Markdown table, so that each line can be printed as soon as it is known, and pasted into the docs.
const printLine = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const printMeasurement = ({ description, target, alertyg, baseline = "", isMet }: Measurement) =>
  printLine(description, target, alertyg, baseline, isMet === undefined ? "" : isMet ? "yes" : "NO");

console.log(`Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
printLine("Work", "Target", "alertyG", "Baseline", "Met");
printLine(...Array(5).fill("---"));
for (const [name, benchmark] of Object.entries(BENCHMARKS)) {
  if (positionals.length > 0 && !positionals.some((selector) => matchesName(selector, name))) continue;
  try {
    (await benchmark(context)).forEach(printMeasurement);
  } catch (error) {
    printMeasurement({ description: name, target: "nothing lost", alertyg: "failed", isMet: false });
    console.error(error);
    process.exitCode = 1;
  }
}
