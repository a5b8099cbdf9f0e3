export interface SendResult {
  readonly destination: string;
  /**
   * `failed`: all or part of the notification was rejected, or the retries were exhausted. `unfinished`: the
   * timeout elapsed or the signal was aborted, so a request that was in flight may still have been delivered.
   */
  readonly status: "sent" | "failed" | "unfinished";
  /** The latest failure, without secrets. Never set for `sent`. */
  readonly reason?: string;
}
