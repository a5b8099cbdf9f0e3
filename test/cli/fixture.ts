import { vi } from "vitest";
import { runCommandLine } from "../../src/cli/commands.ts";
import { reportError, setErrorRedactor } from "../../src/cli/errors.ts";

/** Runs a command in this process, in the directory `cwd`. It replaces global state, so calls must not overlap. */
export async function runInProcess(args: readonly string[], cwd: string) {
  const result = { code: 0, stdout: "", stderr: "" };
  const spies = (["stdout", "stderr"] as const).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      result[name] += text;
      return true;
    }),
  );
  for (const name of Object.keys(process.env)) {
    if (/^(alertyg_.*|(https?|all|no)_proxy)$/i.test(name)) vi.stubEnv(name, undefined);
  }
  const originalDirectory = process.cwd();
  process.chdir(cwd);
  try {
    await runCommandLine(args);
  } catch (error) {
    result.code = reportError(error);
  } finally {
    process.chdir(originalDirectory);
    vi.unstubAllEnvs();
    for (const spy of spies) spy.mockRestore();
    setErrorRedactor((text) => text);
  }
  return result;
}
