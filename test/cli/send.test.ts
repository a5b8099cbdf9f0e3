import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { send } from "../../src/library/index.ts";
import { Alertyg } from "../support/alertyg.ts";
import { MailServer } from "../support/destinations/mail-server.ts";
import { closeAfterTest, createFixture, startChat } from "../support/fixture.ts";
import { matchSpace } from "../support/google-chat/mock.ts";
import { createFiringAlert } from "../support/payloads.ts";
import { runInProcess } from "./fixture.ts";

test("sends a test alert or a message, and does not create data_dir", async () => {
  const { chat, alertyg } = await createFixture();
  chat.injectFault({ status: 503 }, { times: 1 });
  expect(await alertyg.run(["send"])).toMatchObject({ code: 0, stdout: "" });
  const args = ["send", "-to", "devops", "-title", "Deployed", "-message", "All green"];
  expect((await runInProcess(args, alertyg.directory)).code).toBe(0);
  expect(chat.text).toMatch(/Firing: TestAlert.*Deployed.*All green/s);
  expect(existsSync(alertyg.dataDir)).toBe(false);
});

test("exits with 1 if any destination of a route rejects the message, and prints no secret", async () => {
  const { chat, alertyg } = await createFixture({
    routes: { good: {}, bad: {}, both: { to: ["good", "bad"] } },
  });
  chat.injectFault({ status: 404 }, { when: matchSpace("AAAAbad") });
  const { code, stderr } = await alertyg.run(["send", "-to", "both"]);
  expect(code).toBe(1);
  expect(chat.messages).toHaveLength(1);
  expect(stderr).toMatch(/good: sent\n.*bad: failed: .*HTTP 404/);
  for (const secret of chat.secrets) expect(stderr).not.toContain(secret);
  const runSend = (...args) => runInProcess(["send", ...args], alertyg.directory);
  expect((await runSend("-to", "god")).stderr).toContain('did you mean "good"');
  expect((await runSend("-to", "good", "-title", "")).code).toBe(2);
});

test("exits at -timeout, although the mail server does not respond", async () => {
  const server = closeAfterTest(await new MailServer().listen());
  server.injectFault("hang");
  const alertyg = closeAfterTest(
    new Alertyg({ config: { routes: { mail: { ...server.settings, timeout: "5m" } } } }),
  );
  expect(await alertyg.run(["send", "-timeout", "1s"])).toMatchObject({
    code: 1,
    stderr: "alertyg: mail: timed out\n",
  });
});

test("an aborted send() returns the result of each destination", async () => {
  const chat = await startChat({ intervalMs: 0 });
  chat.injectFault({ status: 503 }, { when: matchSpace("down") });
  const controller = new AbortController();
  const destinations = {
    up: { webhook_url: chat.webhook("up") },
    down: { webhook_url: chat.webhook("down"), retry_backoff: "50ms", min_interval: "0s" },
  };
  const results = send({ alerts: [createFiringAlert("A")] }, destinations, { signal: controller.signal });
  await chat.waitForMessage("A");
  // Two more requests to "down" show that the responses to the earlier requests were processed.
  await chat.waitForRequest(chat.requests.length + 2);
  controller.abort();
  expect(await results).toEqual([
    { destination: "up", status: "sent" },
    { destination: "down", status: "unfinished", reason: expect.stringContaining("HTTP 503") },
  ]);
});
