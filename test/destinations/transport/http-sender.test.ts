import { once } from "node:events";
import { createServer } from "node:http";
import { Agent } from "undici";
import { afterEach, expect, test, vi } from "vitest";
import { Secret } from "../../../src/common/secret.ts";
import { DESTINATION_TYPES } from "../../../src/destinations/registry.ts";
import { createHttpSender } from "../../../src/destinations/transport/http-sender.ts";

const PATH = "/v1/spaces/AAAAspace1/messages?key=the-key&token=s3cret%3Dtoken";
const closers = [];

afterEach(async () => {
  vi.restoreAllMocks();
  for (const close of closers.splice(0)) await close();
});

async function startServer(handle) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ url: request.url, headers: request.headers, body });
    handle(response, request);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  closers.push(close);
  return { url: new URL(`http://127.0.0.1:${server.address().port}${PATH}`), requests, close };
}

function createSendRequest(overrides = {}) {
  const dispatcher = new Agent();
  closers.push(() => dispatcher.destroy());
  return { body: '{"text":"é"}', dispatcher, timeoutMs: 30_000, onRequestSent() {}, ...overrides };
}

async function getResultForResponse(status, headers = {}, body = "") {
  const { url } = await startServer((response) => response.writeHead(status, headers).end(body));
  return createHttpSender({ url })(createSendRequest());
}

const createChatDestination = (url) =>
  DESTINATION_TYPES.get("google_chat").create({ webhook_url: new Secret(String(url)) });

test("posts the body as JSON and calls onRequestSent", async () => {
  const { url, requests } = await startServer((response) => response.end("{}"));
  const onRequestSent = vi.fn();
  expect(await createHttpSender({ url })(createSendRequest({ onRequestSent }))).toEqual({
    kind: "sent",
  });
  expect(onRequestSent).toHaveBeenCalledOnce();
  expect(requests).toMatchObject([
    { url: PATH, body: '{"text":"é"}', headers: { "content-type": "application/json; charset=UTF-8" } },
  ]);
});

test("sends a URL's user and password as basic authorization", async () => {
  const { url, requests } = await startServer((response) => response.end());
  Object.assign(url, { username: "me", password: "p@ss" });
  await createHttpSender({ url })(createSendRequest());
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test.each([
  [204, { kind: "sent" }],
  [408, { kind: "retry", isRateLimit: false }],
  [429, { kind: "retry", isRateLimit: true }],
  [503, { kind: "retry", reason: "HTTP 503" }],
  [400, { kind: "rejected", scope: "message" }],
  [413, { kind: "rejected", scope: "message" }],
  [401, { kind: "rejected", scope: "destination" }],
  [403, { kind: "rejected", scope: "destination" }],
  [404, { kind: "rejected", scope: "destination" }],
])("classifies status %i", async (status, result) => {
  expect(await getResultForResponse(status)).toMatchObject(result);
});

test("parses Retry-After as seconds or a date, and ignores an invalid value", async () => {
  const getRetryAfterMs = async (value) =>
    (await getResultForResponse(429, { "retry-after": value })).retryAfterMs;
  expect(await getRetryAfterMs("2.5")).toBe(2500);
  expect(await getRetryAfterMs(new Date(Date.now() + 3_600_000).toUTCString())).toBeGreaterThan(3_000_000);
  expect(await getRetryAfterMs("soon")).toBeUndefined();
});

test("compares a date in Retry-After with the Date header, not the local clock", async () => {
  for (const year of [2001, 2099]) {
    const formatDate = (time) => new Date(`${year}-03-14T${time}Z`).toUTCString();
    const result = await getResultForResponse(429, {
      date: formatDate("10:00:00"),
      "retry-after": formatDate("10:00:07"),
    });
    expect(result.retryAfterMs).toBe(7000);
  }
});

test("follows no redirect", async () => {
  const other = await startServer((response) => response.end());
  const result = await getResultForResponse(307, { location: other.url.href });
  expect(result).toEqual({
    kind: "rejected",
    scope: "destination",
    reason: "HTTP 307: redirects are not followed",
  });
  expect(other.requests).toEqual([]);
});

test("retries a service that hangs, drops the connection or is down", async () => {
  const hanging = await startServer(() => {});
  expect(await createHttpSender(hanging)(createSendRequest({ timeoutMs: 50 }))).toEqual({
    kind: "retry",
    reason: "no response within 50 ms",
  });
  const dropping = await startServer((response) => response.destroy());
  expect(await createHttpSender(dropping)(createSendRequest())).toMatchObject({ kind: "retry" });
  dropping.close();
  expect((await createHttpSender(dropping)(createSendRequest())).reason).toContain("ECONNREFUSED");
});

test.each([
  [200, "sent"],
  [500, "retry"],
])("stops reading an unbounded response with status %i", async (status, kind) => {
  const { url } = await startServer((response) => {
    const write = () => response.write("x".repeat(8192), (error) => error || setImmediate(write));
    response.writeHead(status);
    write();
  });
  const result = await createHttpSender({ url })(createSendRequest({ timeoutMs: 600_000 }));
  expect(result.kind).toBe(kind);
  expect((result.reason ?? "").length).toBeLessThan(400);
});

test("keeps the path and query out of a reason, however the service echoes them", async () => {
  const echo = `${PATH} ${decodeURIComponent(PATH)} ${encodeURIComponent(PATH)} token s3cret=token in AAAAspace1`;
  const { reason } = await getResultForResponse(404, {}, `Cannot POST\n${echo}`);
  expect(reason).toMatch(/^HTTP 404: Cannot POST /);
  expect(reason).not.toMatch(/s3cret|the-key|AAAAspace1/);
});

test("prints the body as one line if the URL is stdout:", async () => {
  const write = vi.spyOn(process.stdout, "write").mockImplementation((_text, done) => done());
  expect(await createChatDestination("stdout:").send(createSendRequest({ body: '{\n"a":1}' }))).toEqual({
    kind: "sent",
  });
  expect(write.mock.calls[0][0]).toBe('{ "a":1}\n');
});

test("classifies Chat's 400 for an invalid key as a rejection of the destination", async () => {
  const getResultForBody = async (body) => {
    const { url } = await startServer((response) => response.writeHead(400).end(JSON.stringify(body)));
    return createChatDestination(url).send(createSendRequest());
  };
  const badKey = { code: 400, message: "API key not valid.", details: [{ reason: "API_KEY_INVALID" }] };
  const result = { kind: "rejected", scope: "destination", reason: "HTTP 400: API key not valid." };
  expect(await getResultForBody({ error: badKey })).toEqual(result);
  expect(await getResultForBody(badKey)).toEqual(result);
  expect(await getResultForBody({ error: { message: "Invalid JSON payload received." } })).toMatchObject({
    scope: "message",
  });
});

test("the webhooks of one Chat space share a rate limit key that contains no part of the URL", () => {
  const getRateLimitKey = (space, token) =>
    createChatDestination(`https://chat.googleapis.com/v1/spaces/${space}/messages?token=${token}`)
      .rateLimitKey;
  expect(getRateLimitKey("AAAAone", "a")).toBe(getRateLimitKey("AAAAone", "b"));
  expect(getRateLimitKey("AAAAone", "a")).not.toBe(getRateLimitKey("AAAAtwo", "a"));
  expect(getRateLimitKey("AAAAone", "a")).not.toContain("AAAAone");
});

test("sets messageReplyOption only for a message with a thread, and does not re-encode the token", async () => {
  const { url, requests } = await startServer((response) => response.end("{}"));
  for (const message of [{ text: '"thread":' }, { text: "a", thread: { threadKey: "k" } }]) {
    await createChatDestination(url).send(createSendRequest({ body: JSON.stringify(message) }));
  }
  expect(requests.map((request) => request.url)).toEqual([
    PATH,
    `${PATH}&messageReplyOption=REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD`,
  ]);
});
