import type { Hono } from "hono";
import { Bridge as Core } from "../bridge/bridge.ts";
import { startLastAttemptSync } from "../bridge/destination-status.ts";
import type { ReloadResult } from "../bridge/reload.ts";
import { formatSuggestion, formatValue } from "../common/diagnostics.ts";
import { createRoutes } from "../http/routes.ts";
import type { NotificationInput } from "../sources/custom/public-types.ts";
import { StoreError } from "../store/store.ts";
import type { BridgeConfig } from "./config-types.ts";
import { createMount } from "./mount.ts";
import { NotificationError } from "./notification-error.ts";
import type { Options } from "./options.ts";
import { parseNotification } from "./parse-notification.ts";
import { OPTION_VALIDATORS, resolveOptions } from "./resolve-options.ts";
import { type OptionValidator, validateOptions } from "./validate-options.ts";

export interface Bridge {
  /** The service's HTTP routes, to mount in a Hono app or to serve. They return 503 unless the bridge is running. */
  readonly app: Hono;
  /** Opens the store and starts to send the stored deliveries. It can be called again after a failure. */
  start(): Promise<void>;
  /**
   * Resolves once the notification is synced to the store, with the id of its first delivery.
   * `route` is equivalent to the `route` parameter of `/dispatch`. Rejects with a `NotificationError`.
   */
  enqueue(
    notification: NotificationInput,
    options?: { readonly route?: string | undefined },
  ): Promise<number>;
  /** Delivers for up to `shutdown_timeout` (not on Redis), and leaves the remainder in the store. It is final. */
  stop(): Promise<void>;
}

const ROUTE_VALIDATOR: OptionValidator = ["a route name", (value: unknown) => typeof value === "string"];

const DISABLED_RELOADER = {
  lastResult: undefined,
  reload(): ReloadResult {
    const problems = ["this bridge is configured by a program, so there is no file to reload"];
    return { at: Date.now(), isApplied: false, problems, needsRestart: [] };
  },
};

/** Creates the service without a port, a log output or signal handlers. Opens nothing. Throws a `ConfigError`. */
export function createBridge(document: BridgeConfig, options: Options = {}): Bridge {
  validateOptions(options, OPTION_VALIDATORS);
  const { config, log, dispatcher } = resolveOptions(document, options);
  const token = config.application.adminToken;
  const abortController = new AbortController();
  let running: { core: Core; routes: ReturnType<typeof createRoutes>; stopSync(): void } | undefined;
  let startPromise: Promise<void> | undefined;

  async function startCore(): Promise<void> {
    try {
      const core = await Core.open(config, { log, dispatcher });
      const routes = createRoutes(core, token && { reloader: DISABLED_RELOADER, token });
      running = { core, routes, stopSync: startLastAttemptSync(core.context) };
      abortController.signal.throwIfAborted();
      await core.start(abortController.signal);
    } catch (error) {
      await stopCore();
      startPromise = undefined;
      throw error;
    }
  }

  async function stopCore(): Promise<void> {
    running?.stopSync();
    await running?.core.stop();
    await dispatcher?.destroy();
  }

  return {
    app: createMount({ getRoutes: () => running?.routes, hasAdmin: token !== undefined, log }),

    async start() {
      abortController.signal.throwIfAborted();
      startPromise ??= startCore();
      await startPromise;
    },

    async enqueue(input, options = {}) {
      validateOptions(options, { route: ROUTE_VALIDATOR });
      const { route } = options;
      const core = running?.core;
      const isStopped = abortController.signal.aborted;
      if (core?.phase !== "ready" || isStopped) {
        const cause = isStopped ? "has been stopped" : "has not started; await its start() first";
        throw new NotificationError("not_running", `the bridge ${cause}`);
      }
      const notification = parseNotification(input, config);
      const { status, deliveries } = await core.enqueue(notification, route).catch((error) => {
        throw error instanceof StoreError ? new NotificationError("store_unavailable", error.message) : error;
      });
      if (status === "full") throw new NotificationError("queue_full", "the destination's queue is full");
      if (status !== "ignored") core.metrics.received.inc();
      const [first] = deliveries;
      if (first && deliveries.every(({ state }) => state !== "unrouted")) return first.id;
      // The service only counts and logs unrouted alerts, but a program may have neither metrics nor a log.
      const name = core.router.route(notification, route).unrouted?.names.find(Boolean);
      const cause = name
        ? `no route is named ${formatValue(name)}${formatSuggestion(name, config.routes.keys())}`
        : "no route or rule matches this notification; name a route, as in enqueue(notification, { route })";
      const isPartlyRouted = status === "stored" || status === "duplicate";
      throw new NotificationError("unrouted", isPartlyRouted ? `only a part will be sent: ${cause}` : cause);
    },

    async stop() {
      abortController.abort(new Error("the bridge has been stopped; create another"));
      await startPromise?.catch(() => {});
      await stopCore();
    },
  };
}
