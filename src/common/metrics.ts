import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

const REJECTION_REASONS = [
  "queue_full",
  "invalid_payload",
  "unsupported_media_type",
  "body_too_large",
  "unauthorized",
  "bad_signature",
  "unknown_source",
  "overloaded",
  "draining",
  "store_unavailable",
] as const;
export type RejectionReason = (typeof REJECTION_REASONS)[number];

const OUTCOMES = ["sent", "retry", "rejected"] as const;

const DESTINATION_COUNTERS = {
  deadLetters: ["alertyg_dead_letters_total", "Deliveries that became dead letters."],
  merges: ["alertyg_merges_total", "Notifications merged into their group's waiting delivery."],
  digests: ["alertyg_digests_total", "Digest messages sent."],
  duplicates: ["alertyg_duplicates_total", "Notifications dropped as duplicates."],
  suppressions: ["alertyg_suppressions_total", "Resolutions omitted as already delivered."],
  partlyRefused: ["alertyg_partly_refused_total", "Emails rejected for some of their recipients."],
  templateFailures: ["alertyg_template_failures_total", "Plain messages sent after a template failed."],
} as const;
type DestinationCounter = keyof typeof DESTINATION_COUNTERS;

const QUEUE_GAUGES = {
  depth: ["alertyg_destination_queue_depth", "Groups waiting."],
  oldestAge: ["alertyg_destination_oldest_waiting_seconds", "Age of the oldest waiting group."],
  deadLetters: ["alertyg_destination_dead_letters", "Dead letters kept."],
} as const;

const LATENCY_BUCKETS_SECONDS = [0.01, 0.1, 1, 2, 5, 10, 30, 60, 300, 1800, 7200];

/** Buffers increments until the next scrape, since prom-client hashes and validates the labels on each one. */
class BufferedCounter {
  pendingCount = 0;

  inc(count = 1): void {
    this.pendingCount += count;
  }
}

export interface DestinationMetrics extends Record<DestinationCounter, BufferedCounter> {
  readonly attempts: Record<(typeof OUTCOMES)[number], BufferedCounter>;
  readonly latency: Histogram.Internal<string>;
}

interface QueueStats {
  readonly groupCount: number;
  readonly deadLetterCount: number;
  readonly oldestAcceptedAt: number | undefined;
}

export class Metrics {
  readonly #registry = new Registry();
  readonly #series = new Map<BufferedCounter, Counter.Internal>();
  readonly received = this.#addCounter("alertyg_dispatches_received_total", "Payloads accepted.");
  readonly rejected = this.#addSeriesByLabel(
    this.#addCounter("alertyg_dispatches_rejected_total", "Requests rejected.", "reason"),
    REJECTION_REASONS,
  );
  readonly deliveries = this.#addSeriesByLabel(
    this.#addCounter("alertyg_deliveries_total", "Final outcomes, one for each group.", "result"),
    ["ok", "error"],
  );
  readonly unrouted = this.#addCounter(
    "alertyg_groups_dropped_no_route_total",
    "Groups that matched no route.",
  );
  readonly retries = this.#addCounter("alertyg_webhook_retries_total", "Attempts after the first.");

  readonly #depth = this.#addGauge("alertyg_delivery_queue_depth", "Groups waiting in all queues.");
  readonly #destinationDepth = this.#addGauge(...QUEUE_GAUGES.depth, "destination");
  readonly #oldestAge = this.#addGauge(...QUEUE_GAUGES.oldestAge, "destination");
  readonly #deadLetters = this.#addGauge(...QUEUE_GAUGES.deadLetters, "destination");
  readonly #attempts = this.#addCounter("alertyg_attempts_total", "Requests made.", "destination", "outcome");
  readonly #counters = Object.entries(DESTINATION_COUNTERS).map(
    ([key, [name, help]]) => [key, this.#addCounter(name, help, "destination")] as const,
  );
  readonly #latency = new Histogram({
    name: "alertyg_delivery_latency_seconds",
    help: "Time from acceptance to delivery.",
    labelNames: ["destination"],
    buckets: LATENCY_BUCKETS_SECONDS,
    registers: [this.#registry],
  });
  readonly #reloads = this.#addSeriesByLabel(
    this.#addCounter("alertyg_config_reloads_total", "Reloads attempted.", "result"),
    ["ok", "error"],
  );
  readonly #lastReloadSuccess = this.#addGauge(
    "alertyg_config_last_reload_successful",
    "0 if the last reload failed and an older configuration is running.",
  );
  readonly #destinations = new Map<string, DestinationMetrics>();

  constructor() {
    this.#lastReloadSuccess.set(1);
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  addProcessMetrics(): void {
    // The default samples the event loop 100 times a second, which is most of an idle process's CPU time.
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  recordReload(isApplied: boolean): void {
    this.#reloads[isApplied ? "ok" : "error"].inc();
    this.#lastReloadSuccess.set(isApplied ? 1 : 0);
  }

  /** The first call for a destination creates its series, with the value zero. */
  getDestinationMetrics(destination: string): DestinationMetrics {
    return this.#destinations.getOrInsertComputed(destination, () => {
      this.#latency.zero({ destination });
      const counters = this.#counters.map(([key, counter]) => [key, this.#addSeries(counter, destination)]);
      return {
        ...(Object.fromEntries(counters) as Record<DestinationCounter, BufferedCounter>),
        attempts: this.#addSeriesByLabel(this.#attempts, OUTCOMES, destination),
        latency: this.#latency.labels(destination),
      };
    });
  }

  /** If `stats` is undefined because the store is unavailable, the queue gauges keep their last values. */
  renderMetrics(stats: ReadonlyMap<string, QueueStats> | undefined): Promise<string> {
    if (stats) {
      let depth = 0;
      for (const destination of new Set([...this.#destinations.keys(), ...stats.keys()])) {
        const { groupCount = 0, deadLetterCount = 0, oldestAcceptedAt } = stats.get(destination) ?? {};
        const oldestAgeMs = oldestAcceptedAt ? Math.max(0, Date.now() - oldestAcceptedAt) : 0;
        depth += groupCount;
        this.#destinationDepth.set({ destination }, groupCount);
        this.#deadLetters.set({ destination }, deadLetterCount);
        this.#oldestAge.set({ destination }, oldestAgeMs / 1000);
      }
      this.#depth.set(depth);
    }
    for (const [series, counter] of this.#series) {
      counter.inc(series.pendingCount);
      series.pendingCount = 0;
    }
    return this.#registry.metrics();
  }

  #addCounter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #addGauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  #addSeries(counter: Counter, ...labels: string[]): BufferedCounter {
    const series = new BufferedCounter();
    this.#series.set(series, counter.labels(...labels));
    return series;
  }

  /** Creates one series for each value of the counter's last label. */
  #addSeriesByLabel<Value extends string>(
    counter: Counter,
    values: readonly Value[],
    ...leadingLabels: string[]
  ): Record<Value, BufferedCounter> {
    const series = values.map((value) => [value, this.#addSeries(counter, ...leadingLabels, value)]);
    return Object.fromEntries(series) as Record<Value, BufferedCounter>;
  }
}
