import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "../test/support/loopback.ts";
import { readMessages } from "./http-parser.ts";
import { HOST_PATTERN } from "./workload.ts";

const BODY = '{"name":"spaces/A/messages/B.B","thread":{"name":"spaces/A/threads/B"}}';
const RESPONSE = Buffer.from(
  `HTTP/1.1 200 OK\r\nContent-Type: application/json; charset=UTF-8\r\nContent-Length: ${BODY.length}\r\n\r\n${BODY}`,
);
// Longer than the maximum retry backoff.
const DELIVERY_TIMEOUT_MS = 90_000;

/** A webhook server with minimal CPU cost. It has no rate limit or validation, and records which alerts arrived. */
export class Sink {
  /** The time at which each alert first arrived, by host. */
  readonly receivedAtMs = new Map<string, number>();
  #port = 0;
  #pausedSockets: Socket[] | undefined;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((socket) => {
    this.#sockets.add(socket);
    socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket));
    readMessages(socket, (_head, body) => {
      const nowMs = performance.now();
      for (const host of body.match(HOST_PATTERN) ?? [])
        if (!this.receivedAtMs.has(host)) this.receivedAtMs.set(host, nowMs);
      if (this.#pausedSockets) this.#pausedSockets.push(socket);
      else socket.write(RESPONSE);
    });
  });

  /** After `close`, this listens on the same port again. */
  async listen(): Promise<this> {
    this.#port = await listenOnLoopback(this.#server, this.#port);
    return this;
  }

  /** A webhook for each channel, each in a space of its own. */
  createRoutes(channels: readonly string[]): Record<string, string> {
    const buildUrl = (channel: string) =>
      `http://127.0.0.1:${this.#port}/v1/spaces/AAAA${channel}/messages?key=AIzaBenchmarkKey&token=token-of-${channel}`;
    return Object.fromEntries(channels.map((channel) => [channel, buildUrl(channel)]));
  }

  /** Sends no response until `run` resolves, so that a backlog builds. */
  async delayResponsesDuring(run: () => Promise<void>): Promise<void> {
    this.#pausedSockets = [];
    await run();
    for (const socket of this.#pausedSockets) socket.write(RESPONSE);
    this.#pausedSockets = undefined;
  }

  /** Throws if no alert of `hosts` arrives for `DELIVERY_TIMEOUT_MS`. */
  async waitForAlerts(hosts: readonly string[]): Promise<void> {
    for (const host of hosts) {
      const deadlineMs = performance.now() + DELIVERY_TIMEOUT_MS;
      while (!this.receivedAtMs.has(host)) {
        if (performance.now() > deadlineMs) {
          throw new Error(
            `Lost ${hosts.filter((otherHost) => !this.receivedAtMs.has(otherHost)).length} of ${hosts.length} alerts`,
          );
        }
        await sleep(10);
      }
    }
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
