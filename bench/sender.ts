import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { ALERTMANAGER_HEADERS } from "../test/support/payloads.ts";
import { readMessages } from "./http-parser.ts";

/** Requests are serialized before the measurement starts. */
export function serializeRequest(
  payload: object,
  path = "/dispatch",
  headers: object = ALERTMANAGER_HEADERS,
): Buffer {
  const body = JSON.stringify(payload);
  const fields = { host: "127.0.0.1", ...headers, "content-length": Buffer.byteLength(body) };
  const head = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`POST ${path} HTTP/1.1\r\n${head.join("")}\r\n${body}`);
}

/** A connection that is kept alive and carries one request at a time, as Alertmanager's are. */
export class Sender {
  readonly #socket: Socket;
  #pendingRequest: { resolve(): void; reject(error: Error): void } | undefined;

  static async connect(url: string): Promise<Sender> {
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    await once(socket, "connect");
    return new Sender(socket);
  }

  private constructor(socket: Socket) {
    this.#socket = socket;
    socket.on("error", (error) => this.#pendingRequest?.reject(error));
    socket.on("close", () =>
      this.#pendingRequest?.reject(new Error("The connection closed before the response")),
    );
    readMessages(socket, (head, body) => {
      if (head.startsWith("HTTP/1.1 202")) this.#pendingRequest?.resolve();
      else
        this.#pendingRequest?.reject(new Error(`Expected 202, but received ${head.split("\r")[0]} ${body}`));
    });
  }

  /** Rejects unless the response status is 202. */
  post(request: Buffer): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#pendingRequest = { resolve, reject };
      this.#socket.write(request, (error) => error && reject(error));
    });
  }

  close(): void {
    this.#socket.destroy();
  }
}

const CONNECTION_COUNT = 50;

/** Posts all the requests as fast as they are accepted. */
export async function postAll(url: string, requests: readonly Buffer[]): Promise<void> {
  const remainingRequests = requests.values();
  await Promise.all(
    Array.from({ length: Math.min(CONNECTION_COUNT, requests.length) }, async () => {
      const sender = await Sender.connect(url);
      try {
        for (const request of remainingRequests) await sender.post(request);
      } finally {
        sender.close();
      }
    }),
  );
}
