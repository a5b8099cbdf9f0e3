import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createTempDirectory, STDOUT_ROUTE_TOML } from "../config/fixtures.ts";
import { Alertyg } from "../support/alertyg.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { closeAfterTest, startAlertyg } from "../support/fixture.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";
import { runInProcess } from "./fixture.ts";

const MAIN = join(import.meta.dirname, "../../dist/main.js");
const TOKEN = "q7Zr2LmXw9Kd4TbVy8Hs";
const PAYLOAD = JSON.stringify(createPayload(createFiringAlert("Disk<Full>")));

async function runCommand(args, files = {}) {
  const cwd = createTempDirectory(files);
  return { ...(await runInProcess(args, cwd)), cwd };
}

async function spawnCommand(args, files = {}, input = undefined) {
  const cwd = createTempDirectory(files);
  const child = new ChildProcessHandle([process.execPath, MAIN, ...args], { cwd, input });
  return { code: (await child.exited).code, stdout: child.stdout, stderr: child.stderr, cwd };
}

describe("the command line", () => {
  test("-version and -help need no configuration", async () => {
    const { version } = JSON.parse(readFileSync(join(MAIN, "../../package.json"), "utf8"));
    expect(await spawnCommand(["--version"])).toMatchObject({ code: 0, stdout: `alertyg ${version}\n` });
    expect(await runCommand(["-h"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/render.*-data_dir DIR/s),
    });
    expect(await runCommand(["help", "render"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("-payload"),
    });
  });

  test.each([
    ["rendr", 'did you mean "render"?'],
    ["check", "alertyg -check"],
    ["my.toml", "use -config for the configuration file"],
    ["render firing.json", "alertyg render -payload FILE"],
    ["-confg x", 'did you mean "-config"?'],
    ["-config x render", "the command must be the first argument"],
    [`-proxy_url= ${TOKEN}`, "unexpected positional argument"],
    ["render", "requires -payload"],
    ["render -payload p -files f", "-files requires -text"],
  ])("alertyg %s is a usage error", async (line, message) => {
    const result = await runCommand(line.split(" "));
    expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toContain(TOKEN);
  });
});

test("a usage error sets the exit code of the process to 2", async () => {
  expect(await spawnCommand(["rendr"])).toMatchObject({ code: 2, stdout: "" });
});

describe("-check", () => {
  test("accepts a valid configuration and creates no files", async () => {
    const result = await runCommand(["-check"], {
      "config.toml": `${STDOUT_ROUTE_TOML}[application]\nfallback_route = "devops"`,
    });
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining("valid"), stderr: "" });
    expect(existsSync(join(result.cwd, "data"))).toBe(false);
  });

  test("reports the same key, template and file errors as start-up, all at once", async () => {
    const files = {
      "config.toml": `[templates]\nmessage = "a\\n{{ toUper .Status }}"\nfiles = ["*.tmpl"]\n[routes.a]\nwebhok_url = "x"`,
      "b.tmpl": '{{ define "b" }}\n\n{{ if }}{{ end }}',
    };
    const result = await runCommand(["-check"], files);
    expect(result).toMatchObject({ code: 1, stdout: "" });
    expect(result.stderr.trimEnd().split("\n").sort()).toEqual([
      expect.stringMatching(/^b\.tmpl, line 3, column \d+: /),
      'config.toml: routes.a.webhok_url: unknown key; did you mean "webhook_url"?',
      expect.stringMatching(/^config\.toml: templates\.message, line 2, column 4: .*"toUper"/),
    ]);
    expect(await spawnCommand(["-addr", "127.0.0.1:0"], files)).toMatchObject({
      code: 1,
      stderr: result.stderr,
    });
  });
});

describe("serving", () => {
  test.each(["SIGINT", "SIGTERM"])("%s stops the server with exit code 0", async (signal) => {
    const alertyg = await startAlertyg({ config: STDOUT_ROUTE_TOML });
    expect(await alertyg.stop(signal)).toEqual({ code: 0, signal: null });
    expect(alertyg.output).toContain(`signal=${signal}`);
  });

  test("`npm start` forwards SIGTERM to the server", async () => {
    const directory = createTempDirectory({ "config.toml": STDOUT_ROUTE_TOML });
    const env = { ALERTYG_CONFIG: join(directory, "config.toml"), ALERTYG_DATA_DIR: join(directory, "data") };
    const npm = new ChildProcessHandle(["npm", "start", "--", "-addr=127.0.0.1:0"], {
      cwd: join(MAIN, "../.."),
      env,
    });
    await npm.waitUntil("the listening line", () => npm.stdout.includes("listening"));
    expect(await npm.sendSignal("SIGTERM")).toEqual({ code: 0, signal: null });
    expect(npm.stdout).toContain("signal=SIGTERM");
  });

  test("a signal during start-up stops the server with exit code 0", async () => {
    const earlySignalScript =
      'process.on("newListener", (name) => name === "SIGTERM" && process.nextTick(process.kill, process.pid));';
    const alertyg = new Alertyg({
      config: STDOUT_ROUTE_TOML,
      files: { "a.cjs": earlySignalScript },
      nodeFlags: ["-r", "./a.cjs"],
    });
    expect(await closeAfterTest(alertyg).run()).toMatchObject({ code: 0, stderr: "" });
  });

  test("a port that is in use causes a one-line error and exit code 1", async () => {
    const addr = `127.0.0.1:${await listenOnLoopback(closeAfterTest(createServer()))}`;
    const result = await spawnCommand(["-addr", addr], { "config.toml": STDOUT_ROUTE_TOML });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/^alertyg: .+\n$/) });
    expect(result.stderr).toContain(addr);
  });

  test.each(["throw error", "Promise.reject(error)"])(
    "a crash by `%s` prints no secret",
    async (statement) => {
      const error = `Object.assign(new Error("a ${TOKEN}", { cause: "b ${TOKEN}" }), { input: "unlisted" })`;
      const alertyg = await startAlertyg({
        config: `[application]\ndispatch_token = "${TOKEN}"\n${STDOUT_ROUTE_TOML}`,
        files: { "a.cjs": `const error = ${error}; process.on("SIGUSR2", () => { ${statement}; });` },
        nodeFlags: ["-r", "./a.cjs"],
      });
      expect((await alertyg.stop("SIGUSR2")).code).toBe(1);
      expect(alertyg.process.stderr).toMatch(/a \[redacted\].*caused by b \[redacted\]/s);
      expect(alertyg.output).not.toMatch(new RegExp(`${TOKEN}|unlisted`));
    },
  );

  test("the server continues when its standard output is closed", async () => {
    const child = spawn(process.execPath, [MAIN, "-addr=127.0.0.1:0"], {
      cwd: createTempDirectory({ "config.toml": STDOUT_ROUTE_TOML }),
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    let log = "";
    child.stdout.on("data", (chunk) => {
      log += chunk;
    });
    const addr = await waitUntil("the address", () => /listening addr=(\S+)/.exec(log)?.[1]);
    child.stdout.destroy();
    for (const channel of ["one", "two", "three"]) {
      const body = JSON.stringify(createPayload(createFiringAlert("Unrouted", { channel })));
      const headers = { "content-type": "application/json" };
      expect((await fetch(`http://${addr}/dispatch`, { method: "POST", headers, body })).status).toBe(202);
    }
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});

describe("render", () => {
  const config = `${STDOUT_ROUTE_TOML}[routes.other]\nwebhook_url = "stdout:"\ntemplates.message = "Team {{ .CustomData.team }}"\ndata.team = "SRE"`;
  const files = { "config.toml": config, "p.json": PAYLOAD };

  test("prints the same body as the server sends", async () => {
    const { code, stdout } = await runCommand(["render", "-payload", "p.json"], files);
    const alertyg = await startAlertyg({ config });
    await alertyg.postAndExpectAccepted(PAYLOAD);
    await alertyg.waitForLog(/cardsV2.*\n/);
    const { thread: _, ...sent } = JSON.parse(/^\{.*/m.exec(alertyg.output)[0]);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject(sent);
  });

  test("accepts -route, and reads the payload from standard input", async () => {
    const { stdout } = await spawnCommand(["render", "-payload", "-", "-route", "other"], files, PAYLOAD);
    expect(stdout).toContain("Team SRE");
  });

  test("prints a template's plain output, with no configuration", async () => {
    const args = ["render", "-payload", "p.json", "-text", '{{ template "name" . }}!', "-files", "t/*.tmpl"];
    const result = await runCommand(args, {
      "p.json": PAYLOAD,
      "t/a.tmpl": '{{ define "name" }}{{ .CommonLabels.alertname }}{{ end }}',
    });
    expect(result).toMatchObject({ code: 0, stdout: "Disk<Full>!" });
  });

  test.each([
    ["-payload none.json", "cannot read none.json: no such file"],
    ["-payload config.toml", "alertyg: config.toml: "],
    ["-payload p.json -route devop", 'unknown route "devop"; did you mean "devops"?'],
    ["-payload unrouted.json", 'would be unrouted: unknown route "missing"'],
    ["-payload p.json -text {{undefinedFunction}}", "-text, line 1, column 3"],
    ["-payload p.json -text x -files *.none", "-files: no file matches"],
  ])("%s reports the cause of its failure", async (line, cause) => {
    const unrouted = JSON.stringify(createPayload(createFiringAlert("A", { channel: "missing" })));
    const result = await runCommand(["render", ...line.split(" ")], { ...files, "unrouted.json": unrouted });
    expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
  });
});
