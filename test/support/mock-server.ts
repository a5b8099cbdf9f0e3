import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "./loopback.ts";
import { Quota } from "./quota.ts";
import { waitUntil } from "./wait-until.ts";

export interface ReceivedRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  /** By `performance.now()`. */
  readonly atMs: number;
}

export interface MockResponse {
  readonly status: number;
  readonly headers?: Record<string, string>;
  /** A string is sent unchanged, and other values as JSON. In a fault, the default is the service's error body. */
  readonly body?: unknown;
}

/** The visible content of one message. */
export interface MessageView {
  readonly text: string;
  readonly mentions: readonly string[];
  readonly links: readonly string[];
}

export type Fault =
  /** The message is not delivered. */
  | MockResponse
  | "hang"
  | "reset"
  /** The message is delivered, but the response is lost or delayed. */
  | "reset after accepting"
  | { readonly delayMs: number }
  | { readonly respondAfter: Promise<unknown> };

export interface FaultScope {
  /** Default: every request. */
  readonly when?: (request: ReceivedRequest) => boolean;
  /** Default: until the fault is removed. */
  readonly times?: number;
}

export interface HandlerResult<Message> {
  readonly response: MockResponse;
  readonly message?: Message;
  /** The sender's rule violations, including those that the real service would not report. */
  readonly problems?: readonly string[];
}

/** A mock chat service on loopback, with a quota, fault injection and a record of delivered messages. */
export abstract class MockServer<Message extends MessageView> {
  /** Every request, including the failed ones. */
  readonly requests: ReceivedRequest[] = [];
  readonly messages: (Message & { readonly request: ReceivedRequest })[] = [];
  /** Every rule violation, including quota violations. It should be empty at the end of a test. */
  readonly violations: string[] = [];
  /** Requests that exceeded the quota. Injected 429 responses are not counted. */
  rateLimitedCount = 0;

  readonly #server = createServer((request, response) => this.#serve(request, response));
  readonly #faults = new Set<{ fault: Fault; when: FaultScope["when"]; times: number }>();
  readonly #quota: Quota;
  #port = 0;

  protected constructor(intervalMs: number) {
    this.#quota = new Quota(intervalMs);
    this.#server.keepAliveTimeout = 120_000;
  }

  /** Requests with the same key share a quota. */
  protected abstract getQuotaKey(url: URL): string;
  protected abstract handleRequest(request: ReceivedRequest): HandlerResult<Message>;
  protected abstract createErrorResponse(status: number, retryAfterMs?: number): MockResponse;

  get origin(): string {
    return `http://127.0.0.1:${this.#port}`;
  }

  /** The text of all delivered messages. */
  get text(): string {
    return this.messages.map((message) => message.text).join("\n");
  }

  /** After `stopListening`, listens on the same port again. */
  async listen(): Promise<this> {
    this.#port = await listenOnLoopback(this.#server, this.#port);
    return this;
  }

  /** Closes all connections and refuses new ones. */
  async stopListening(): Promise<void> {
    if (!this.#server.listening) return;
    const closed = once(this.#server.close(), "close");
    this.#server.closeAllConnections();
    await closed;
  }

  async close(): Promise<void> {
    this.#quota.close();
    await this.stopListening();
  }

  /** Adds a fault after the existing ones. Returns a function that removes it. */
  injectFault(fault: Fault, { when, times = Infinity }: FaultScope = {}): () => void {
    const entry = { fault, when, times };
    this.#faults.add(entry);
    return () => void this.#faults.delete(entry);
  }

  /** Delivers the next message, but defers its response until the returned function is called. */
  deferNextResponse(when?: FaultScope["when"]): () => void {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.injectFault({ respondAfter: promise }, { when, times: 1 });
    return resolve;
  }

  findMessages(text: string): (Message & { readonly request: ReceivedRequest })[] {
    return this.messages.filter((message) => message.text.includes(text));
  }

  /** Waits for the `nth` message that contains `text`. */
  waitForMessage(text: string, nth = 1): Promise<Message & { readonly request: ReceivedRequest }> {
    return waitUntil(
      () => `message ${nth} with "${text}". ${this.#formatDiagnostics()}`,
      () => this.findMessages(text)[nth - 1],
    );
  }

  /** Waits until each of `texts` has been delivered. */
  async waitForMessages(texts: readonly string[]): Promise<void> {
    let missing = texts;
    let checkedCount = 0;
    await waitUntil(
      () => `${missing.length} more texts, the first "${missing[0]}". ${this.#formatDiagnostics()}`,
      () => {
        for (const { text } of this.messages.slice(checkedCount))
          missing = missing.filter((expected) => !text.includes(expected));
        checkedCount = this.messages.length;
        return missing.length === 0;
      },
    );
  }

  /** Waits for the `nth` request, successful or not. */
  waitForRequest(nth = 1): Promise<ReceivedRequest> {
    return waitUntil(`request ${nth}`, () => this.requests[nth - 1]);
  }

  #formatDiagnostics(): string {
    const counts = `${this.requests.length} requests, ${this.messages.length} delivered`;
    return [counts, ...this.violations.slice(0, 5), this.text.slice(-1500)].join("\n");
  }

  #takeFault(request: ReceivedRequest): Fault | undefined {
    for (const entry of this.#faults) {
      if (entry.when && !entry.when(request)) continue;
      if (--entry.times === 0) this.#faults.delete(entry);
      return entry.fault;
    }
    return undefined;
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const atMs = performance.now();
    const url = new URL(incoming.url ?? "/", this.origin);
    const earlyMs = this.#quota.recordRequest(this.getQuotaKey(url));
    // An incomplete request, from a killed sender, is not recorded.
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const request = { method: incoming.method ?? "", url, headers: incoming.headers, body: `${bytes}`, atMs };
    this.requests.push(request);

    if (earlyMs > 0) {
      this.rateLimitedCount++;
      this.violations.push(
        `quota: a request to ${this.getQuotaKey(url)} came ${earlyMs.toFixed(1)} ms early`,
      );
      return sendResponse(response, this.createErrorResponse(429, earlyMs));
    }

    const fault = this.#takeFault(request);
    if (fault === "hang") return;
    if (fault === "reset") return void incoming.socket.resetAndDestroy();
    if (typeof fault === "object" && "status" in fault) {
      return sendResponse(response, { ...this.createErrorResponse(fault.status), ...fault });
    }

    const { response: mockResponse, message, problems = [] } = this.handleRequest(request);
    this.violations.push(...problems);
    if (message) this.messages.push({ ...message, request });
    if (fault === "reset after accepting") return void incoming.socket.resetAndDestroy();
    if (fault) await ("delayMs" in fault ? sleep(fault.delayMs) : fault.respondAfter);
    sendResponse(response, mockResponse);
  }
}

function sendResponse(response: ServerResponse, { status, headers, body = "" }: MockResponse): void {
  const isText = typeof body === "string";
  const type = isText ? "text/plain" : "application/json; charset=UTF-8";
  response.writeHead(status, { "content-type": type, ...headers }).end(isText ? body : JSON.stringify(body));
}
