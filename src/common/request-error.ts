import type { RejectionReason } from "./metrics.ts";

/** Only the admin API uses the reasons that are not in `RejectionReason`, which labels a metric. */
export type RequestErrorReason = RejectionReason | "not_found" | "invalid_config";

/** Rejects a request. `message` is returned to the client, so it must not contain a secret. */
export class RequestError extends Error {
  readonly reason: RequestErrorReason;
  /** Additional fields of the response body. */
  readonly details: object;

  constructor(reason: RequestErrorReason, message: string, details: object = {}) {
    super(message);
    this.reason = reason;
    this.details = details;
  }
}
