import { once } from "node:events";
import { connect } from "node:net";
import { Hono } from "hono";
import { afterAll, expect, test } from "vitest";
import { startHttpServer } from "../../src/http/server.ts";
import { closeAfterTest, startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";

const REQUEST_HEAD = "POST /dispatch HTTP/1.1\r\nhost: alertyg\r\ncontent-type: application/json\r\n";
const CLOSING_REQUEST = "GET /healthz HTTP/1.1\r\nhost: alertyg\r\nconnection: close\r\n\r\n";

// @hono/node-server replaces these globals when a server starts.
const { Request, Response } = globalThis;
afterAll(() => {
  Object.defineProperties(globalThis, { Request: { value: Request }, Response: { value: Response } });
});

/** Writes `text` to a new connection, and returns everything received until the server closes it. */
async function sendRaw({ url }: { url: string }, text: string): Promise<string> {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  let responses = "";
  socket.on("data", (chunk) => {
    responses += chunk;
  });
  await once(socket, "connect");
  socket.write(text);
  await new Promise((resolve) => socket.on("close", resolve));
  return responses;
}

const parseStatusCodes = (responses: string) =>
  [...responses.matchAll(/HTTP\/1.1 (\d+)/g)].map(([, code]) => Number(code));

test("accepts a body in one-byte chunks with a small heap", async () => {
  const { chat, alertyg } = await startFixture({ nodeFlags: ["--max-old-space-size=64"] });
  const body = JSON.stringify(createPayload(createFiringAlert("Chunked"))).replace(
    /,"(?=startsAt)/,
    `,${" ".repeat(1_000_000)}"`,
  );
  const chunks = body.replace(/./g, "1\r\n$&\r\n");

  const responses = await sendRaw(
    alertyg,
    `${REQUEST_HEAD}transfer-encoding: chunked\r\n\r\n${chunks}0\r\n\r\n${CLOSING_REQUEST}`,
  );

  expect(parseStatusCodes(responses)).toEqual([202, 200]);
  await chat.waitForMessage("Chunked");
});

test("serves a few pipelined requests, and closes a connection that pipelines thousands", async () => {
  const { chat, alertyg } = await startFixture();
  const names = generateNames("Pipelined", 20);
  const bodies = names.map((name) => JSON.stringify(createPayload(createFiringAlert(name))));
  const requests = bodies.map((body) => `${REQUEST_HEAD}content-length: ${body.length}\r\n\r\n${body}`);

  expect(parseStatusCodes(await sendRaw(alertyg, requests.join("") + CLOSING_REQUEST))).toEqual([
    ...names.map(() => 202),
    200,
  ]);
  await chat.waitForMessages(names);

  const flood = "GET /metrics HTTP/1.1\r\nhost: alertyg\r\n\r\n".repeat(2000) + CLOSING_REQUEST;
  expect(parseStatusCodes(await sendRaw(alertyg, flood)).length).toBeLessThan(2000);
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Afterwards")));
});

test("describes a malformed request, and returns a retryable status for a timeout", async () => {
  const startServer = async (options?: object) => {
    const { addr } = closeAfterTest(await startHttpServer(new Hono(), "127.0.0.1", 0, options));
    return { url: `http://${addr}` };
  };
  const server = await startServer();

  const responses = await Promise.all([
    sendRaw(await startServer({ headersTimeout: 50, connectionsCheckingInterval: 20 }), REQUEST_HEAD),
    sendRaw(server, "Hello\r\n\r\n"),
    sendRaw(server, `${REQUEST_HEAD}x-long: ${"x".repeat(20_000)}\r\n\r\n`),
  ]);

  expect(responses.flatMap(parseStatusCodes)).toEqual([503, 400, 431]);
  expect(responses.map((response) => JSON.parse(response.split("\r\n\r\n")[1]).error)).toEqual([
    expect.stringContaining("timed out"),
    expect.stringContaining("not valid HTTP"),
    expect.stringContaining("too large"),
  ]);
});
