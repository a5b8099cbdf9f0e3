import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { ConfigError } from "../../src/common/diagnostics.ts";
import { loadConfig } from "../../src/config/load.ts";

export const STDOUT_ROUTE_TOML = '[routes.devops]\nwebhook_url = "stdout:"\n';

/** Creates a directory with `files`, and removes it when the test ends. */
export function createTempDirectory(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), "alertyg-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

export function loadToml(toml, { env = {}, flags = {}, files = {} } = {}) {
  return loadConfig(
    { config: join(createTempDirectory({ "config.toml": toml, ...files }), "config.toml"), ...flags },
    env,
  );
}

/** Returns the errors of a configuration, with the temporary directory removed from paths. */
export function getConfigProblems(toml, options?) {
  try {
    loadToml(toml, options);
    return [];
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return error.problems.map((problem) => problem.replaceAll(/\S*alertyg-\w{6}\//g, ""));
  }
}
