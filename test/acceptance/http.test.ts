import { once } from "node:events";
import { request } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Alertyg, RecordedResponse } from "../support/alertyg.ts";
import { startInProcessFixture } from "../support/in-process.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";

const RECEIVED = "alertyg_dispatches_received_total";
const REJECTED = "alertyg_dispatches_rejected_total";
const diskFull = createPayload(createFiringAlert("DiskFull"));

/** Checks the status and the cause in the JSON body, and that exactly one rejection was counted. */
async function expectRejection(
  alertyg: Alertyg,
  send: () => Promise<RecordedResponse>,
  { status, cause, reason }: { status: number; cause: RegExp; reason?: string },
) {
  const before = await alertyg.getMetrics();
  const response = await send();
  const after = await alertyg.getMetrics();
  const labels = reason ? { reason } : undefined;
  expect(response.status).toBe(status);
  expect(response.headers.get("content-type")).toMatch(/^application\/json/);
  expect(JSON.stringify(JSON.parse(response.text))).toMatch(cause);
  expect(after.getValue(REJECTED, labels) - before.getValue(REJECTED, labels)).toBe(1);
  expect(after.getValue(REJECTED) - before.getValue(REJECTED)).toBe(1);
  expect(after.getValue(RECEIVED)).toBe(before.getValue(RECEIVED));
  return response;
}

test("is healthy at the start, with every series at zero", async () => {
  const { alertyg } = await startInProcessFixture();
  const metrics = await alertyg.getMetrics();

  expect((await alertyg.request("/healthz")).status).toBe(200);
  expect((await alertyg.request("/elsewhere")).status).toBe(404);
  expect(metrics.getValue("process_cpu_seconds_total")).toBeGreaterThan(0);
  expect(metrics.text.split("\n")).toEqual(
    expect.arrayContaining([
      "alertyg_dispatches_received_total 0",
      'alertyg_dispatches_rejected_total{reason="queue_full"} 0',
      'alertyg_dispatches_rejected_total{reason="invalid_payload"} 0',
      'alertyg_dispatches_rejected_total{reason="unsupported_media_type"} 0',
      'alertyg_dispatches_rejected_total{reason="body_too_large"} 0',
      'alertyg_deliveries_total{result="ok"} 0',
      'alertyg_deliveries_total{result="error"} 0',
      "alertyg_delivery_queue_depth 0",
      "alertyg_groups_dropped_no_route_total 0",
      "alertyg_webhook_retries_total 0",
    ]),
  );
});

test("returns 202, and reports whether the group was stored, a duplicate or unrouted", async () => {
  const { chat, alertyg } = await startInProcessFixture();

  const stored = await alertyg.post(diskFull);
  const duplicate = await alertyg.post({ ...diskFull, externalURL: "https://peer.example.com" });
  const unrouted = await alertyg.post(
    createPayload(createFiringAlert("Unrouted", { channel: "from-a-request" })),
  );
  await alertyg.waitForDeliveryCount(1);
  const metrics = await alertyg.getMetrics();
  await alertyg.waitForEmptyQueues();

  expect([stored, duplicate, unrouted].map(({ status, text }) => [status, text])).toEqual([
    [202, expect.stringContaining('"stored"')],
    [202, expect.stringContaining('"duplicate"')],
    [202, expect.stringContaining('"unrouted"')],
  ]);
  expect(metrics.getValue(RECEIVED)).toBe(3);
  expect(metrics.getValue(REJECTED)).toBe(0);
  expect(metrics.text).not.toContain("from-a-request");
  expect(chat.messages).toHaveLength(1);
});

test("returns 400 with the cause and the field, and continues to serve", async () => {
  const { chat, alertyg } = await startInProcessFixture();
  const cases: [unknown, RegExp][] = [
    ["", /JSON|empty/],
    ['{"alerts": [', /JSON/],
    ["null", /object/],
    [{ receiver: "devops" }, /alerts/],
    [{ alerts: "none" }, /alerts/],
    [{ alerts: [createFiringAlert("Fine"), { labels: ["a"] }] }, /alerts\W+1\W+labels/],
    [{ alerts: [{ ...createFiringAlert("Odd"), startsAt: "yesterday" }] }, /startsAt/],
    [{ ruleName: "CPU", state: "alerting", evalMatches: [{ value: 100, metric: "cpu" }] }, /legacy/i],
    [`{"alerts":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /alerts|nest/],
  ];

  for (const [payload, cause] of cases) {
    await expectRejection(alertyg, () => alertyg.post(payload), {
      status: 400,
      cause,
      reason: "invalid_payload",
    });
  }
  await alertyg.postAndExpectAccepted(diskFull);
  await alertyg.waitForEmptyQueues();

  expect(chat.messages.map(({ title }) => title)).toEqual([expect.stringContaining("DiskFull")]);
});

test("returns 415 for other media types, and accepts every spelling of the JSON type", async () => {
  const { alertyg } = await startInProcessFixture();
  const postAs = (type: string) => alertyg.post(diskFull, { headers: { "content-type": type } });

  for (const type of ["text/plain", "application/x-www-form-urlencoded"]) {
    const expected = { status: 415, cause: /application\/json/, reason: "unsupported_media_type" };
    await expectRejection(alertyg, () => postAs(type), expected);
  }
  for (const type of ["application/json; charset=UTF-8", "Application/JSON"]) {
    expect((await postAs(type)).status).toBe(202);
  }
});

test("returns 413 for a body larger than max_body_bytes, whether or not its length is declared", async () => {
  const { alertyg } = await startInProcessFixture({ application: { max_body_bytes: 2000 } });
  const createPaddedBody = (bytes: number) => JSON.stringify(diskFull).padEnd(bytes);
  const expected = { status: 413, cause: /max_body_bytes|2000/, reason: "body_too_large" };
  const chunked = {
    method: "POST",
    headers: { "content-type": "application/json" },
    duplex: "half" as const,
  };

  await expectRejection(alertyg, () => alertyg.post(createPaddedBody(2001)), expected);
  await expectRejection(
    alertyg,
    () => alertyg.request("/dispatch", { ...chunked, body: new Blob([createPaddedBody(2001)]).stream() }),
    expected,
  );
  await alertyg.postAndExpectAccepted(createPaddedBody(2000));
});

test("with dispatch_token, returns 401 for a request without it, but not for health checks", async () => {
  const { chat, alertyg } = await startInProcessFixture({
    application: { dispatch_token_env: "TOKEN" },
    env: { TOKEN: "open-sesame" },
  });
  const postWith = (authorization?: string) =>
    alertyg.post(diskFull, { headers: authorization ? { authorization } : {} });

  for (const authorization of [undefined, "Bearer", "Bearer open-sesam", "Bearer open-sesame!"]) {
    await expectRejection(alertyg, () => postWith(authorization), { status: 401, cause: /token/i });
  }
  expect((await postWith("Bearer open-sesame")).text).toContain('"stored"');
  expect((await postWith("bearer open-sesame")).status).toBe(202);
  expect((await alertyg.request("/healthz")).status).toBe(200);
  await chat.waitForMessage("DiskFull");
});

test("with a full queue, returns 503 to Alertmanager and 429 to others, but still merges", async () => {
  const { chat, alertyg } = await startInProcessFixture({
    defaults: { queue_size: 3, retry_backoff: "100ms" },
  });
  const names = generateNames("Waiting", 3);
  const expected = { cause: /queue/, reason: "queue_full" };
  await chat.stopListening();
  await alertyg.postAndExpectAccepted(...names.map((name) => createPayload(createFiringAlert(name))));

  await expectRejection(alertyg, () => alertyg.post(diskFull), { ...expected, status: 503 });
  const postAsCurl = () => alertyg.post(diskFull, { headers: { "user-agent": "curl/8.5.0" } });
  const response = await expectRejection(alertyg, postAsCurl, { ...expected, status: 429 });
  expect(response.headers.get("retry-after")).toMatch(/^[1-9]\d*$/);
  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("Waiting000002", { instance: "newcomer" })),
  );
  expect(await alertyg.getMetric("alertyg_delivery_queue_depth")).toBe(3);

  await chat.listen();
  await chat.waitForMessages([...names, "newcomer"]);
  await alertyg.waitForEmptyQueues();
  expect(chat.text).not.toContain("DiskFull");
});

test("returns 202 when only one of a route's destinations is full, and counts a dead letter for it", async () => {
  const { chat, alertyg } = await startInProcessFixture({
    routes: { devops: { to: ["small", "large"] }, small: { queue_size: 1 }, large: {} },
  });
  await chat.stopListening();

  await alertyg.postAndExpectAccepted(
    ...generateNames("Waiting", 3).map((name) => createPayload(createFiringAlert(name))),
  );
  await alertyg.waitForDeliveryCount(1, "error");
  await chat.listen();

  await waitUntil("the last group", () => chat.findMessages("Waiting000002").length > 0);
  await alertyg.waitForEmptyQueues();
  expect(chat.findMessages("Waiting000002").map(({ space }) => space)).toEqual(["AAAAlarge"]);
});

test("returns 503 above max_in_flight, and releases the slot of a client that disconnects", async () => {
  const { alertyg } = await startInProcessFixture({ application: { max_in_flight: 1 } });
  // The clock is frozen, so that the limiter cannot evict the slow request as stalled.
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const headers = { "content-type": "application/json", "content-length": 1000, expect: "100-continue" };
  const slowRequest = request(`${alertyg.url}/dispatch`, { method: "POST", headers }).on("error", () => {});
  await once(slowRequest, "continue");
  slowRequest.write("{");

  await expectRejection(alertyg, () => alertyg.post(diskFull), { status: 503, cause: /overload|in.flight/i });
  slowRequest.destroy();

  await waitUntil("a request to be accepted", async () => (await alertyg.post(diskFull)).status === 202);
});

test("refers to /dispatch if Prometheus uses alertyG as an Alertmanager", async () => {
  const { alertyg } = await startInProcessFixture();
  expect(await alertyg.post([createFiringAlert("Direct")], { path: "/api/v2/alerts" })).toMatchObject({
    status: 404,
    text: expect.stringContaining("/dispatch"),
  });
});
