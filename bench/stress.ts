import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { withCleanup } from "./benchmark.ts";
import { stressBodies, stressConcurrentBodies } from "./stress/bodies.ts";
import { stressClocks } from "./stress/clocks.ts";
import { stressConnections, stressSlowClients } from "./stress/connections.ts";
import { stressHttpServers, stressSmtpServers } from "./stress/destinations.ts";
import { stressDisk } from "./stress/disk.ts";
import { MEMORY_LIMIT_MB, type StressCase, type StressRun } from "./stress/harness.ts";
import { soakRedis, soakSqlite } from "./stress/soak.ts";

const CASES: Record<string, StressCase> = {
  bodies: stressBodies,
  "concurrent-bodies": stressConcurrentBodies,
  connections: stressConnections,
  "slow-clients": stressSlowClients,
  "http-servers": stressHttpServers,
  "smtp-servers": stressSmtpServers,
  clocks: stressClocks,
  disk: stressDisk,
  soak: soakSqlite,
  "redis-soak": soakRedis,
};
const CASE_TIMEOUT_MS = 30 * 60_000;

const USAGE = `Usage: npm run build && node bench/stress.ts [--soak-minutes N] [CASE...]

Stresses the built program on loopback, on Linux, and kills it if it passes ${MEMORY_LIMIT_MB} MB.
Cases: ${Object.keys(CASES).join(", ")}

Each soak lasts 15 minutes by default. The exit code is 1 if a check failed.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "soak-minutes": { type: "string", default: "15" }, help: { type: "boolean" } },
});
const soakMs = Number(values["soak-minutes"]) * 60_000;
if (values.help || !(soakMs > 0) || positionals.some((name) => !Object.hasOwn(CASES, name))) {
  console.log(USAGE);
  process.exit(values.help ? 0 : 2);
}

const report: StressRun["report"] = (description, result, checks) => {
  const failedChecks = Object.keys(checks).filter((check) => !checks[check]);
  console.log(
    `| ${description} | ${result} | ${failedChecks.length === 0 ? "yes" : `NO: ${failedChecks.join("; ")}`} |`,
  );
  if (failedChecks.length > 0) process.exitCode = 1;
};

async function rejectAfter(ms: number): Promise<never> {
  await sleep(ms, undefined, { ref: false });
  throw new Error(`Timed out after ${ms / 60_000} minutes`);
}

console.log(`Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log("| Stress | Result | Checks passed |\n| --- | --- | --- |");
for (const [name, run] of Object.entries(CASES)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  const timeoutMs = CASE_TIMEOUT_MS + (name.endsWith("soak") ? soakMs : 0);
  await withCleanup((use) => Promise.race([run({ use, report, soakMs }), rejectAfter(timeoutMs)])).catch(
    (error) => {
      report(name, "failed", { completes: false });
      console.error(error);
    },
  );
}
// A case that failed may have left timers behind.
process.exit();
