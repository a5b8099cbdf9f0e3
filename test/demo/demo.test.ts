import { existsSync, readdirSync } from "node:fs";
import { get } from "node:http";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { MockChatSpace } from "../../src/demo/mock-chat-space.ts";
import { createTempDirectory } from "../config/fixtures.ts";
import { useBrowser } from "../support/browser.ts";
import { ChildProcessHandle } from "../support/child-process.ts";

const MAIN = fileURLToPath(new URL("../../dist/main.js", import.meta.url));
const openTab = useBrowser();

function spawnDemo(args = [], env = {}) {
  const cwd = createTempDirectory({});
  const child = new ChildProcessHandle([process.execPath, MAIN, "demo", ...args], {
    cwd,
    env: { TMPDIR: cwd, ...env },
  });
  onTestFinished(() => child.sendSignal("SIGKILL"));
  return { child, cwd };
}

async function startDemo(env = {}) {
  const { child, cwd } = spawnDemo([], env);
  await child.waitUntil("the URLs", () => child.stdout.includes("Ctrl-C"));
  const urls = child.stdout.match(/http:\S+/g);
  return { child, cwd, urls, url: urls[0], dataDirectory: dirname(/\S+config\.toml/.exec(child.stdout)[0]) };
}

test("runs the intro scenarios within the rate limit, and runs a scenario on request", async (context) => {
  const page = await openTab(context);
  const { url, child } = await startDemo();
  await page.goto(url);
  const space = page.getByRole("log");
  await space.locator(".reply").getByText("Resolved: DiskAlmostFull").waitFor();
  const getStat = (name) => page.locator(`dt:text-is("${name}") + dd`);
  await getStat("alerts").getByText("202").waitFor();
  await getStat("waiting").getByText("0", { exact: true }).waitFor();
  const alertNames = (await space.textContent()).match(
    /(checkout|search|accounts|images|shard)-\d+|Both feeds/g,
  );
  expect(new Set(alertNames).size).toBe(200);
  // The number of digests depends on how fast the storm is posted, but at least one must combine groups.
  await space
    .getByRole("article")
    .getByText(/PodNotReady ×\d+|^\W*\d+ firing/)
    .first()
    .waitFor();

  await page.getByRole("button", { name: "Deleted" }).click();
  await page.getByText("returns 404").waitFor();
  await page.getByRole("button", { name: "Fire an alert" }).click();
  const [tab] = await Promise.all([
    page.context().waitForEvent("page"),
    page.getByText("Open the console").click(),
  ]);
  await tab.getByRole("navigation").getByText("Dead letters").click();
  await tab.getByRole("link", { name: "DiskAlmostFull" }).waitFor();
  await page.getByRole("button", { name: "Up", exact: true }).click();
  await page.getByText("like Google Chat").waitFor();
  await tab.getByRole("button", { name: "Replay DiskAlmostFull" }).click();
  await space.getByText("The disk of db-2").waitFor();
  expect(await getStat("rate limited").innerText()).toBe("0");

  await child.sendSignal("SIGINT");
  await page.getByText("The demo has stopped").waitFor();
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])(
  "ignores the user's settings, and deletes its files on %s",
  async (signal) => {
    const env = { ALERTYG_CONFIG: "none.toml", ALERTYG_DATA_DIR: "mine", HTTP_PROXY: "not a proxy" };
    const { child, cwd, dataDirectory, urls } = await startDemo(env);
    expect(urls.map((url) => new URL(url).hostname)).toEqual(["127.0.0.1", "127.0.0.1", "127.0.0.1"]);
    expect(existsSync(dataDirectory)).toBe(true);
    expect(await child.sendSignal(signal)).toEqual({ code: 0, signal: null });
    expect(readdirSync(cwd)).toEqual([]);
  },
);

test("rejects other hosts and origins, and reports a port that is in use", async () => {
  const { url } = await startDemo();
  const requestFeedStatus = (headers) =>
    new Promise((resolve) =>
      get(`${url}feed`, { headers }, (response) => resolve(response.resume().statusCode)),
    );
  expect(await requestFeedStatus({})).toBe(200);
  expect(await requestFeedStatus({ host: "example.com" })).toBe(403);
  expect(await requestFeedStatus({ origin: "https://example.com" })).toBe(403);

  const { child, cwd } = spawnDemo(["-port", new URL(url).port]);
  expect((await child.exited).code).toBe(1);
  expect(child.stderr).toMatch(/^alertyg: -port: .*already in use\n$/);
  expect(readdirSync(cwd)).toEqual([]);
});

test("the mock space has Google Chat's rate limit, size limit and threads", () => {
  const space = new MockChatSpace();
  const threadedBody = JSON.stringify({ text: "a", thread: { threadKey: "k" } });
  const requests = [
    [threadedBody, true, 0],
    [threadedBody, true, 999],
    [threadedBody, true, 1000],
    [threadedBody, false, 2000],
    [JSON.stringify({ text: "é".repeat(16_000) }), false, 3000],
    ["{", false, 4000],
  ];
  expect(requests.map((args) => space.handleRequest(...args).status)).toEqual([200, 429, 200, 200, 400, 400]);
  expect(space.getMessagesAfter(0).map(({ threadId }) => threadId)).toEqual([1, 1, 3]);
  expect(space.rateLimitedCount).toBe(1);
});
