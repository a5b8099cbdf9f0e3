import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTempDirectory } from "../config/fixtures.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { startChat } from "../support/fixture.ts";
import { ALERTMANAGER_HEADERS, createFiringAlert, createPayload } from "../support/payloads.ts";

function runExample(name, options) {
  const child = new ChildProcessHandle(
    [process.execPath, join(import.meta.dirname, "../../examples/library", name)],
    options,
  );
  onTestFinished(() => child.sendSignal("SIGKILL"));
  return child;
}

test("send.js sends its message, and its exit code reports the result", async () => {
  const chat = await startChat({ intervalMs: 0 });
  const env = { WEBHOOK_URL: chat.webhook("AAAAdevops") };
  expect((await runExample("send.js", { env }).exited).code).toBe(0);
  expect(chat.text).toMatch(/Backup finished.*412 GB/s);
  chat.injectFault({ status: 400 });
  const rejected = runExample("send.js", { env });
  expect((await rejected.exited).code).toBe(1);
  expect(rejected.stderr).toContain("chat: failed HTTP 400");
});

test("server.js delivers alerts and orders, writes its logbook, and exits on SIGTERM", async () => {
  const chat = await startChat();
  const cwd = createTempDirectory();
  const server = runExample("server.js", { cwd, env: { WEBHOOK_URL: chat.webhook("AAAAshop"), PORT: "0" } });
  const origin = await server.waitUntil("the address", () => /^http:\S+/m.exec(server.stdout)?.[0]);
  const postJson = (path, body) =>
    fetch(origin + path, { method: "POST", headers: ALERTMANAGER_HEADERS, body: JSON.stringify(body) });
  expect(
    (
      await postJson(
        "/alerts/dispatch",
        createPayload(createFiringAlert("DiskFull", { severity: "critical" })),
      )
    ).status,
  ).toBe(202);
  expect(await (await postJson("/orders", { item: "a teapot" })).json()).toEqual({ id: expect.any(Number) });
  expect(await server.sendSignal("SIGTERM")).toEqual({ code: 0, signal: null });
  expect(chat.text).toMatch(/DiskFull.*New order: a teapot/s);
  expect(readFileSync(join(cwd, "logbook.txt"), "utf8")).toBe("Disk Full: firing\n");
});
