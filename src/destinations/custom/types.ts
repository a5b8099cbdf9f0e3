import type { Alert } from "../../model/notification.ts";

/** One message for a custom destination. No field is escaped. */
export interface OutgoingMessage {
  /** The whole message, including its heading, as plain text of at most `max_length` UTF-16 units. */
  readonly text: string;
  /** The heading alone, for a service that has a subject line. */
  readonly title: string;
  /** The values of `mention` that apply to this message. */
  readonly mentions: readonly string[];
  /** The alerts that `text` contains, in whole or in part. An event is one firing alert. */
  readonly alerts: readonly Alert[];
}

export interface SendContext {
  /** Aborted at the destination's `timeout`, and when the bridge stops. */
  readonly signal: AbortSignal;
  /** The destination's `secret`, or empty. */
  readonly secret: string;
}

/**
 * Makes one attempt. Returning means that the message was sent, and throwing requests a retry. A returned
 * `Response` is classified like a webhook response, by its status and `Retry-After` header.
 */
export type SendFunction = (message: OutgoingMessage, context: SendContext) => unknown;

/** Throw this from `send` to reject the message permanently, when a retry cannot succeed. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";
}
