import * as fc from "fast-check";
import { Agent, request } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { ConfigError, RefusedError, send } from "../../src/library/index.ts";
import { FAST_RETRY_SETTINGS } from "../destinations/fixtures.ts";
import { startChat } from "../support/fixture.ts";
import { findFreePort } from "../support/loopback.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { createRecordingDestination, createRecordingLogger } from "./fixtures.ts";

const MESSAGE = { title: "Backup finished", message: "412 GB in 9 minutes" };

test("sends to all destinations concurrently, with retries, and returns a result for each", async () => {
  const chat = await startChat({ intervalMs: 0 });
  chat.injectFault({ status: 503 }, { times: 1, when: ({ url }) => url.pathname.includes("flaky") });
  chat.injectFault({ status: 400 }, { when: ({ url }) => url.pathname.includes("strict") });
  const createDestination = (space) => ({
    webhook_url: chat.webhook(`AAAA${space}`),
    ...FAST_RETRY_SETTINGS,
  });
  const results = await send(createPayload(createFiringAlert("DiskFull")), {
    flaky: createDestination("flaky"),
    strict: createDestination("strict"),
  });
  expect(results).toEqual([
    { destination: "flaky", status: "sent" },
    { destination: "strict", status: "failed", reason: expect.stringContaining("HTTP 400") },
  ]);
  expect(chat.findMessages("DiskFull")).toHaveLength(1);
});

test("a signal aborts the send and its request, and leaves the program's dispatcher open", async () => {
  const chat = await startChat({ intervalMs: 0 });
  chat.injectFault("hang", { times: 1 });
  const dispatcher = new Agent();
  const dispatch = vi.spyOn(dispatcher, "dispatch");
  const destinations = { chat: { webhook_url: chat.webhook("AAAAdevops"), timeout: "1h" } };
  const controller = new AbortController();
  const sending = send(MESSAGE, destinations, { signal: controller.signal, dispatcher });
  await chat.waitForRequest();
  controller.abort();
  expect(await sending).toMatchObject([{ status: "unfinished" }]);
  expect(await send(MESSAGE, destinations, { dispatcher })).toMatchObject([{ status: "sent" }]);
  expect(dispatch).toHaveBeenCalledTimes(2);
  // close() would block if the aborted request were still open.
  await dispatcher.close();
});

test.each([
  [{ message: "no title" }, "title: expected a message"],
  [{ title: "A", text: "under the wrong key" }, '"text"'],
  [{ alerts: [{ status: "burning" }] }, "alerts[0].status"],
  [{ title: 1n }, "cannot be serialized as JSON"],
  [undefined, "expected a message"],
  [{ alerts: [{ labels: new Map([["alertname", "A"]]) }] }, "alerts[0].labels: expected a plain object"],
  [{ alerts: [{ labels: { a: "b" }, summary: "lost" }] }, "alerts[0].summary: it belongs under annotations"],
])("rejects %o with the cause", async (input, cause) => {
  await expect(send(input, { custom: createRecordingDestination() })).rejects.toMatchObject({
    name: "NotificationError",
    reason: "invalid_payload",
    message: expect.stringContaining(cause),
  });
});

test("reports every error in the destinations and functions", async () => {
  const destinations = { a: { webhok_url: "stdout:" }, b: { send() {}, max_length: 160 } };
  const error = await send(MESSAGE, destinations, { functions: { async slow() {} } }).catch((error) => error);
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.problems).toEqual([
    "functions.slow: expected a function that is not async",
    'destinations.a.webhok_url: unknown key; did you mean "webhook_url"?',
    expect.stringMatching(/^destinations\.b\.max_length: expected .*500.*, found 160$/),
  ]);
});

test("reads only the variables that a key names, unless env is set", async () => {
  const chat = await startChat({ intervalMs: 0 });
  vi.stubEnv("HOOK", chat.webhook("AAAAdevops"));
  vi.stubEnv("HTTP_PROXY", `127.0.0.1:${await findFreePort()}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const destinations = { chat: { webhook_url_env: "HOOK", retry_count: 0 } };
  expect(await send(MESSAGE, destinations)).toMatchObject([{ status: "sent" }]);
  const env = { HOOK: process.env.HOOK, HTTP_PROXY: process.env.HTTP_PROXY };
  expect(await send(MESSAGE, destinations, { env })).toMatchObject([
    { status: "failed", reason: expect.stringContaining("ECONNREFUSED") },
  ]);
});

test("template functions receive plain values, and their results are escaped", async () => {
  const chat = await startChat({ intervalMs: 0 });
  const functions = {
    owner: (labels, level) => `<b>${labels.job}</b> <users/all> ${level + 1}`,
    names: (alerts) => alerts.map((alert) => ({ name: alert.labels.alertname })),
  };
  const message = "{{ owner .CommonLabels 1 }} {{ range .Alerts | names }}<b>{{ .name }}</b>{{ end }}";
  const destination = { webhook_url: chat.webhook("AAAAdevops"), templates: { message } };
  await send(createPayload(createFiringAlert("DiskFull")), { destination }, { functions });
  expect(chat.messages).toMatchObject([
    { text: expect.stringContaining("<b>node</b> <users/all> 2 DiskFull"), mentions: [] },
  ]);
});

test.each([
  ["throws", () => JSON.parse("{")],
  ["returns a promise", () => Promise.reject(new Error("late"))],
])("a template function that %s loses no alert", async (_, broken) => {
  const custom = createRecordingDestination({ templates: { message: "{{ broken }}" } });
  const log = createRecordingLogger();
  await send(createPayload(createFiringAlert("DiskFull")), { custom }, { functions: { broken }, log });
  expect(custom.send.texts.join()).toContain("DiskFull");
  expect(log.text()).toMatch(/error calling broken.*a template failed/);
});

test("a custom destination receives every word, in messages no longer than max_length", async () => {
  const shape = fc.record({
    maxLength: fc.constantFrom(500, 700, 4000),
    alertCount: fc.integer({ min: 1, max: 6 }),
    wordCount: fc.integer({ min: 0, max: 400 }),
    nameLength: fc.integer({ min: 1, max: 300 }),
    linkLength: fc.integer({ min: 1, max: 2000 }),
  });
  const property = fc.property(
    shape,
    async ({ maxLength, alertCount, wordCount, nameLength, linkLength }) => {
      const generateWords = (host) => Array.from({ length: wordCount }, (_, index) => `${host}w${index}.`);
      const hosts = generateNames("host", alertCount);
      const generatorURL = `https://prometheus.example.com/${"q".repeat(linkLength)}`;
      const createAlert = (instance) =>
        createFiringAlert(
          "N".repeat(nameLength),
          { instance },
          { generatorURL, annotations: { description: generateWords(instance).join(" ") } },
        );
      const custom = createRecordingDestination({ max_length: maxLength });
      const log = createRecordingLogger();
      expect(await send(createPayload(hosts.map(createAlert)), { custom }, { log })).toMatchObject([
        { status: "sent" },
      ]);
      expect(Math.max(...custom.send.texts.map((text) => text.length))).toBeLessThanOrEqual(maxLength);
      const all = custom.send.texts.join("\n");
      expect([...hosts, ...hosts.flatMap(generateWords)].filter((word) => !all.includes(word))).toEqual([]);
      expect(log.text()).toBe("");
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 25 });
});

test("a custom destination is retried after an exception, a failed Response and a timeout", async () => {
  const signals = [];
  const attempts = [
    () => JSON.parse("{"),
    () => new Response("busy", { status: 503 }),
    () => new Promise(() => {}),
    () => new Response("ok"),
  ];
  const custom = {
    ...FAST_RETRY_SETTINGS,
    timeout: "200ms",
    send: (_, { signal }) => attempts[signals.push(signal) - 1](),
  };
  expect(await send(MESSAGE, { custom })).toEqual([{ destination: "custom", status: "sent" }]);
  expect(signals.map(({ aborted }) => aborted)).toEqual([false, false, true, false]);
});

test.each([
  ["a RefusedError", (text) => Promise.reject(new RefusedError(text))],
  ["a 400", (text) => new Response(text, { status: 400 })],
])("%s ends the attempts, and neither the result nor the log contains the secret", async (_, reject) => {
  const log = createRecordingLogger();
  const custom = { secret: "s3cret-of-the-pager", send: (_, { secret }) => reject(`bad key ${secret}`) };
  expect(await send(MESSAGE, { custom }, { log })).toMatchObject([
    { status: "failed", reason: expect.stringContaining("bad key [redacted]") },
  ]);
  expect(log.text()).toContain("bad key [redacted]");
  expect(log.text()).not.toContain("s3cret");
});

test("a logger receives no secret in any field, and cannot stop a delivery by throwing", async () => {
  const log = createRecordingLogger();
  const error = (...line) => {
    log.error(...line);
    throw new Error("the disk is full");
  };
  const custom = createRecordingDestination({
    secret: "s3cret-of-the-pager",
    templates: { message: "{{ leak }}" },
  });
  const leak = () => {
    throw new Error("s3cret-of-the-pager");
  };
  const results = await send(MESSAGE, { custom }, { log: { ...log, error }, functions: { leak } });
  expect(results).toMatchObject([{ status: "sent" }]);
  expect(log.text()).toContain("leak: [redacted]");
});

test.each([
  [{ timeout: 5000 }, 'timeout: unknown option; did you mean "timeoutMs"?'],
  [{ logger: console }, 'logger: unknown option; did you mean "log"?'],
  [{ timeoutMs: "100" }, 'timeoutMs: expected a number above 0, found "100"'],
  [{ signal: new AbortController() }, "signal: expected an AbortSignal"],
  [{ log: console.log }, "such as console, found a function"],
  [{ dispatcher: {} }, "dispatcher: expected a dispatcher"],
  [5000, "expected options such as { timeoutMs, signal,"],
])("invalid options %# are rejected before anything is sent", async (options, cause) => {
  const custom = createRecordingDestination();
  await expect(send(MESSAGE, { custom }, options)).rejects.toThrow(cause);
  expect(custom.send.texts).toEqual([]);
});

test.each([["stdout:"], [{ webhook_url: "stdout:" }], [[{ webhook_url: "stdout:" }]], [{}], [undefined]])(
  "%j as the destinations is rejected with the expected format",
  async (destinations) => {
    await expect(send(MESSAGE, destinations)).rejects.toThrow("such as { chat: { webhook_url");
  },
);

test("an error response from a client other than fetch does not count as a delivery", async () => {
  const chat = await startChat({ intervalMs: 0 });
  chat.injectFault({ status: 503, body: "x".repeat(1_000_000) }, { times: 1 });
  // With one connection, the retry succeeds only if the first response was read.
  const dispatcher = new Agent({ connections: 1 });
  onTestFinished(() => dispatcher.destroy());
  const url = chat.webhook("AAAAdevops");
  const headers = { "content-type": "application/json" };
  const postText = ({ text }) =>
    request(url, { method: "POST", headers, body: JSON.stringify({ text }), dispatcher });
  const results = await send(MESSAGE, {
    undici: { ...FAST_RETRY_SETTINGS, send: postText },
    axios: { ...FAST_RETRY_SETTINGS, send: () => ({ status: 400, headers: {}, data: "" }) },
    error: { retry_count: 0, send: () => Promise.reject(new Error("down")).catch((error) => error) },
    record: { send: () => ({ id: 7, status: 500 }) },
  });
  expect(results.map(({ status }) => status)).toEqual(["sent", "failed", "failed", "sent"]);
  expect(chat.findMessages("Backup finished")).toHaveLength(1);
});

test("a destination can be an instance of a class", async () => {
  class Pager {
    #texts = [];
    send({ text }) {
      this.#texts.push(text);
    }
    count = () => this.#texts.length;
  }
  const pager = Object.defineProperty(new Pager(), "count", { enumerable: false });
  await send(MESSAGE, { pager }, { timeoutMs: 5000 });
  expect(pager.count()).toBe(1);
});

test("changes to the arguments after the call have no effect", async () => {
  const data = { team: { name: "before" } };
  const custom = createRecordingDestination({
    data,
    templates: { message: "{{ .CustomData.team.name }} {{ .CommonLabels.at }}" },
  });
  const labels = { at: "before" };
  const sending = send({ alerts: [{ labels }] }, { custom });
  data.team.name = "after";
  labels.at = "after";
  await sending;
  expect(custom.send.texts).toEqual(["before before"]);
});

test("a request that is still queued in the program's dispatcher at the abort is never sent", async () => {
  const chat = await startChat({ intervalMs: 0 });
  const dispatcher = new Agent({ connections: 1 });
  const destinations = { chat: { webhook_url: chat.webhook("AAAAdevops"), timeout: "1h" } };
  const release = chat.deferNextResponse();
  const first = send(MESSAGE, destinations, { dispatcher });
  await chat.waitForRequest();
  const dispatch = vi.spyOn(dispatcher, "dispatch");
  const controller = new AbortController();
  const second = send({ title: "Aborted" }, destinations, { dispatcher, signal: controller.signal });
  await vi.waitUntil(() => dispatch.mock.calls.length > 0, 30_000);
  controller.abort();
  expect(await second).toMatchObject([{ status: "unfinished" }]);
  release();
  await first;
  await dispatcher.close();
  expect(chat.requests).toHaveLength(1);
});
