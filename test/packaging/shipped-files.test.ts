import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadToml } from "../config/fixtures.ts";
import { startAlertyg, startChat } from "../support/fixture.ts";

const readProjectFile = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), "utf8");
const CONFIG = readProjectFile("config.toml");

function parseApiHttpRequests() {
  const blocks = readProjectFile("api.http")
    .split(/^###.*\n/m)
    .slice(1);
  return blocks.map((block) => {
    const [head, body] = block.trim().split("\n\n");
    const [start, ...headers] = head.split("\n");
    const [method, path] = start.split(" {{base}}");
    return { path, method, body, headers: headers.map((header) => header.split(": ")) };
  });
}

test("config.toml runs as it is, and prints an alert that names no route", async () => {
  const alertyg = await startAlertyg({ config: CONFIG });
  await alertyg.postAndExpectAccepted({ alerts: [{ labels: { alertname: "NoChannel" } }] });
  await alertyg.waitForLog(/cardsV2.*NoChannel/);
});

test("with a URL pasted into config.toml, the requests of api.http succeed and are delivered", async () => {
  const chat = await startChat({ intervalMs: 0 });
  const config = CONFIG.replace('"stdout:"', `"${chat.webhook("AAAAdevops")}"`);
  const alertyg = await startAlertyg({ config });
  const statuses = [];
  for (const { path, ...request } of parseApiHttpRequests()) {
    statuses.push((await alertyg.request(path, request)).status);
    await alertyg.waitForEmptyQueues();
  }
  expect(statuses).toEqual([202, 202, 202, 200, 200, 200]);
  await chat.waitForMessage("HighLatency");
  expect(chat.messages.map(({ text }) => text)).toEqual([
    expect.stringMatching(/firing.*94% full/is),
    expect.stringMatching(/resolved.*94% full/is),
    expect.stringMatching(/web-1.*web-2/is),
  ]);
});

test("the commented-out values in config.toml equal the defaults", () => {
  const getSettings = (toml) => {
    const { application, destinations } = loadToml(toml);
    const { destination: _, renderer: __, ...destination } = destinations.get("devops");
    return { application, destination };
  };
  const uncommented = CONFIG.replace(/^#(?=\w)/gm, "");
  expect(uncommented).not.toBe(CONFIG);
  expect(getSettings(uncommented)).toEqual(getSettings(CONFIG));
});

test("config.toml's suggestions work once they are uncommented", () => {
  const toml = CONFIG.replace(/^# (?=(mention|dispatch_token_env|header|message) = )/gm, "");
  const { application, destinations } = loadToml(toml, { env: { DISPATCH_TOKEN: "token" } });
  expect(application.dispatchToken.reveal()).toBe("token");
  expect(destinations.get("devops").mention).toEqual({ critical: ["all"] });
});
