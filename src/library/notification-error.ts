/** The notification was not accepted. With `unrouted`, its alerts that match a route or a rule are still sent. */
export class NotificationError extends Error {
  override readonly name = "NotificationError";
  /** After `queue_full` and `store_unavailable`, a retry may succeed. */
  readonly reason: "invalid_payload" | "unrouted" | "queue_full" | "store_unavailable" | "not_running";

  constructor(reason: NotificationError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}
