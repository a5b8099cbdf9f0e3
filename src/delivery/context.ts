import type { Dispatcher } from "undici";
import type { Logger } from "../common/logger.ts";
import type { Metrics } from "../common/metrics.ts";
import type { Redact } from "../common/secret.ts";
import type { SeverityResolver } from "../model/severity.ts";
import type { Store } from "../store/store.ts";
import type { AttemptRecord } from "./delivery.ts";
import type { AlertStateOptions } from "./notification-log.ts";

/** Dependencies shared by the enqueuer and all workers. */
export interface DeliveryContext extends AlertStateOptions {
  readonly store: Store;
  readonly metrics: Metrics;
  /** Keyed by destination name. Read by the status page. */
  readonly lastAttempts: Map<string, AttemptRecord>;
  readonly log: Logger;
  readonly dispatcher: Dispatcher;
  /** Aborted when the dispatcher is destroyed. */
  readonly signal?: AbortSignal;
  readonly getSeverity: SeverityResolver;
  readonly redact: Redact;
}
