import { expect, onTestFinished, test } from "vitest";
import { Bridge } from "../../src/bridge/bridge.ts";
import { Reloader } from "../../src/bridge/reload.ts";
import { buildConfig } from "../../src/config/build.ts";
import { createTempDirectory } from "../config/fixtures.ts";
import { createRecordingLogger } from "../library/fixtures.ts";
import { AdminClient } from "../support/admin-client.ts";
import { describeForEachStore } from "../support/each-store.ts";
import { startAlertyg, startChat, startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";

const DEFAULTS = { min_interval: "0s", retry_backoff: "20ms", retry_max_backoff: "50ms" };

test("SIGHUP reloads secret files and template files, also for waiting deliveries, and logs no secret", async () => {
  const chat = await startChat({ intervalMs: 0 });
  const [oldUrl, newUrl] = ["AAAAbefore", "AAAAafter"].map((space) => chat.webhook(space));
  const alertyg = await startAlertyg({
    config: {
      defaults: DEFAULTS,
      routes: { devops: { webhook_url_file: "hook" } },
      templates: { files: ["text.tmpl"], message: '{{ template "text" . }}' },
    },
    files: { hook: oldUrl, "text.tmpl": '{{ define "text" }}Old{{ end }}' },
  });
  const admin = new AdminClient(alertyg);
  chat.injectFault({ status: 503 }, { when: ({ url }) => url.pathname.includes("before") });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Waiting")));
  await chat.waitForRequest();

  admin.writeFile("hook", newUrl);
  admin.writeFile("text.tmpl", '{{ define "text" }}New {{ .CommonLabels.alertname }}{{ end }}');
  void alertyg.process.sendSignal("SIGHUP");
  expect((await chat.waitForMessage("New Waiting")).request.url.pathname).toContain("AAAAafter");

  const paths = [oldUrl, newUrl].map((url) => new URL(url).pathname);
  await alertyg.postAndExpectAccepted(
    ...paths.map((channel) => createPayload(createFiringAlert("Quoting", { channel }))),
  );
  await alertyg.waitForLog(/unrouted.*unrouted/s);
  for (const path of paths) expect(alertyg.output).not.toContain(path);
});

test("an invalid configuration is not applied, and a metric reports that until a reload succeeds", async () => {
  const { alertyg, chat, config } = await startFixture();
  const admin = new AdminClient(alertyg);
  const getLastReloadSuccess = () => alertyg.getMetric("alertyg_config_last_reload_successful");
  expect(await getLastReloadSuccess()).toBe(1);

  const rejected = await admin.reload({
    ...config,
    application: { log_lvl: "info" },
    templates: { message: "{{" },
  });
  expect(rejected).toMatchObject({
    status: 422,
    json: {
      isApplied: false,
      problems: [expect.stringMatching(/log_level/), expect.stringMatching(/message/)],
    },
  });
  expect(await getLastReloadSuccess()).toBe(0);
  expect(await alertyg.getMetric("alertyg_config_reloads_total", { result: "error" })).toBe(1);
  expect((await admin.requestJson("status")).lastReload.problems).toEqual(rejected.json.problems);
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Meanwhile")));
  await chat.waitForMessage("Meanwhile");

  expect((await admin.reload(config)).json).toMatchObject({ isApplied: true, needsRestart: [] });
  expect(await getLastReloadSuccess()).toBe(1);
});

test("a template that fails on a sample is applied, and its warning is returned and logged", async () => {
  const document = {
    application: { data_dir: createTempDirectory() },
    routes: { a: { webhook_url: "stdout:" } },
  };
  const log = createRecordingLogger();
  const bridge = await Bridge.open(buildConfig(document, { env: {} }), { log });
  onTestFinished(() => bridge.stop());
  const reload = (templates) => {
    const loadConfig = () => buildConfig({ ...document, templates }, { env: {} });
    return new Reloader(bridge, { loadConfig, onApplied() {} }).reload();
  };
  const warning = /payload.*valid JSON.*would be sent as plain messages/;
  expect(reload({ payload: '{"text": "{{ .Status }}",}' })).toMatchObject({
    isApplied: true,
    warnings: [expect.stringMatching(warning)],
  });
  expect(log.text()).toMatch(warning);
  expect(reload({}).warnings).toEqual([]);
});

test("log_level and tokens apply, and restart-only keys are reported as long as they differ", async () => {
  const { alertyg, chat, config } = await startFixture();
  const initialAdmin = new AdminClient(alertyg);
  const application = {
    log_level: "debug",
    admin_token: "rotated-token-1",
    data_dir: "elsewhere",
    proxy_url: "http://127.0.0.1:9",
    max_body_bytes: 10,
  };
  const needsRestart = ["proxy_url", "data_dir", "max_body_bytes"];
  expect((await initialAdmin.reload({ ...config, application })).json).toMatchObject({ needsRestart });
  expect((await initialAdmin.request("status")).status).toBe(401);
  expect((await new AdminClient(alertyg, "rotated-token-1").reload()).json).toMatchObject({ needsRestart });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Direct")));
  await chat.waitForMessage("Direct");
  await alertyg.waitForLog(/DEBUG: sent/);
});

test("the queue of a removed destination becomes dead letters, which a replay reroutes", async () => {
  const { alertyg, chat, config } = await startFixture();
  const admin = new AdminClient(alertyg);
  chat.injectFault({ status: 503 }, { when: ({ url }) => url.pathname.includes("AAAAdevops") });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Orphan")));
  const routes = { devops: { to: ["other"] }, other: { webhook_url: chat.webhook("AAAAother") } };
  await admin.reload({ ...config, routes });

  expect((await admin.waitForDelivery({ state: "dead" })).outcome).toMatch(/removed/);
  expect((await admin.requestJson("status")).destinations).toMatchObject([
    { name: "other" },
    { name: "devops", health: "removed", deadLetters: 1 },
  ]);
  await admin.requestJson("replay", { all: true, destination: "devops" });
  await chat.waitForMessage("Orphan");
});

describeForEachStore("reloading", (start) => {
  test("reloads under load, each with other URLs, routes and templates, lose and repeat nothing", async () => {
    const { alertyg, chat, config } = await start();
    const admin = new AdminClient(alertyg);
    const names = ["a", "b", "c"];
    // A destination keeps its space, moves to another, or shares one. The pattern repeats after 24 versions.
    const getSpace = (index: number, version: number) => `AAAA${((index + 1) * (version >> 1)) % 4}`;
    const createConfig = (version: number) => ({
      ...config,
      defaults: { ...config.defaults, digest: false },
      destinations: Object.fromEntries(
        names.map((name, index) => [name, { webhook_url: chat.webhook(getSpace(index, version)) }]),
      ),
      routes: { devops: { to: [names[version % 3]] } },
      templates: { message: `v${version} {{ range .Alerts }}{{ .Labels.alertname }} {{ end }}` },
    });
    await admin.reload(createConfig(0));
    // The delay makes reloads coincide with requests in flight and with non-empty queues.
    const removeDelay = chat.injectFault({ delayMs: 8 });

    const postedNames: string[] = [];
    let isReloading = true;
    const senders = Array.from({ length: 3 }, async () => {
      while (isReloading) {
        const name = `Load${postedNames.length}x`;
        postedNames.push(name);
        await alertyg.postAndExpectAccepted(createPayload(createFiringAlert(name)));
      }
    });
    for (let version = 1; version <= 24; version++) {
      const reloads = [admin.reload(createConfig(version))];
      if (version % 8 === 1) reloads.push(admin.reload());
      for (const { status } of await Promise.all(reloads)) expect(status).toBe(200);
      const space = getSpace(version % 3, version);
      await waitUntil(`a message of version ${version} in ${space}`, () =>
        chat.messages.some(
          ({ text, request }) => text.includes(`v${version} `) && request.url.pathname.includes(space),
        ),
      );
    }
    isReloading = false;
    await Promise.all(senders);
    removeDelay();
    await alertyg.waitForEmptyQueues();

    expect(chat.text.match(/Load\d+x/g)?.sort()).toEqual(postedNames.sort());
    expect(new Set(chat.messages.map(({ request }) => request.url.pathname)).size).toBe(4);
  });
});
