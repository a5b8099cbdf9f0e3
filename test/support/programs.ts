import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

const INSTALL_HINTS: Record<string, string> = {
  amtool: "apt install prometheus-alertmanager",
  chromium: "apt install chromium",
  curl: "apt install curl",
  "docker-compose": "see https://docs.docker.com/compose/install/",
  git: "apt install git",
  go: "apt install golang-go",
  openssl: "apt install openssl",
  prlimit: "apt install util-linux",
  "prometheus-alertmanager": "apt install prometheus-alertmanager",
  promtool: "apt install prometheus",
  "redis-server": "apt install redis-server",
  setpriv: "apt install util-linux",
  strace: "apt install strace",
};

/** Debian renames some programs; the upstream builds work too. */
const ALTERNATIVE_NAMES: Record<string, string[]> = { "prometheus-alertmanager": ["alertmanager"] };

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findProgram(name: string): string | undefined {
  const directories = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return [name, ...(ALTERNATIVE_NAMES[name] ?? [])]
    .flatMap((programName) => directories.map((directory) => join(directory, programName)))
    .find(isExecutable);
}

/**
 * The program's path. Without it the test is skipped, or fails under CI.
 *
 *     test("…", (context) => { const promtool = requireProgram(context, "promtool"); });
 */
export function requireProgram(
  context: { skip(note?: string): never },
  name: string,
  installHint = INSTALL_HINTS[name] ?? "install it",
): string {
  const path = findProgram(name);
  if (path) return path;
  const note = `${name} is not on PATH: ${installHint}`;
  if (process.env.CI) throw new Error(note);
  return context.skip(note);
}
