import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import PQueue from "p-queue";
import { RequestError } from "../common/request-error.ts";

export interface RequestLimits {
  readonly maxBodyBytes: number;
  readonly maxInFlight: number;
}

/** All bodies in flight may total twice `maxBodyBytes`, or this size if it is larger. */
const MIN_TOTAL_LIMIT_BYTES = 128 * 1024 * 1024;
/** Larger bodies are processed one at a time: each can take seconds, and many times its size in memory. */
const LARGE_BODY_BYTES = 1024 * 1024;
/** A body that is still incomplete after this time is evicted when another request reaches a limit. */
const STALLED_MS = 1000;
/** A chunk can contain one byte but has hundreds of bytes of overhead, so chunks are concatenated in batches. */
const CHUNKS_PER_BATCH = 1024;

interface InFlightRequest {
  readonly startedAt: number;
  byteCount: number;
  /** Defined only while the body is being received. */
  abort: ((error: RequestError) => void) | undefined;
}

/** Limits the number and the total size of requests, from their first byte until their response. */
export class RequestLimiter {
  readonly #limits: RequestLimits;
  readonly #requests = new Set<InFlightRequest>();
  readonly #largeBodyQueue = new PQueue({ concurrency: 1 });
  #totalBytes = 0;

  constructor(limits: RequestLimits) {
    this.#limits = limits;
  }

  /** Reads the body and passes it to `handler`. Rejects with a `RequestError` if a limit is exceeded. */
  async processBody<T>(stream: Readable, contentLength: number, handler: (body: Buffer) => Promise<T>) {
    const { maxBodyBytes, maxInFlight } = this.#limits;
    if (contentLength > maxBodyBytes) throw this.#createTooLargeError();
    if (this.#requests.size >= maxInFlight && !this.#evictStalledRequest()) {
      throw new RequestError("overloaded", `max_in_flight (${maxInFlight}) requests are already in flight`);
    }
    const request: InFlightRequest = { startedAt: performance.now(), byteCount: 0, abort: undefined };
    this.#requests.add(request);
    try {
      const body = await this.#readBody(stream, request);
      if (body.length <= LARGE_BODY_BYTES) return await handler(body);
      return await this.#largeBodyQueue.add(() => setImmediate(body).then(handler));
    } finally {
      this.#releaseRequest(request);
    }
  }

  #readBody(stream: Readable, request: InFlightRequest): Promise<Buffer> {
    const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
    const maxTotalBytes = Math.max(MIN_TOTAL_LIMIT_BYTES, 2 * this.#limits.maxBodyBytes);
    const chunks: Buffer[] = [];
    let batchCount = 0;
    const onData = (chunk: Buffer): void => {
      if (chunks.push(chunk) - batchCount === CHUNKS_PER_BATCH) {
        chunks.push(Buffer.concat(chunks.splice(batchCount++)));
      }
      request.byteCount += chunk.length;
      this.#totalBytes += chunk.length;
      if (request.byteCount > this.#limits.maxBodyBytes) request.abort?.(this.#createTooLargeError());
      while (request.abort && this.#totalBytes > maxTotalBytes) {
        if (this.#evictStalledRequest()) continue;
        request.abort(new RequestError("overloaded", `more than ${maxTotalBytes} bytes are in flight`));
      }
    };
    request.abort = (error) => {
      request.abort = undefined;
      stream.off("data", onData);
      chunks.length = 0;
      this.#releaseRequest(request);
      reject(error);
    };
    stream.on("data", onData);
    stream.on("end", () => {
      request.abort = undefined;
      resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks.splice(0)));
    });
    stream.on("error", () => request.abort?.(new RequestError("invalid_payload", "the body is incomplete")));
    return promise;
  }

  /** Prevents incomplete requests from blocking complete ones. Returns whether a request was evicted. */
  #evictStalledRequest(): boolean {
    for (const { abort, startedAt } of this.#requests) {
      if (performance.now() - startedAt < STALLED_MS) break;
      if (!abort) continue;
      abort(
        new RequestError("overloaded", `the server is overloaded, and the body took over ${STALLED_MS} ms`),
      );
      return true;
    }
    return false;
  }

  #releaseRequest(request: InFlightRequest): void {
    if (this.#requests.delete(request)) this.#totalBytes -= request.byteCount;
  }

  #createTooLargeError(): RequestError {
    const { maxBodyBytes } = this.#limits;
    return new RequestError("body_too_large", `the body is larger than max_body_bytes (${maxBodyBytes})`);
  }
}
