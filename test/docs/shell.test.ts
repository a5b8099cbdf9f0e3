import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PROJECT_DIRECTORY } from "../packaging/npm-environment.ts";
import { Alertyg } from "../support/alertyg.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { requireProgram } from "../support/programs.ts";
import { getCodeBlocks, readProjectFile } from "./pages.ts";

const { name, version, scripts } = JSON.parse(readProjectFile("package.json"));
const DOCUMENTED_ADDR = "localhost:7313";
const env = { CI_TOKEN: "the-t0ken-of-ci" };

const COMMANDS = getCodeBlocks("sh").flatMap(({ location, code }) =>
  code
    .replaceAll("\\\n", "")
    .replace(/(?:^| +)# .*/gm, "")
    .split(/\n| && /)
    .map((command) => ({ place: location, command: command.trim() }))
    .filter(({ command }) => command !== ""),
);

let server: Alertyg;
beforeAll(async () => {
  const config = `${readProjectFile("config.toml")}\n[sources.ci]\ntype = "message"\nsecret_env = "CI_TOKEN"`;
  server = await new Alertyg({
    config,
    env,
    files: { "alert.json": readProjectFile("examples/firing.json") },
  }).start();
  for (const directory of ["dist", "examples"])
    symlinkSync(join(PROJECT_DIRECTORY, directory), join(server.directory, directory));
});
afterAll(() => server?.close());

/** Runs it unchanged, in the directory of a running server and with that server's address. */
async function runCommand(command) {
  const addr = new URL(server.url).host;
  const script = `alertyg() { node dist/main.js "$@"; }\n${command.replaceAll(DOCUMENTED_ADDR, addr)}`;
  const child = new ChildProcessHandle(["sh", "-ec", script], {
    cwd: server.directory,
    env: { ...env, ALERTYG_ADDR: addr },
  });
  return { ...(await child.exited), output: child.output };
}

async function expectToSucceed(command) {
  const { code, output } = await runCommand(command);
  expect(code, output).toBe(0);
}

/** For commands that need Docker or a cluster, install something, or take minutes. */
function expectNamesToExist(command) {
  const paths = command.match(/(?<=\s)(?:(?:examples|test|bench)\/[\w./-]+|[\w.-]+\.yml)(?=\s|$)/g) ?? [];
  expect(paths.filter((path) => !existsSync(join(PROJECT_DIRECTORY, path)))).toEqual([]);
  const [, script] = /^npm (?:run (?:-\S+ )*|(?=start|test))([\w:]+)/.exec(command) ?? [];
  if (script) expect(Object.keys(scripts)).toContain(script);
  for (const tarball of command.match(/[\w.-]+\.tgz/g) ?? []) expect(tarball).toBe(`${name}-${version}.tgz`);
}

/** The first entry whose pattern matches a command checks it. */
const CHECKS = [
  [
    /^alertyg replay \d/,
    async (command) => {
      // This server has no such dead letters, and reports that.
      const output = expect.stringContaining(/\d+/.exec(command)[0]);
      expect(await runCommand(command)).toMatchObject({ code: 1, output });
    },
  ],
  [/^(?:alertyg|node dist\/main\.js|cat|export) /, expectToSucceed],
  [
    /^curl /,
    (command, context) => {
      requireProgram(context, "curl");
      expect(command).toContain(DOCUMENTED_ADDR);
      return expectToSucceed(command.replace("curl", "curl --fail"));
    },
  ],
  [/^promtool /, (command, context) => requireProgram(context, "promtool") && expectToSucceed(command)],
  [
    /^(?:docker exec \S+|kubectl .* --) (?=alertyg |cat )/,
    (command, _, prefix) => expectToSucceed(command.replace(prefix, "")),
  ],
  [/^(?:npm|docker|kubectl) |^node (?:bench|test)\//, expectNamesToExist],
];

test.for(COMMANDS)("$location: $command", async ({ command }, context) => {
  const [pattern, check] = CHECKS.find(([candidate]) => candidate.test(command)) ?? [];
  expect(pattern, "this kind of command needs an entry in CHECKS").toBeDefined();
  await check(command, context, pattern);
});
