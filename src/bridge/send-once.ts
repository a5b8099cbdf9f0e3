import { setTimeout as sleep } from "node:timers/promises";
import { createLoggerFromMethods, type Logger } from "../common/logger.ts";
import type { Config } from "../config/config.ts";
import { parseRecord } from "../delivery/delivery.ts";
import { createEnqueuer } from "../delivery/enqueue.ts";
import type { Notification } from "../model/notification.ts";
import { createRetentionPolicy } from "../store/retention.ts";
import { SqliteStore } from "../store/sqlite/sqlite-store.ts";
import { iterateDeliveries, type StoredDelivery } from "../store/store.ts";
import { Bridge, type BridgeOptions } from "./bridge.ts";
import type { SendResult } from "./send-result.ts";

export const DEFAULT_SEND_TIMEOUT_MS = 60_000;
const MAX_POLL_INTERVAL_MS = 20;

export interface SendOnceOptions extends BridgeOptions {
  /** The total timeout, including retries. Default: one minute. */
  readonly timeoutMs?: number;
  /** Aborting has the same effect as the timeout. */
  readonly signal?: AbortSignal;
}

/**
 * Sends a notification to all `destinations` concurrently through a bridge with an in-memory store, so the
 * service's retry policy applies. Rejects only if `destinations` contains an unknown name.
 */
export async function sendOnce(
  notification: Notification,
  fullConfig: Config,
  destinations: readonly string[],
  { timeoutMs = DEFAULT_SEND_TIMEOUT_MS, signal, log, dispatcher }: SendOnceOptions,
): Promise<SendResult[]> {
  const deadline = performance.now() + timeoutMs;
  const config = selectDestinations(fullConfig, destinations);
  const names = [...config.destinations.keys()];
  const retention = createRetentionPolicy(timeoutMs + DEFAULT_SEND_TIMEOUT_MS);
  const store = new SqliteStore({ dataDir: undefined, retention, log });
  // The bridge's shutdown messages say that deliveries stay stored, which is false here.
  let isFinished = false;
  const bridgeLog = createLoggerFromMethods((level) => (...args: Parameters<Logger["info"]>) => {
    if (!isFinished) log[level](...args);
  });
  const bridge = new Bridge(config, store, { log: bridgeLog, dispatcher });
  try {
    await bridge.start();
    const targets = names.map((destination) => ({ destination, notification, via: [] }));
    const router = { ...bridge.router, route: () => ({ targets, unrouted: undefined }) };
    if (!signal?.aborted) await createEnqueuer(config, router, bridge.context)(notification);
    const isWaiting = async () =>
      [...(await store.getQueueStats()).values()].some(({ groupCount }) => groupCount > 0);
    const hasEnded = () => signal?.aborted || performance.now() >= deadline;
    for (let pollCount = 1; (await isWaiting()) && !hasEnded(); pollCount++) {
      await sleep(Math.min(pollCount / 4, MAX_POLL_INTERVAL_MS));
    }

    const deliveries = (await Array.fromAsync(iterateDeliveries(store, {}))).flat();
    const byName = Map.groupBy(deliveries, ({ destination }) => destination);
    return names.map((destination) => ({ destination, ...getSendStatus(byName.get(destination) ?? []) }));
  } finally {
    isFinished = true;
    await bridge.stop();
  }
}

/** Returns a config with only the named destinations, no sources, no deduplication and no shutdown delay. */
function selectDestinations(config: Config, names: readonly string[]): Config {
  const entries = names.map((name) => {
    const settings = config.destinations.get(name);
    if (settings === undefined) throw new Error(`unknown destination ${JSON.stringify(name)}`);
    return [name, settings] as const;
  });
  const application = { ...config.application, shutdownTimeoutMs: 0, duplicateWindowMs: 0 };
  const destinations = new Map(entries);
  return { ...config, application, destinations, routes: new Map(), rules: [], sources: new Map() };
}

/** A destination can have several deliveries, since each rejected alert becomes a separate one. */
function getSendStatus(deliveries: readonly StoredDelivery[]): Pick<SendResult, "status" | "reason"> {
  const records = deliveries.map(({ state, record }) => ({ state, ...parseRecord(record) }));
  const attempts = records.flatMap((record) => record.attempts ?? []);
  if (records.length === 0 || records.some(({ state }) => state === "waiting")) {
    return { status: "unfinished", reason: attempts.at(-1)?.reason };
  }
  const deadLetter = records.find(({ state }) => state === "dead");
  return deadLetter ? { status: "failed", reason: deadLetter.reason } : { status: "sent" };
}
