import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { AdminClient } from "../support/admin-client.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { startAlertyg, startChat } from "../support/fixture.ts";
import { findFreePort } from "../support/loopback.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { runInProcess } from "./fixture.ts";

const MAIN = fileURLToPath(new URL("../../dist/main.js", import.meta.url));

/** Starts a server whose secrets are in environment variables that the commands do not have. */
async function startServer(application = {}) {
  const chat = await startChat({ intervalMs: 0 });
  const port = await findFreePort();
  const alertyg = await startAlertyg({
    config: {
      application: { addr: `0.0.0.0:${port}`, dispatch_token_env: "SENDERS", ...application },
      defaults: { min_interval: "0s", retry_backoff: "10ms" },
      routes: { devops: { webhook_url_env: "HOOK" } },
    },
    args: ["-addr", `127.0.0.1:${port}`],
    env: { HOOK: chat.webhook("AAAAdevops"), SENDERS: "for-senders-123" },
    files: { "token.txt": "from-a-file-123\r\n" },
  });
  const runCommand = (...args: string[]) => runInProcess(args, alertyg.directory);
  // Nothing listens on the proxy's port, so a command that uses the proxy fails.
  const spawnWithProxy = async (...args: string[]) => {
    const proxy = `http://127.0.0.1:${await findFreePort()}`;
    const env = { HTTP_PROXY: proxy, ALERTYG_PROXY_URL: proxy, NODE_USE_ENV_PROXY: "1" };
    const child = new ChildProcessHandle([process.execPath, MAIN, ...args], { cwd: alertyg.directory, env });
    return { code: (await child.exited).code, stdout: child.stdout, stderr: child.stderr };
  };
  const postPayload = (payload: object) =>
    alertyg.post(payload, { headers: { authorization: "Bearer for-senders-123" } });
  return { chat, alertyg, runCommand, spawnWithProxy, postPayload };
}

test("queue lists a dead letter without control characters, and replay sends it", async () => {
  const { chat, alertyg, runCommand, spawnWithProxy, postPayload } = await startServer();
  const clearFault = chat.injectFault({ status: 404 });
  await postPayload(createPayload(createFiringAlert("Disk\u001b]0;title\u0007\u009b2J\u202e\nFull")));
  const { id } = await new AdminClient(alertyg).waitForDelivery({ state: "dead" });
  await postPayload(createPayload(createFiringAlert("Unmatched", { channel: "dba" })));

  const table = await spawnWithProxy("queue");
  const json = await runCommand("queue", "-json", "-limit", "2");
  expect(table.stdout).toMatch(/devops +│ google_chat │ failing │ 0 +│ +│ 1 .*404/);
  expect(table.stdout).toMatch(new RegExp(`│ ${id} .*Disk.*Full`));
  expect(table.stdout).toMatch(/\(unrouted\).*Unmatched.*"dba"/);
  expect(JSON.parse(json.stdout).deadLetters).toMatchObject([{ state: "unrouted" }, { id }]);
  expect(table.stdout + json.stdout).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);

  clearFault();
  expect(await runCommand("replay", `${id}`)).toMatchObject({ code: 0, stdout: "queued again: 1\n" });
  await chat.waitForMessage("Full");
  expect(await runCommand("replay", "-all")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/still no route/),
  });
});

test("the commands use a configured token, and report the cause of a failure", async () => {
  const { alertyg, runCommand } = await startServer({ admin_token_file: "token.txt" });
  const runForError = async (...args: string[]) => {
    const { code, stderr } = await runCommand(...args);
    return `${code} ${stderr}`;
  };
  expect((await runCommand("queue")).stdout).toContain("There are no dead letters.");
  expect(await runForError("replay")).toMatch(/^2 .*either delivery IDs/);
  expect(await runForError("replay", "12x")).toMatch(/^2 .*found "12x"/);
  expect(await runForError("replay", "-all", "-destination", "devop")).toMatch(/^1 .*did you mean "devops"/s);
  expect(await runForError("queue", "-addr", `127.0.0.1:${await findFreePort()}`)).toMatch(
    /^1 .*connection refused/s,
  );

  const admin = new AdminClient(alertyg);
  admin.writeFile("token.txt", "another-token-456");
  expect(await runForError("queue")).toMatch(/^1 .*rejected the token from admin_token/s);
  admin.writeFile("config.toml", "");
  expect(await runForError("queue")).toMatch(/^1 .*cannot read the admin token in .*admin-token.*-data_dir/s);
});

test("queue rejects an invalid destination or limit, and reports a failed reload", async () => {
  const { alertyg, runCommand } = await startServer();
  const admin = new AdminClient(alertyg);
  const config = readFileSync(join(alertyg.directory, "config.toml"), "utf8");
  await admin.reload(`${config}\n[templates]\nmesage = ""`);
  const invalidName = await runCommand("queue", "-destination", "devosp");
  const invalidLimit = await runCommand("queue", "-limit", "all");
  const table = await runCommand("queue");
  expect(invalidName).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining('mean "devops"'),
  });
  expect(invalidLimit).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("-limit: expected a number"),
  });
  expect(table.stdout).toMatch(/last reload failed.*\n.*templates\.mesage/);
});
