import { expect, test } from "vitest";
import { createTempDirectory } from "../config/fixtures.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { startChat } from "../support/fixture.ts";

const LIBRARY = new URL("../../dist/library/index.js", import.meta.url).href;

/** Runs a program until it exits, expects exit code 0 and an empty stderr, and returns its stdout. */
async function runProgram(program) {
  const source = program.replaceAll("ALERTYG", JSON.stringify(LIBRARY));
  const child = new ChildProcessHandle([process.execPath, "--input-type=module", "-e", source], {
    cwd: createTempDirectory(),
  });
  expect([await child.exited, child.stderr]).toEqual([{ code: 0, signal: null }, ""]);
  return child.stdout;
}

test("prints nothing, changes no global, and lets the process exit after send and stop with requests in flight", async () => {
  const chat = await startChat({ intervalMs: 0 });
  chat.injectFault("hang");
  const output = await runProgram(`
    import { deepStrictEqual } from "node:assert";
    import { createRequire } from "node:module";
    import { cachedDataVersionTag } from "node:v8";
    const { register } = createRequire(ALERTYG)("prom-client");
    const getGlobals = () => ({
      classes: [Request, Response, fetch],
      env: { ...process.env },
      listeners: process.eventNames().map((name) => [name, process.listenerCount(name)]),
      metrics: register.getMetricsAsArray().length,
      v8Flags: cachedDataVersionTag(),
      dispatcher: globalThis[Symbol.for("undici.globalDispatcher.1")],
      stackTraceLimit: Error.stackTraceLimit,
    });
    const before = getGlobals();
    const { createBridge, send } = await import(ALERTYG);
    const routes = {
      chat: { webhook_url: "${chat.webhook("AAAAdevops")}", timeout: "1h" },
      custom: { send: () => new Promise(() => {}), timeout: "1h" },
      failing: { send: () => JSON.parse("{"), retry_backoff: "1h", retry_max_backoff: "1h" },
    };
    const bridge = createBridge({ application: { shutdown_timeout: "100ms" }, routes });
    await bridge.start();
    for (const route in routes) await bridge.enqueue({ title: "Hello" }, { route });
    await bridge.app.request("/metrics");
    const results = await send({ title: "Hello" }, routes, { timeoutMs: 300 });
    deepStrictEqual(getGlobals(), before);
    await bridge.stop();
    console.log(results.map(({ status }) => status).join());
  `);
  expect(output).toBe("unfinished,unfinished,unfinished\n");
});

// The test above cannot detect this, because reading `Response` loads the undici of Node.js first.
test("the global fetch keeps the dispatcher of Node.js", async () => {
  const output = await runProgram(`
    import ALERTYG;
    import { createRequire } from "node:module";
    const { Agent, getGlobalDispatcher } = createRequire(ALERTYG)("undici");
    console.log(getGlobalDispatcher() instanceof Agent);
  `);
  expect(output).toBe("false\n");
});

test("keeps the process alive while a delivery is waiting", async () => {
  const output = await runProgram(`
    import { createBridge } from ALERTYG;
    let attempts = 0;
    const send = () => (++attempts < 3 ? JSON.parse("{") : console.log("sent"));
    const bridge = createBridge({ routes: { custom: { send, retry_backoff: "50ms" } } });
    await bridge.start();
    await bridge.enqueue({ title: "Hello" }, { route: "custom" });
  `);
  expect(output).toBe("sent\n");
});

test("a rejection from an async logger does not terminate the process", async () => {
  const output = await runProgram(`
    import { RefusedError, send } from ALERTYG;
    const fail = () => Promise.reject(new RefusedError("down"));
    const log = { debug: fail, info: fail, warn: fail, error: fail };
    console.log((await send({ title: "Hello" }, { custom: { send: fail } }, { log }))[0].status);
  `);
  expect(output).toBe("failed\n");
});

test("data_dir is resolved when the bridge is created", async () => {
  const output = await runProgram(`
    import { mkdirSync, readdirSync } from "node:fs";
    import { createBridge } from ALERTYG;
    const bridge = createBridge({ routes: { custom: { send() {} } } });
    mkdirSync("work");
    process.chdir("work");
    await bridge.start();
    await bridge.stop();
    console.log(readdirSync("..").join());
  `);
  expect(output).toBe("data,work\n");
});

test("a send that is aborted during connection setup lets the process exit", async () => {
  const output = await runProgram(`
    import { once } from "node:events";
    import { createServer } from "node:net";
    import { send } from ALERTYG;
    const controller = new AbortController();
    let connectionCount = 0;
    // The server never responds, and does not keep the process alive.
    const server = createServer((socket) => {
      socket.on("error", () => {}).resume().unref();
      if (++connectionCount === 2) controller.abort();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const addr = "127.0.0.1:" + server.unref().address().port;
    const destinations = {
      tls: { type: "webhook", webhook_url: "https://" + addr + "/hook", timeout: "1h" },
      stream: { type: "homerun_stream", redis_url: "redis://" + addr, stream: "alerts", timeout: "1h" },
    };
    const results = await send({ title: "Hello" }, destinations, { signal: controller.signal });
    console.log(connectionCount, results.map(({ status }) => status).join());
  `);
  expect(output).toBe("2 unfinished,unfinished\n");
});
