import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTempDirectory } from "../config/fixtures.ts";
import { getCodeBlocks, readProjectFile } from "../docs/pages.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { startChat } from "../support/fixture.ts";
import { ALERTMANAGER_HEADERS } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { runCommand } from "./dockerfile-replay.ts";
import { createNpmEnvironment, PROJECT_DIRECTORY } from "./npm-environment.ts";
import { generateConfigKeyAssertions } from "./typed-keys.ts";

const MANIFEST = JSON.parse(readProjectFile("package.json"));
const SLOW = { timeout: 600_000 };
const DOC_EXAMPLES = getCodeBlocks("ts").map(({ code }) => code);

/** Creates a directory for a user's project, and a copy of this project without its ignored files. */
async function createFixture() {
  const directory = createTempDirectory({ "user/package.json": '{ "type": "module" }' });
  const [source, user] = [join(directory, "source"), join(directory, "user")];
  const isIgnored = (name) => /^(\.git|node_modules|dist|data|.*\.tgz)$/.test(name);
  for (const name of readdirSync(PROJECT_DIRECTORY).filter((entry) => !isIgnored(entry))) {
    cpSync(join(PROJECT_DIRECTORY, name), join(source, name), { recursive: true });
  }
  const env = createNpmEnvironment();
  return { source, user, npm: (cwd, ...args) => runCommand("npm", args, { cwd, env }) };
}

async function expectCommandToWork(cwd) {
  const chat = await startChat({ intervalMs: 0 });
  writeFileSync(join(cwd, "config.toml"), `[routes.devops]\nwebhook_url = "${chat.webhook("AAAAdevops")}"`);
  const alertyg = new ChildProcessHandle(["node_modules/.bin/alertyg", "-addr", "127.0.0.1:0"], { cwd });
  onTestFinished(() => alertyg.sendSignal("SIGKILL"));
  const addr = await alertyg.waitUntil("the address", () => /listening addr=(\S+)/.exec(alertyg.stdout)?.[1]);
  const body = readProjectFile("examples/firing.json");
  await fetch(`http://${addr}/dispatch`, { method: "POST", headers: ALERTMANAGER_HEADERS, body });
  await chat.waitForMessage("DiskAlmostFull");
  const page = await (await fetch(`http://${addr}/console`)).text();
  const files = page.match(/(?<=")console\/[^"]+/g);
  expect(files).toContain("console/main.js");
  for (const file of files) expect((await fetch(`http://${addr}/${file}`)).status, file).toBe(200);
  expect(await alertyg.sendSignal("SIGTERM")).toEqual({ code: 0, signal: null });
}

/** Compiles these files as a strict user would, and fails with the compiler's diagnostics. */
async function compile(cwd, files, options) {
  for (const [name, code] of Object.entries(files)) writeFileSync(join(cwd, name), code);
  const strict = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false };
  const compilerOptions = { target: "es2023", module: "nodenext", ...strict, ...options };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, files: Object.keys(files) }));
  const tsc = new ChildProcessHandle([join(PROJECT_DIRECTORY, "node_modules/.bin/tsc")], { cwd });
  expect([(await tsc.exited).code, tsc.output]).toEqual([0, ""]);
}

/** The docs' examples compile, with no types installed but the package's own, and run. */
async function expectLibraryToWork(cwd) {
  expect(
    Object.keys(MANIFEST.devDependencies).filter((name) => existsSync(join(cwd, "node_modules", name))),
  ).toEqual([]);
  const files = Object.fromEntries(DOC_EXAMPLES.map((code, index) => [`example-${index}.ts`, code]));
  await compile(cwd, files, { types: [] });
  const imports = DOC_EXAMPLES.map((_, index) => `await import("./example-${index}.js");`).join("");
  const { stdout } = await runCommand(process.execPath, ["--input-type=module", "-e", imports], { cwd });
  expect(stdout).toMatch(/Backup finished.*\nsent\n.*Deployed.*Ask <b>the storage team/s);
}

test(
  "the tarball contains only what users need, and installs the command and the library",
  SLOW,
  async () => {
    const { source, user, npm } = await createFixture();
    symlinkSync(join(PROJECT_DIRECTORY, "node_modules"), join(source, "node_modules"));
    mkdirSync(join(source, "dist"));
    writeFileSync(join(source, "dist/left-over.js"), "");
    const [{ filename, files }] = JSON.parse((await npm(source, "pack", "--json", "--silent")).stdout);
    const paths = files.map(({ path }) => path);
    expect([...new Set(paths.map((path) => path.split("/")[0]))].sort().join(" ")).toBe(
      "CHANGELOG.md LICENSE README.md config.toml dist docs examples package.json",
    );
    expect(paths).not.toContain("dist/left-over.js");

    await npm(user, "install", join(source, filename));
    await expectCommandToWork(user);
    await expectLibraryToWork(user);

    const withNodeTypes = { types: ["node"], typeRoots: [join(PROJECT_DIRECTORY, "node_modules/@types")] };
    const typed = {
      "keys.ts": generateConfigKeyAssertions(),
      "options.ts": `import type { Options } from "alertyg";
      import { pino } from "pino";
      import { Agent } from "undici";
      export const options: Options = { log: pino(), dispatcher: new Agent(), env: process.env };`,
      "send.js": readProjectFile("examples/library/send.js"),
      "server.js": readProjectFile("examples/library/server.js"),
    };
    await compile(user, typed, { ...withNodeTypes, checkJs: true, noEmit: true });
  },
);

test("a git URL installs the command and the library", SLOW, async (context) => {
  const git = requireProgram(context, "git");
  const { source, user, npm } = await createFixture();
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-qm", "All"]]) {
    await runCommand(git, args, { cwd: source });
  }
  await npm(user, "install", `git+file://${source}`);
  await expectCommandToWork(user);
  await expectLibraryToWork(user);
});

test("the dependencies are the packages that src/ imports, and the others are used in development", () => {
  const findImports = (...directories) => {
    const files = directories.flatMap((directory) =>
      readdirSync(join(PROJECT_DIRECTORY, directory), { recursive: true }).map((name) =>
        join(directory, name),
      ),
    );
    const code = files
      .filter((name) => name.endsWith(".ts"))
      .map(readProjectFile)
      .join("\n")
      .replace(/^\s*\/\/.*/gm, "");
    return new Set(code.match(/(?<=(?:\bfrom |\bimport\(|\))\(?")(?:@[\w-]+\/)?[a-z][\w-]*(?=["/])/g));
  };
  const [shipped, tested] = [findImports("src"), findImports("test", "bench")];
  expect([...shipped].sort()).toEqual(Object.keys(MANIFEST.dependencies).sort());
  const tools = ["@biomejs/biome", "@types/node", "typescript"];
  const isUsed = (name) => tested.has(name) || shipped.has(name);
  const unused = Object.keys(MANIFEST.devDependencies).filter((name) => !isUsed(name.replace("@types/", "")));
  expect(unused).toEqual(tools);
});
