import { once } from "node:events";
import { createServer, type RequestListener, type ServerOptions, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { StartupError } from "../common/startup-error.ts";
import type { HonoEnv } from "./request.ts";

const SERVER_OPTIONS: ServerOptions = {
  headersTimeout: 10_000,
  requestTimeout: 60_000,
  connectionsCheckingInterval: 2000,
  // Exceeds the idle timeout of clients and load balancers, so that they never reuse a closing connection.
  keepAliveTimeout: 620_000,
};
// A burst opens many connections at once. A connection that overflows the backlog is delayed by 1 s.
const LISTEN_BACKLOG = 4096;
const MAX_PIPELINED_REQUESTS = 32;

const CLIENT_ERRORS: Record<string, [status: number, error: string]> = {
  // Node.js responds with 408, which Alertmanager does not retry, although the server may have caused the delay.
  ERR_HTTP_REQUEST_TIMEOUT: [503, "timed out while receiving the request; retry it"],
  HPE_HEADER_OVERFLOW: [431, "the headers are too large"],
};

export interface HttpServer {
  readonly addr: string;
  close(): Promise<void>;
}

export class ListenError extends StartupError {
  /** The message without the name of the config key. */
  readonly detail: string;

  constructor(detail: string) {
    super(`addr: ${detail}`);
    this.detail = detail;
  }
}

export async function startHttpServer(
  app: Hono<HonoEnv>,
  host: string | undefined,
  port: number,
  options = SERVER_OPTIONS,
): Promise<HttpServer> {
  const server = createServer(options, limitPipelining(getRequestListener(app.fetch)));
  server.on("clientError", handleClientError);
  try {
    await once(server.listen({ host, port, backlog: LISTEN_BACKLOG }), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EADDRINUSE" ? "the address is already in use" : message;
    throw new ListenError(`cannot listen on ${host ?? ""}:${port}: ${cause}`);
  }
  const { address, family, port: boundPort } = server.address() as AddressInfo;
  return {
    addr: `${family === "IPv6" ? `[${address}]` : address}:${boundPort}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Node.js starts every pipelined request immediately, and buffers each response in memory. */
function limitPipelining(listener: RequestListener): RequestListener {
  const pendingCounts = new WeakMap<Duplex, number>();
  return (request, response) => {
    // A response has no socket until the previous responses of its connection are sent.
    if (response.socket === null) {
      const { socket } = request;
      const count = (pendingCounts.get(socket) ?? 0) + 1;
      if (count > MAX_PIPELINED_REQUESTS) return void socket.destroy();
      pendingCounts.set(socket, count);
      response.once("close", () => pendingCounts.set(socket, (pendingCounts.get(socket) as number) - 1));
    }
    listener(request, response);
  };
}

function handleClientError({ code = "" }: NodeJS.ErrnoException, socket: Duplex): void {
  const [status, error] = CLIENT_ERRORS[code] ?? [400, "the request is not valid HTTP"];
  const body = JSON.stringify({ error });
  const headers = `connection: close\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
  if (socket.writable)
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
  socket.destroy();
}
