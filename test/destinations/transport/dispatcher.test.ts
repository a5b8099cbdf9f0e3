import { createServer } from "node:net";
import { expect, test } from "vitest";
import { Secret } from "../../../src/common/secret.ts";
import { createDispatcher } from "../../../src/destinations/transport/dispatcher.ts";
import { createHttpSender } from "../../../src/destinations/transport/http-sender.ts";
import { listenOnLoopback } from "../../support/loopback.ts";
import { waitUntil } from "../../support/wait-until.ts";

// Exceeds undici's default connect timeout of 10 s, plus the 1 s by which its timers may be late.
const TIMEOUT_MS = 11_500;

// Each server accepts the connection, writes `response`, and then stalls.
test.concurrent.for([
  ["a handshake", undefined, ""],
  ["a handshake with a proxy", "https", ""],
  ["a proxy's response to CONNECT", "http", ""],
  ["a handshake through a proxy", "http", "HTTP/1.1 200 OK\r\n\r\n"],
])(
  "%s can use the whole of a long timeout, after which its socket is closed",
  async ([, scheme, response], { onTestFinished }) => {
    const sockets = [];
    const server = createServer((socket) => {
      sockets.push(socket.on("error", () => {}).once("data", () => socket.write(response)));
    });
    const address = `127.0.0.1:${await listenOnLoopback(server)}`;
    const dispatcher = createDispatcher({
      https: scheme && new Secret(`${scheme}://${address}`),
      noProxy: "",
    });
    onTestFinished(() => dispatcher.destroy().then(() => void server.close()));

    const send = createHttpSender({ url: new URL(`https://${address}/hook`) });
    const result = await send({ body: "{}", dispatcher, timeoutMs: TIMEOUT_MS, onRequestSent() {} });

    expect(result).toEqual({ kind: "retry", reason: `no response within ${TIMEOUT_MS} ms` });
    await waitUntil("the socket to close", () => sockets[0].destroyed);
    expect(sockets).toHaveLength(1);
  },
);
