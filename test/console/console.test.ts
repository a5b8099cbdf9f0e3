import { createServer, request } from "node:http";

import { expect, onTestFinished, test } from "vitest";
import { AdminClient } from "../support/admin-client.ts";
import { useBrowser } from "../support/browser.ts";
import { startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";
import {
  APPLICATION,
  getButton,
  getFocusedText,
  getLink,
  reloadConfig,
  startConsole,
  startService,
  TOKEN,
  triggerPoll,
} from "./fixture.ts";

const openTab = useBrowser();

test("a user signs in, finds a dead letter by label, fixes the webhook URL and replays it", async (context) => {
  const page = await openTab(context);
  const { alertyg, chat, config } = await startFixture();
  const admin = new AdminClient(alertyg);
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("HighLatency", { instance: "web-1" })));
  await alertyg.waitForDeliveryCount(1);
  await admin.reload({
    ...config,
    routes: { devops: { webhook_url: `${config.routes.devops.webhook_url}x` } },
  });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull", { instance: "db-7" })));
  await alertyg.waitForDeliveryCount(1, "error");

  await page.goto(`${alertyg.url}/console`);
  await page.getByText("cat data/admin-token").waitFor();
  await page.keyboard.type("wrong\n");
  await page.getByText("The admin token is incorrect.").waitFor();
  expect(await page.content()).not.toMatch(/devops|DiskFull/);
  await page.keyboard.insertText(admin.token);
  await page.keyboard.press("Enter");
  await page.getByRole("region", { name: "devops" }).getByText("Failing").waitFor();

  await page.getByRole("navigation").getByText("History").click();
  await getLink(page, "HighLatency").waitFor();
  await page.getByLabel("Words or labels").fill("instance=db-7");
  await page.keyboard.press("Enter");
  await getLink(page, "HighLatency").waitFor({ state: "detached" });
  await getLink(page, "DiskFull").click();
  const outcome = page.getByRole("region", { name: "Outcome" });
  expect(await outcome.innerText()).toMatch(
    /^Dead letter · devops\n+The destination rejects all messages.*403/s,
  );
  const pageText = await page.content();
  for (const secret of chat.secrets) expect(pageText).not.toContain(secret);

  await reloadConfig(page, alertyg, config);
  await page.getByText("The configuration was reloaded.").waitFor();
  await getButton(page, "Replay DiskFull").click();
  await chat.waitForMessage("db-7");
  await alertyg.waitForEmptyQueues();
  await triggerPoll(page);
  await outcome.getByRole("heading", { name: "Sent" }).waitFor();
  expect(chat.messages).toHaveLength(2);
});

test("the token is stored per tab, removed from the URL, and deleted on sign-out", async (context) => {
  const page = await openTab(context);
  const urls = [];
  page.on("request", (pageRequest) => urls.push(pageRequest.url().split("#")[0]));
  const { alertyg } = await startConsole(page);
  await page.reload();
  await page.getByRole("heading", { name: "devops" }).waitFor();
  expect([page.url(), ...urls].join()).not.toContain("sesame");
  expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });

  const secondTab = await page.context().newPage();
  await secondTab.goto(`${alertyg.url}/console#/history`);
  await secondTab.getByLabel("Admin token").fill(` ${TOKEN} `);
  await secondTab.keyboard.press("Enter");
  await secondTab.getByText("No notifications yet").waitFor();

  await getButton(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("Admin token").waitFor();
});

test("reports an invalid configuration, a changed token, a required restart and an outage", async (context) => {
  const page = await openTab(context);
  const { alertyg, app, config } = await startConsole(page);
  await reloadConfig(page, alertyg, { ...config, defaults: { timout: "1s" } });
  await page
    .getByRole("alert")
    .getByText(/did you mean "timeout"/)
    .waitFor();

  await reloadConfig(page, alertyg, {
    ...config,
    application: { ...APPLICATION, admin_token: "new", history: "1h" },
  });
  await page.getByText("The admin token has changed").waitFor();
  expect(await page.content()).not.toContain("devops");
  await page.keyboard.type("new\n");
  await page.getByText(/^A restart is required.*keys:history$/).waitFor();

  await app.stop();
  await triggerPoll(page);
  await page.getByText("is not responding").waitFor();
  expect(await page.getByRole("heading", { name: "devops" }).count()).toBe(1);
});

test("works behind a proxy's path prefix, with or without a trailing slash", async (context) => {
  const page = await openTab(context);
  const { alertyg } = await startService();
  const unprefixedUrls = [];
  const proxy = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith("/ops/alerts/")) return unprefixedUrls.push(url) && outgoing.writeHead(404).end();
    const upstreamRequest = request(
      alertyg.url + url.replace("/ops/alerts", ""),
      { method, headers },
      (response) => response.pipe(outgoing.writeHead(response.statusCode, response.headers)),
    );
    incoming.pipe(upstreamRequest.on("error", () => outgoing.destroy()));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => proxy.close().closeAllConnections());
  const { port } = await waitUntil("the proxy", () => proxy.address());
  for (const path of ["console", "console/"]) {
    await page.goto(`http://127.0.0.1:${port}/ops/alerts/${path}#token=${TOKEN}`);
    await page.getByRole("heading", { name: "devops" }).waitFor();
  }
  expect(unprefixedUrls).toEqual([]);
});

test("serves only its own files, and forbids framing and external sources", async () => {
  const { alertyg } = await startService();
  const { headers, text } = await alertyg.request("/console");
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(headers.get("content-security-policy")).not.toMatch(/unsafe|\*|https?:/);
  for (const [, path] of text.matchAll(/(?:href|src)="(.*?)"/g)) {
    expect((await alertyg.request(`/${path}`)).status, path).toBe(200);
  }
  for (const name of ["none.js", "views", "..%2fhttp%2fpages.js", "..%2fmain.js", "%00.js"]) {
    expect((await alertyg.request(`/console/${name}`)).status, name).toBe(404);
  }
});

test("polling updates the queues and the history, and keeps the focus and the typed text", async (context) => {
  const page = await openTab(context);
  const { alertyg, chat, openView } = await startConsole(page);
  const devops = page.getByRole("region", { name: "devops" });
  await devops.getByRole("link", { name: "History" }).focus();
  await chat.close();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("First")));
  await page.getByText("1 destination is failing (1 in total). 1 group is waiting.").waitFor();
  expect(await devops.innerText()).toContain("ECONNREFUSED");
  expect(await getFocusedText(page)).toBe("History");

  await openView("history");
  await page.getByLabel("Words or labels").fill("unsubmitted");
  await getLink(page, "First").focus();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Second")));
  await triggerPoll(page);
  await getLink(page, "Second").waitFor();
  expect(await getFocusedText(page)).toBe("First");
  expect(await page.getByLabel("Words or labels").inputValue()).toBe("unsubmitted");
});

test("the history has its pagination and filters in the URL, and reports an invalid search", async (context) => {
  const page = await openTab(context);
  const { alertyg, openView } = await startConsole(page);
  const names = generateNames("Alert", 51);
  await alertyg.postAndExpectAccepted(
    ...names.map((name) => createPayload(createFiringAlert(name))),
    createPayload(createFiringAlert("Unmatched", { channel: "none" })),
  );
  const getTitles = async (firstTitle) => {
    await page.getByRole("listitem").first().getByText(firstTitle).waitFor();
    return page.getByRole("listitem").getByRole("link").allInnerTexts();
  };
  await openView("history");
  const newest = await getTitles("Unmatched");
  await getLink(page, "Older").click();
  expect([...newest, ...(await getTitles(names[1]))]).toEqual([...names, "Unmatched"].reverse());

  await page.getByLabel("Outcome").focus();
  await page.getByLabel("Outcome").selectOption("Unrouted");
  expect(await getTitles("Unmatched")).toEqual(["Unmatched"]);
  expect(page.url()).toMatch(/#\/history\?state=unrouted$/);
  expect(await page.evaluate(() => document.activeElement.id)).toBe("state");

  await openView("history?q=nowhere");
  await page.getByText("No results").waitFor();
  await openView('history?q="open');
  await page.getByRole("main").getByRole("alert").getByText("missing closing quote").waitFor();
  await openView("history/9999");
  await page.getByRole("main").getByRole("alert").getByText(/9999/).waitFor();
});

test("discarding requires confirmation, and replaying reports skipped notifications", async (context) => {
  const page = await openTab(context);
  const { alertyg, app, chat, config, openView } = await startConsole(page);
  await alertyg.postAndExpectAccepted(
    ...["A", "B", "C"].map((name) => createPayload(createFiringAlert(`Unrouted${name}`, { channel: "db" }))),
  );
  await openView("dead-letters");
  await getButton(page, "Replay UnroutedA").click();
  await page.getByText(/1 notification skipped: .*no route/).waitFor();

  await getButton(page, "Discard UnroutedA").click();
  expect(await getFocusedText(page)).toBe("Cancel");
  await page.keyboard.press("Enter");
  await getButton(page, "Discard UnroutedB").click();
  await getButton(page.getByRole("dialog"), "Discard").click();
  await getLink(page, "UnroutedB").waitFor({ state: "detached" });

  await reloadConfig(page, alertyg, { ...config, routes: { ...config.routes, db: { to: ["devops"] } } });
  await page.getByText("The configuration was reloaded.").waitFor();
  await getButton(page, "Replay all dead letters").click();
  await page.getByText("No dead letters").waitFor();
  await waitUntil("the queue to empty", () => app.bridge.waitingGroupCount === 0);
  expect(chat.messages.map(({ text }) => text.match(/Unrouted./)[0]).sort()).toEqual([
    "UnroutedA",
    "UnroutedC",
  ]);
});

test("the matrix and the dry run show the destinations, for each supported input syntax", async (context) => {
  const page = await openTab(context);
  const { chat } = await startConsole(page, "routing", {
    routes: { devops: {}, "data base": { space: "AAAAdata" } },
  });
  expect(
    await page
      .getByRole("row", { name: /^devops/ })
      .getByRole("cell")
      .first()
      .innerText(),
  ).toBe("devops");
  const result = page.getByRole("status", { name: "Result" });
  for (const [input, expected] of [
    ["channel=devops severity=critical", "devops receives the notification"],
    ['{alertname="A, b=c", channel="data base"}', "data base receives the notification"],
    ["job=\r\nchannel = devops,", "devops receives the notification"],
    ["channel=“none”", "The notification would be unrouted"],
    [
      JSON.stringify(createPayload([createFiringAlert("A"), createFiringAlert("B")])),
      "devops receives 2 alerts",
    ],
    ["channel=data base", "Expected name=value, found base"],
    ['{"alerts": [', "not valid JSON"],
  ]) {
    await page.getByLabel("Labels or a JSON payload").fill(input);
    await getButton(page, "Test routing").click();
    await result.getByText(expected).waitFor();
  }
  expect(chat.messages).toEqual([]);
});

test("an event is displayed with its text and link, and never as firing", async (context) => {
  const page = await openTab(context);
  const tables = {
    sources: { message: { secret: "a source's secret" } },
    rules: { all: { to: ["devops"] } },
  };
  const { alertyg, openView } = await startConsole(page, "", { tables });
  const event = {
    title: "Deployed",
    message: "Version 7 is live",
    url: "https://ci.example.com/7",
    severity: "error",
  };
  await alertyg.post(event, {
    path: "/hooks/message",
    headers: { authorization: "Bearer a source's secret" },
  });
  await openView("history");
  await getLink(page, "Deployed").click();
  await getLink(page, event.url).waitFor();
  const pageText = await page.getByRole("main").innerText();
  expect(pageText).toMatch(/event from message · critical.*Selected by rules\.all.*Version 7 is live/s);
  expect(pageText).not.toMatch(/firing|title=|message=/);
});

test("a search finds one alert in a large group, whose alert list has a filter and pages", async (context) => {
  const page = await openTab(context);
  const { alertyg, openView } = await startConsole(page);
  await alertyg.postAndExpectAccepted(
    createPayload(generateNames("host", 1200).map((instance) => createFiringAlert("NodeDown", { instance }))),
  );
  await openView("history?q=instance%3Dhost001199");
  await getLink(page, "NodeDown").click();
  await page.getByRole("heading", { name: "1 of 1,200 alerts" }).waitFor();
  await getLink(page, "instance=host001199").waitFor();

  const searchField = page.getByLabel("Search these alerts");
  await searchField.fill("instance=host0010*");
  await searchField.press("Enter");
  await page.getByRole("heading", { name: "100 of 1,200 alerts" }).waitFor();
  await getButton(page, "Next").press("Enter");
  await page.getByText("26 to 50").waitFor();
  expect(await getFocusedText(page)).toBe("Next");
  await page.reload();
  await page.locator("summary", { hasText: "host001025" }).waitFor();
  expect(await page.locator("summary").count()).toBe(25);

  await searchField.fill("instance=~x");
  await searchField.press("Enter");
  await page.getByText(/=~.* not supported/).waitFor();
  await page.getByRole("heading", { name: "1,200 alerts", exact: true }).waitFor();
});

test("an incomplete count of unrouted notifications is displayed as a lower bound", async (context) => {
  const page = await openTab(context);
  const { alertyg } = await startConsole(page);
  await Promise.all(
    generateNames("Unrouted", 100).map((name) =>
      alertyg.postAndExpectAccepted(createPayload(createFiringAlert(name, { channel: "dba" }))),
    ),
  );
  await page.reload();
  await page.getByText(/^At least \d+ notifications matched no route/).waitFor();
  expect(await page.getByRole("navigation").innerText()).toMatch(/Dead letters\s*\d+\+/);
});
