import type { AttemptResult, RejectionScope } from "../destination.ts";
import { formatRedactedError } from "./redacted-error.ts";

const DESTINATION_ERROR_STATUSES = new Set([401, 403, 404, 405, 407, 410]);

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** The start of the body. Empty for a successful response. */
  readonly text: string;
}

export interface ParsedResponse {
  /** The service's error message. Default: the start of the body. */
  readonly detail?: string;
  /** The delay that the service requests. Default: the `Retry-After` header. */
  readonly retryAfterMs?: number;
  /** Forces a `rejected` result with this scope, whatever the error status. */
  readonly rejectionScope?: RejectionScope;
}

export interface ResponseOptions {
  readonly url?: URL;
  /** Secret header values. They are redacted from error messages, as the path and query of `url` are. */
  readonly secrets?: readonly string[];
  /** Also called for successful responses, because some of them request a delay. */
  readonly parseResponse?: (response: HttpResponse) => ParsedResponse | undefined;
}

export function classifyResponse(response: HttpResponse, options: ResponseOptions): AttemptResult {
  const { status, headers, text } = response;
  const { detail = text, retryAfterMs, rejectionScope } = options.parseResponse?.(response) ?? {};
  if (status < 300) return retryAfterMs ? { kind: "sent", retryAfterMs } : { kind: "sent" };
  const isRedirect = status < 400;
  const cause = isRedirect ? "redirects are not followed" : formatRedactedError(detail, options);
  const reason = cause === "" ? `HTTP ${status}` : `HTTP ${status}: ${cause}`;
  if (rejectionScope !== undefined) return { kind: "rejected", reason, scope: rejectionScope };
  if (status === 408 || status === 429 || status >= 500) {
    const delayMs = retryAfterMs ?? parseRetryAfterMs(headers);
    return { kind: "retry", reason, retryAfterMs: delayMs, isRateLimit: status === 429 };
  }
  const scope = isRedirect || DESTINATION_ERROR_STATUSES.has(status) ? "destination" : "message";
  return { kind: "rejected", reason, scope };
}

/** `Retry-After` is seconds or a date. A date is compared with the `Date` header, to cancel clock skew. */
function parseRetryAfterMs(headers: HttpResponse["headers"]): number | undefined {
  const getHeader = (name: string): string => [headers[name]].flat()[0]?.trim() ?? "";
  const value = getHeader("retry-after");
  const now = Date.parse(getHeader("date")) || Date.now();
  const delayMs = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now;
  return delayMs > 0 && Number.isFinite(delayMs) ? Math.ceil(delayMs) : undefined;
}
