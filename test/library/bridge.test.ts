import { createHmac } from "node:crypto";
import { cpSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { expect, onTestFinished, test } from "vitest";
import { createBridge } from "../../src/library/index.ts";
import { createTempDirectory } from "../config/fixtures.ts";
import { FAST_RETRY_SETTINGS } from "../destinations/fixtures.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";
import { createRecordingDestination } from "./fixtures.ts";

const MESSAGE = { title: "Backup finished" };
const ROUTE = { route: "devops" };

function createFixture(
  { application = {}, devops = createRecordingDestination(), ...sections } = {},
  options = {},
) {
  const config = {
    application: { data_dir: createTempDirectory(), shutdown_timeout: "0s", ...application },
    defaults: FAST_RETRY_SETTINGS,
    routes: { devops },
    ...sections,
  };
  const bridge = createBridge(config, options);
  onTestFinished(() => bridge.stop());
  const waitForText = (text) =>
    waitUntil(text, () => devops.send.texts.find((sentText) => sentText.includes(text)));
  return { bridge, config, waitForText, texts: devops.send.texts };
}

async function startFixture(...args) {
  const fixture = createFixture(...args);
  await fixture.bridge.start();
  return fixture;
}

const createRequestInit = (body, headers = {}) => ({
  method: "POST",
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(body, null, 1),
});

async function startServer(listener) {
  const server = createServer(listener);
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${await listenOnLoopback(server)}`;
}

test("two bridges in one process have separate queues, functions and metrics", async () => {
  const templates = { message: "from {{ me }}" };
  const first = await startFixture({ templates }, { functions: { me: () => "one" } });
  const second = await startFixture({ templates }, { functions: { me: () => "two" } });
  await first.bridge.enqueue(createPayload(createFiringAlert("A")));
  await first.waitForText("from one");
  await first.bridge.stop();
  for (const name of ["A", "B"]) await second.bridge.enqueue(createPayload(createFiringAlert(name)));
  await second.waitForText("from two");
  expect(await (await second.bridge.app.request("/metrics")).text()).toMatch(
    /^alertyg_dispatches_received_total 2$/m,
  );
  expect(first.texts).toEqual(["from one"]);
});

test("deliveries that wait at a stop are sent by the next bridge, which can start after the store is released", async () => {
  const first = await startFixture({ devops: { send: () => new Promise(() => {}) } });
  await first.bridge.enqueue(MESSAGE, ROUTE);
  const next = createFixture({ application: first.config.application });
  await expect(next.bridge.start()).rejects.toThrow("is in use");
  await first.bridge.stop();
  await next.bridge.start();
  await next.waitForText("Backup finished");
});

test("a stop during a start is final, and releases the store", async () => {
  const { bridge, config } = createFixture();
  const starting = expect(bridge.start()).rejects.toThrow("has been stopped");
  await bridge.stop();
  await starting;
  await expect(bridge.start()).rejects.toThrow("has been stopped");
  await startFixture({ application: config.application });
});

test("enqueue rejects with a reason if the notification will not be sent", async () => {
  const { bridge } = createFixture({
    application: { max_body_bytes: 1000 },
    devops: { queue_size: 1, send: () => new Promise(() => {}) },
  });
  const getEnqueueResult = (...args) => bridge.enqueue(...args).catch(({ reason }) => reason);
  expect(await getEnqueueResult(MESSAGE, ROUTE)).toBe("not_running");
  expect((await bridge.app.request("/dispatch", createRequestInit({}))).status).toBe(503);
  await bridge.start();
  expect(await getEnqueueResult(MESSAGE)).toBe("unrouted");
  expect(await getEnqueueResult(createPayload(createFiringAlert("A", { channel: "nowhere" })))).toBe(
    "unrouted",
  );
  await expect(bridge.enqueue(MESSAGE, { route: "devop" })).rejects.toThrow('did you mean "devops"');
  expect(await getEnqueueResult({ title: "x".repeat(1000) }, ROUTE)).toBe("invalid_payload");
  expect(await getEnqueueResult(MESSAGE, ROUTE)).toBeTypeOf("number");
  expect(await getEnqueueResult(MESSAGE, ROUTE)).toBe("queue_full");
  await bridge.stop();
  expect(await getEnqueueResult(MESSAGE, ROUTE)).toBe("not_running");
});

test("rules match a message's tags, its id deduplicates it, and later changes to it have no effect", async () => {
  const rules = { prod: { sources: "dispatch", where: { env: "prod" }, to: "devops" } };
  const { bridge, waitForText, texts } = await startFixture({ rules });
  const message = { title: "Deployed", tags: ["env=prod"], id: "deploy-7", timestamp: new Date() };
  const duplicates = [bridge.enqueue(message), bridge.enqueue(message)];
  message.title = "Changed";
  await Promise.all([...duplicates, bridge.enqueue({ ...message, id: "deploy-8" })]);
  await waitForText("Changed");
  expect(texts.filter((text) => text.includes("Deployed"))).toHaveLength(1);
});

test("an undefined dispatch_token is an error, and does not leave /dispatch open", () => {
  for (const key of ["dispatch_token", "dispatch_token_env", "dispatch_token_file"]) {
    expect(() => createFixture({ application: { [key]: undefined } })).toThrow(`${key}: is empty`);
  }
});

test("with an admin_token, the console and the API work under a prefix, with the delivery id and custom functions", async () => {
  const application = { admin_token: "the-admin-t0ken" };
  const { bridge, waitForText } = await startFixture({ application }, { functions: { me: () => "one" } });
  const host = new Hono().route("/teams/:team/alerts", bridge.app);
  const headers = { authorization: "Bearer the-admin-t0ken" };
  const requestPath = (path, init = { headers }) => host.request(`/teams/a/alerts${path}`, init);
  const id = await bridge.enqueue(MESSAGE, ROUTE);
  await waitForText("Backup finished");
  expect(await (await requestPath(`/api/history/${id}`)).text()).toContain("Backup finished");
  expect((await requestPath(`/api/history/${id}`, {})).status).toBe(401);
  const preview = {
    destination: "devops",
    payload: createPayload(createFiringAlert("A")),
    templates: { message: "from {{ me }}" },
  };
  expect(
    await (await requestPath("/api/templates/preview", createRequestInit(preview, headers))).text(),
  ).toContain("from one");
  expect(await (await requestPath("/console")).text()).toContain('src="console/main.js"');
  expect((await requestPath("/console/main.js")).status).toBe(200);
});

test("a host with its own copy of hono reaches every path, under any prefix", async () => {
  const directory = createTempDirectory();
  cpSync(new URL("../../node_modules/hono", import.meta.url), join(directory, "node_modules/hono"), {
    recursive: true,
  });
  const { Hono: HostHono } = createRequire(join(directory, "host.js"))("hono");
  expect(HostHono).not.toBe(Hono);
  const application = { admin_token: "the-admin-t0ken" };
  const { bridge, waitForText } = await startFixture({ application, sources: SOURCES });

  for (const [index, prefix] of ["", "/alerts", "/hooks/api", "/équipe"].entries()) {
    const host = new HostHono().route(prefix || "/", bridge.app);
    const getText = async (path) => (await host.request(prefix + path)).text();
    const init = createSignedRequestInit({ order: { id: index } });
    expect((await host.request(`${prefix}/hooks/sh%6Fp?route=devops`, init)).status).toBe(202);
    await waitForText(`Order ${index}`);
    expect(await getText("/metrics")).toContain("alertyg_");
    expect(await getText("/console")).toContain('src="console/main.js"');
    expect(await getText("/console/")).toContain('src="./main.js"');
    expect((await host.request(`${prefix}/console/styles/base.css`)).status).toBe(200);
    expect((await host.request(`${prefix}/console/..%2Fmetrics`)).ok).toBe(false);
  }
});

test("mounted at the root, it does not shadow the host's routes", async () => {
  const host = new Hono()
    .route("/", (await startFixture()).bridge.app)
    .get("/api/users", (context) => context.text("ours"));
  expect(await (await host.request("/api/users")).text()).toBe("ours");
  expect((await host.request("/health")).status).toBe(200);
});

const computeSignature = (body, secret) => createHmac("sha256", secret).update(body).digest("hex");
const SOURCES = {
  shop: {
    secret: "the-shops-s3cret",
    verify: ({ body, header, secret }) => header("X-Signature") === computeSignature(body, secret),
    read: ({ order }) => ({ title: `Order ${order.id}` }),
  },
  sensor: {
    secret: "the-sensors-s3cret",
    read: ({ hot }) => (hot ? createPayload(createFiringAlert("TooHot")) : null),
  },
};
const createSignedRequestInit = (body) =>
  createRequestInit(body, {
    "x-signature": computeSignature(createRequestInit(body).body, SOURCES.shop.secret),
  });
const createMiddleware = (action) => async (context, next) => {
  await action(context);
  await next();
};

test.each([
  ["no middleware", createMiddleware(() => {})],
  ["middleware that parses the body", createMiddleware(({ req }) => req.json())],
  ["middleware that reads a clone", createMiddleware(({ req }) => req.raw.clone().text())],
  ["middleware that opens the stream", createMiddleware(({ req }) => req.raw.body)],
  ["bodyLimit", bodyLimit({ maxSize: 10_000 })],
])(
  "on a real server, under a prefix and after %s, a signed request is delivered intact",
  async (_, middleware) => {
    const { bridge, waitForText } = await startFixture({ sources: SOURCES });
    const origin = await startServer(
      getRequestListener(new Hono().use(middleware).route("/alerts", bridge.app).fetch),
    );
    const response = await fetch(
      `${origin}/alerts/hooks/shop?route=devops`,
      createSignedRequestInit({ order: { id: "Ü-7" } }),
    );
    expect(response.status).toBe(202);
    await waitForText("Order Ü-7");
  },
);

test("a body that the host consumed returns 500 with the cause, and an oversized body returns 413", async () => {
  const { bridge } = await startFixture({ application: { max_body_bytes: 1000 } });
  const listener = getRequestListener(bridge.app.fetch);
  const consumingOrigin = await startServer((request, response) =>
    buffer(request).then(() => listener(request, response)),
  );
  const response = await fetch(
    `${consumingOrigin}/dispatch`,
    createRequestInit(createPayload(createFiringAlert("A"))),
  );
  expect([response.status, await response.text()]).toEqual([
    500,
    expect.stringContaining("mount alertyG before it"),
  ]);
  expect(
    (await fetch(`${await startServer(listener)}/dispatch`, createRequestInit("x".repeat(2000)))).status,
  ).toBe(413);
});

test("a custom source requires its secret, and responds like a built-in source", async () => {
  const { bridge, waitForText } = await startFixture({ sources: SOURCES });
  const getHookStatus = async (name, init) => (await bridge.app.request(`/hooks/${name}`, init)).status;
  const bearer = { authorization: `Bearer ${SOURCES.sensor.secret}` };
  expect(await getHookStatus("sensor", createRequestInit({ hot: true }))).toBe(401);
  expect(await getHookStatus("sensor", createRequestInit({ hot: false }, bearer))).toBe(204);
  expect(await getHookStatus("sensor", createRequestInit({ hot: true }, bearer))).toBe(202);
  expect(await getHookStatus("shop", createRequestInit({ order: { id: 1 } }, { "x-signature": "0" }))).toBe(
    400,
  );
  expect(await getHookStatus("shop", createSignedRequestInit({ noOrder: true }))).toBe(400);
  await waitForText("TooHot");
  const sources = { shop: { ...SOURCES.shop, verify: async () => false } };
  expect(() => createFixture({ sources })).toThrow(
    "sources.shop.verify: expected a function that is not async",
  );
});

test("enqueue reports unrouted alerts, and sends the rest of their group", async () => {
  const { bridge, waitForText } = await startFixture();
  const alerts = [{ labels: { alertname: "Found", channel: "devops" } }, { labels: { channel: "devop" } }];
  await expect(bridge.enqueue({ alerts })).rejects.toMatchObject({
    reason: "unrouted",
    message: 'only a part will be sent: no route is named "devop"; did you mean "devops"?',
  });
  await waitForText("Found");
});

test("a string as enqueue options, a signal option and a path as the configuration are rejected", async () => {
  const { bridge } = await startFixture();
  await expect(bridge.enqueue(createPayload(createFiringAlert("A")), "devops")).rejects.toThrow(
    "such as { route }",
  );
  expect(() => createFixture({}, { signal: AbortSignal.abort() })).toThrow("signal: unknown option");
  expect(() => createBridge("config.toml")).toThrow("expected a configuration such as { routes");
});
