import { execFileSync } from "node:child_process";
import type { CaseResult, TemplateCase } from "./cases.ts";
import { resolveTestPath } from "./cases.ts";

/** Runs each case in Go's text/template. With `repeats`, `cpuUs` is the total CPU time of the repetitions. */
export function runInGo(
  goPath: string,
  payload: unknown,
  cases: readonly (TemplateCase & { repeats?: number })[],
): (CaseResult & { cpuUs?: number })[] {
  const input = JSON.stringify({ payload, cases });
  const env = { ...process.env, TZ: "UTC" };
  return JSON.parse(
    execFileSync(goPath, ["run", "."], {
      cwd: resolveTestPath("go"),
      env,
      input,
      maxBuffer: 2 ** 29,
      encoding: "utf8",
    }),
  );
}
