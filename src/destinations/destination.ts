import type { Dispatcher } from "undici";
import type { Format } from "../render/format.ts";

export type RejectionScope = "message" | "destination";

/**
 * Result of one attempt. Destinations never retry; the worker does.
 * `retryAfterMs` is the delay that the service requests. It applies to all destinations with the same
 * `rateLimitKey`. `partialFailure` names the rejected recipients of a message that others received; such a
 * message is copied to the dead letters, but not retried.
 */
export type AttemptResult =
  | { kind: "sent"; retryAfterMs?: number; partialFailure?: string }
  | { kind: "retry"; reason: string; retryAfterMs?: number; isRateLimit?: boolean }
  | { kind: "rejected"; reason: string; scope: RejectionScope };

export interface SendRequest {
  readonly body: string;
  /** Applies the proxy settings. */
  readonly dispatcher: Dispatcher;
  /** Covers the whole attempt, from connecting to the end of the response. */
  readonly timeoutMs: number;
  /** Aborted on shutdown. Needed only by destinations that do not use `dispatcher`. */
  readonly signal?: AbortSignal | undefined;
  /** Call this when the request is written to its connection. The rate limiter's interval starts then. */
  readonly onRequestSent: () => void;
}

/** Makes one attempt. The promise never rejects. */
export type Sender = (request: SendRequest) => Promise<AttemptResult>;

/** One webhook or mailbox. */
export interface Destination {
  /** Destinations with the same key share one rate limiter. It is stored, so it must not contain a secret. */
  readonly rateLimitKey?: string;
  /** The service's rate limit, which is the default `min_interval`. */
  readonly intervalMs: number;
  /** The capacity of the token bucket, which gains one message every `intervalMs`. Default: 1. */
  readonly burst?: number;
  /** The approximate text capacity of one message, used to estimate how long a backlog takes to drain. */
  readonly messageBytes: number;
  readonly hasThreads?: boolean;
  /** If true, digests are off by default. */
  readonly isMachineReadable?: boolean;
  /** Share one object between destinations where possible, because templates are compiled for each format. */
  readonly format: Format;
  readonly send: Sender;
}
