import { RequestError, type RequestErrorReason } from "../common/request-error.ts";
import { StoreError } from "../store/store.ts";

export const STATUS_BY_REASON: Readonly<Record<RequestErrorReason, number>> = {
  invalid_payload: 400,
  bad_signature: 400,
  unauthorized: 401,
  unknown_source: 404,
  not_found: 404,
  body_too_large: 413,
  unsupported_media_type: 415,
  invalid_config: 422,
  queue_full: 429,
  overloaded: 503,
  draining: 503,
  store_unavailable: 503,
};

const RETRY_AFTER_SECONDS = "5";

/** Rethrows an unexpected error, so that it is logged and gets a 500 response. */
export function toRequestError(error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  if (error instanceof StoreError) return new RequestError("store_unavailable", error.message);
  throw error;
}

export function createErrorResponse({ message, reason, details }: RequestError, userAgent = ""): Response {
  // Alertmanager retries only 5xx responses. After a 429, it would never resend a short-lived alert.
  const requiresServerError = reason === "queue_full" && /\balertmanager\b/i.test(userAgent);
  const status = requiresServerError ? 503 : STATUS_BY_REASON[reason];
  const headers: Record<string, string> = {};
  if (status === 429 || status === 503) headers["retry-after"] = RETRY_AFTER_SECONDS;
  if (status === 401) headers["www-authenticate"] = "Bearer";
  return Response.json({ error: message, reason, ...details }, { status, headers });
}
