import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { getConfigProblems } from "../config/fixtures.ts";
import { Alertyg } from "../support/alertyg.ts";
import { closeAfterTest, startAlertyg, startChat } from "../support/fixture.ts";
import { ForwardProxy } from "../support/forward-proxy.ts";
import { BAD_KEY, createGoogleError, GoogleChat, matchSpace } from "../support/google-chat/mock.ts";
import type { Fault } from "../support/mock-server.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";

const TOKEN = "dispatch-0f6c1d7e92";
const PASSWORD = "proxy-5b8e3a41c7";

/** Returns an excerpt for each secret that occurs in the output, the HTTP responses or the store. */
function findLeaks(alertyg: Alertyg, secrets: string[]): string[] {
  const stored = readdirSync(alertyg.directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.parentPath.startsWith(alertyg.dataDir))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
  const responses = alertyg.responses.map(({ headers, text }) => `${[...headers]}\n${text}`);
  return [alertyg.output, ...responses, ...stored].flatMap((text) =>
    secrets.flatMap((secret) => {
      const index = text.indexOf(secret);
      return index < 0 ? [] : [text.slice(Math.max(0, index - 100), index + 100)];
    }),
  );
}

// Servers and proxies echo the request in their errors, whole or in part, as sent or decoded.
const FAULTS: Record<string, (url: URL) => Fault> = {
  hang: () => "hang",
  reset: () => "reset",
  key: () => BAD_KEY,
  quota: () => ({ status: 429 }),
  whole: (url) => createGoogleError(400, `Cannot process ${url}`),
  path: (url) => ({ status: 404, body: `<p>The URL <code>${url.pathname}</code> was not found.</p>` }),
  query: (url) => ({ status: 502, body: `No upstream for ${url.search.replace("&", "&amp;")}` }),
  decoded: (url) => createGoogleError(403, `Bad token ${url.searchParams.get("token")}`),
  encoded: (url) => createGoogleError(500, `Failed: ${encodeURIComponent(url.href)}`),
  truncated: (url) => createGoogleError(503, `${url.searchParams.get("token")} `.repeat(300)),
  redirect: (url) => ({ status: 302, headers: { location: url.href }, body: `Moved to ${url}` }),
};

test.for(["text", "json"])(
  "no secret leaks after any failure, with %s logs at debug level",
  async (logger) => {
    const chat = await startChat({ intervalMs: 0 });
    const stoppedChat = closeAfterTest(await GoogleChat.start());
    const urls: Record<string, string> = {
      healthy: chat.webhook("AAAAhealthy"),
      template: chat.webhook("AAAAtemplate"),
      refused: stoppedChat.webhook("AAAArefused"),
      handshake: chat.webhook("AAAAhandshake").replace("http:", "https:"),
    };
    for (const [name, createFault] of Object.entries(FAULTS)) {
      urls[name] = chat.webhook(`AAAA${name}`);
      chat.injectFault(createFault(new URL(urls[name])), { when: matchSpace(`AAAA${name}`) });
    }
    const routes = Object.fromEntries(
      Object.entries(urls).map(([name, url]) => [name, { webhook_url: url }]),
    );
    const alertyg = await startAlertyg({
      config: {
        application: { logger, log_level: "debug", dispatch_token_file: "token", max_body_bytes: 5000 },
        defaults: { min_interval: "0s", retry_backoff: "10ms", retry_count: 1 },
        routes: {
          ...routes,
          hang: { ...routes.hang, timeout: "100ms" },
          template: { ...routes.template, templates: { message: "{{ index .Alerts 9 }}" } },
        },
      },
      files: { token: `${TOKEN}\n` },
    });
    await stoppedChat.stopListening();
    const headers = { authorization: `Bearer ${TOKEN}` };

    for (const channel of [...Object.keys(urls), "nowhere"]) {
      expect(
        (await alertyg.post(createPayload(createFiringAlert("DiskFull", { channel })), { headers })).status,
      ).toBe(202);
    }
    await alertyg.post("{", { headers });
    await alertyg.post(" ".repeat(6000), { headers });
    await alertyg.post("{}", { headers: { ...headers, "content-type": "text/plain" } });
    await alertyg.post("{}", { headers: { authorization: `Basic ${TOKEN}` } });
    await alertyg.post("{}", { path: `/dispatch?token=${TOKEN}` });
    await alertyg.request(`/elsewhere?token=${TOKEN}`, { headers });
    await alertyg.waitForDeliveryCount(Object.keys(urls).length - 2, "error");
    await alertyg.waitForDeliveryCount(2);
    await alertyg.run();

    const secrets = [TOKEN, ...chat.secrets, ...stoppedChat.secrets].map((secret) => secret.slice(0, 16));
    expect(findLeaks(alertyg, secrets)).toEqual([]);
    await alertyg.stop();
    expect(findLeaks(alertyg, secrets)).toEqual([]);
    expect(alertyg.output).toContain("Cannot process");
  },
);

test("no secret leaks when the proxy rejects the password, or is down", async () => {
  const chat = await startChat();
  const proxy = closeAfterTest(await ForwardProxy.start(chat.origin, "bridge:another"));
  const alertyg = await startAlertyg({
    config: {
      application: { log_level: "debug" },
      routes: { devops: { webhook_url: chat.webhook(), retry_count: 0 } },
    },
    env: { ALERTYG_PROXY_URL: proxy.url(`bridge:${PASSWORD}`) },
  });

  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
  await alertyg.waitForDeliveryCount(1, "error");
  proxy.close();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("HighLoad")));
  await alertyg.waitForDeliveryCount(2, "error");
  await alertyg.stop();

  expect(findLeaks(alertyg, [PASSWORD, btoa(`bridge:${PASSWORD}`), ...chat.secrets])).toEqual([]);
});

const INVALID_CONFIGS = [
  ["a missing quote", (url: string) => `[routes.devops]\nwebhook_url = "${url}\n`],
  [
    "a syntax error on the next line",
    (url: string) => `[routes.devops]\nwebhook_url = "${url}"\nthread = off\n`,
  ],
  ["a misspelled key", (url: string) => `[routes.devops]\nwebhok_url = "${url}"\n`],
  ["a URL without its scheme", (url: string) => `[routes.devops]\nwebhook_url = "${url.slice(7)}"\n`],
  ["a URL as a variable name", (url: string) => `[routes.devops]\nwebhook_url_env = "${url}"\n`],
  ["a URL as a file name", (url: string) => `[routes.devops]\nwebhook_url_file = "${url}"\n`],
  ["a URL as a table", (url: string) => `[routes]\ndevops = "${url}"\n`],
  ["a URL as a destination name", (url: string) => `[routes.devops]\nto = ["${url}"]\n`],
] as const;

test.for(INVALID_CONFIGS)("no secret leaks into the errors of a config with %s", async ([, createToml]) => {
  const chat = await startChat();
  const errors = getConfigProblems(createToml(chat.webhook())).join("\n");
  expect(errors).toContain("config.toml");
  expect(chat.secrets.filter((secret) => errors.includes(secret))).toEqual([]);
});

// One syntax error and one validation error, which are the two ways in which loading fails.
test.for([INVALID_CONFIGS[0], INVALID_CONFIGS[2]])(
  "no secret leaks at start-up with %s",
  async ([, createToml]) => {
    const chat = await startChat();
    const alertyg = closeAfterTest(
      new Alertyg({ config: createToml(chat.webhook()), args: ["-log_level=debug"] }),
    );

    const { code, stderr } = await alertyg.run();

    expect(code).toBeGreaterThan(0);
    expect(stderr).toContain("config.toml");
    expect(findLeaks(alertyg, chat.secrets)).toEqual([]);
  },
);
