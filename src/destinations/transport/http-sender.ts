import { unescape as percentDecode } from "node:querystring";
import type { Dispatcher } from "undici";
import type { AttemptResult, Sender, SendRequest } from "../destination.ts";
import { classifyResponse, type HttpResponse, type ResponseOptions } from "./http-response.ts";
import { formatRedactedError } from "./redacted-error.ts";
import type { TlsOptions } from "./tls.ts";
import { STDOUT_URL } from "./webhook-url.ts";

// The cause of an error is at the start of the body. The rest may be unbounded, so it is not read.
const MAX_RESPONSE_BYTES = 16_384;

interface HttpTarget extends ResponseOptions {
  readonly url: URL;
  readonly method?: Dispatcher.HttpMethod;
  /** Names must be lower case. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly tls?: TlsOptions | undefined;
}

/** A request with the connection options by which `createDispatcher` selects an agent. */
export interface DispatchRequest extends Dispatcher.DispatchOptions {
  readonly tls: TlsOptions | undefined;
  readonly timeoutMs: number;
}

/** Creates a webhook's `send`. It follows no redirect, because that could send the body to another host. */
export function createHttpSender(target: HttpTarget): Sender {
  const { url, method = "POST", tls } = target;
  if (url.href === STDOUT_URL) return printBody;
  const { origin } = url;
  const path = url.pathname + url.search;
  const credentials = Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64");
  const headers = Object.entries({
    "content-type": "application/json; charset=UTF-8",
    "user-agent": "alertyG",
    ...((url.username || url.password) && { authorization: `Basic ${credentials}` }),
    ...target.headers,
  }).flat();
  return (request) =>
    new Promise((resolve) => {
      const handler = new ResponseHandler(target, request, resolve);
      try {
        const { body, timeoutMs } = request;
        const options: DispatchRequest = { origin, path, method, headers, body, tls, timeoutMs };
        request.dispatcher.dispatch(options, handler);
      } catch (error) {
        handler.onResponseError(undefined, error as Error);
      }
    });
}

export function validateHeaderValue(value: string): string | undefined {
  return /^[\t -~]*$/.test(value.trim()) ? undefined : "a header value must be one line of ASCII characters";
}

function printBody({ body, onRequestSent }: SendRequest): Promise<AttemptResult> {
  onRequestSent();
  return new Promise((resolve) => {
    process.stdout.write(`${body.replace(/[\r\n]+/g, " ")}\n`, (error) => {
      resolve(error ? { kind: "retry", reason: `cannot print: ${error.message}` } : { kind: "sent" });
    });
  });
}

/** Enforces the timeout of one request, and converts its response to an `AttemptResult`. */
class ResponseHandler implements Dispatcher.DispatchHandler {
  readonly #target: HttpTarget;
  readonly #request: SendRequest;
  readonly #timer: NodeJS.Timeout;
  #resolve: ((result: AttemptResult) => void) | undefined;
  #controller: Dispatcher.DispatchController | undefined;
  #status = 0;
  #headers: HttpResponse["headers"] = {};
  #chunks: Buffer[] | undefined;
  #receivedBytes = 0;

  constructor(target: HttpTarget, request: SendRequest, resolve: (result: AttemptResult) => void) {
    this.#target = target;
    this.#request = request;
    this.#resolve = resolve;
    const { timeoutMs } = request;
    this.#timer = setTimeout(() => this.#abort(`no response within ${timeoutMs} ms`), timeoutMs);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    // If the connection opens after the timeout, do not send the request: its retry may already be in flight.
    if (this.#resolve === undefined) controller.abort(new Error("timed out"));
    else this.#request.onRequestSent();
  }

  onResponseStart(_controller: unknown, status: number, headers: HttpResponse["headers"]): void {
    if (status < 200) return;
    this.#status = status;
    this.#headers = headers;
    if (status >= 300) this.#chunks = [];
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    this.#chunks?.push(chunk);
    this.#receivedBytes += chunk.length;
    if (this.#receivedBytes > MAX_RESPONSE_BYTES) this.#abort("the response is too long");
  }

  onResponseEnd(): void {
    this.#finish("the response had no status");
  }

  onResponseError(_controller: unknown, error: Error & { code?: string }): void {
    // If all addresses of a host fail, the `AggregateError` has a code but no message.
    this.#finish(error.message || error.code || error.name);
  }

  #abort(cause: string): void {
    this.#finish(cause);
    this.#controller?.abort(new Error(cause));
  }

  /** If a status was received, it determines the result even if reading the body failed. */
  #finish(causeIfNoResponse: string): void {
    const resolve = this.#resolve;
    if (resolve === undefined) return;
    this.#resolve = undefined;
    clearTimeout(this.#timer);
    const text = this.#chunks === undefined ? "" : Buffer.concat(this.#chunks).toString();
    resolve(
      this.#status === 0
        ? { kind: "retry", reason: formatRedactedError(causeIfNoResponse, this.#target) }
        : classifyResponse({ status: this.#status, headers: this.#headers, text }, this.#target),
    );
  }
}
