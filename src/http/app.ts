import { Bridge } from "../bridge/bridge.ts";
import { startLastAttemptSync } from "../bridge/destination-status.ts";
import { Reloader, type ReloadResult } from "../bridge/reload.ts";
import type { Logger } from "../common/logger.ts";
import type { Config } from "../config/config.ts";
import { resolveAdminToken } from "./admin/token.ts";
import { createRoutes } from "./routes.ts";
import { type HttpServer, startHttpServer } from "./server.ts";

export interface AppOptions {
  /** If it has a `level` property, a reload updates it. */
  readonly log: Logger & { level?: string };
  /** Reads the configuration again for a reload. Throws a `ConfigError`. */
  readonly load?: () => Config;
  /** Aborts the wait for the store. `startApp` then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface App {
  readonly addr: string;
  readonly bridge: Bridge;
  reload(): ReloadResult;
  stop(): Promise<void>;
}

/** Starts a bridge and its HTTP server. Rejects with a `StartupError`. */
export async function startApp(config: Config, options: AppOptions): Promise<App> {
  const { log, signal, load = () => config } = options;
  const bridge = await Bridge.open(config, { log });
  const resolveToken = (newConfig: Config) => resolveAdminToken(newConfig, bridge.store.isShared, log);
  const reloader = new Reloader(bridge, {
    loadConfig: load,
    onApplied(newConfig) {
      if (log.level) log.level = newConfig.application.logLevel;
      admin.token = resolveToken(newConfig);
    },
  });
  const admin = { reloader, token: resolveToken(config) };
  const stopLastAttemptSync = startLastAttemptSync(bridge.context);
  let server: HttpServer | undefined;
  let stopPromise: Promise<void> | undefined;
  // The port stays open while the bridge drains, to respond with 503.
  const stop = (): Promise<void> => {
    stopLastAttemptSync();
    stopPromise ??= bridge.stop().then(() => server?.close());
    return stopPromise;
  };
  try {
    bridge.metrics.addProcessMetrics();
    const { host, port } = config.application.address;
    server = await startHttpServer(createRoutes(bridge, admin), host, port);
    log.info({ addr: server.addr, destinations: config.destinations.size }, "listening");
    await bridge.start(signal);
  } catch (error) {
    await stop();
    throw error;
  }
  if (bridge.waitingGroupCount > 0)
    log.info({ waiting: bridge.waitingGroupCount }, "resuming delivery of the stored groups");
  return { addr: server.addr, bridge, reload: () => reloader.reload(), stop };
}
