import { once } from "node:events";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Config } from "../config/config.ts";
import { CONFIG_FLAGS, type ConfigFlags } from "../config/flags.ts";
import { type Command, loadCliConfig } from "./command.ts";
import { createShutdownSignal } from "./shutdown-signal.ts";

/** The maximum time to wait at exit for a slow log consumer. */
const LOG_FLUSH_TIMEOUT_MS = 1000;

const FLAGS = { ...CONFIG_FLAGS, check: { help: "validate the configuration and exit" } } as const;

export const command: Command<typeof FLAGS> = {
  usage: ["[flags]", "COMMAND [flags]"],
  flags: FLAGS,
  async run({ flags }) {
    if (flags.check) return checkConfig(await loadCliConfig(flags));
    // Large modules are imported dynamically, so that the signal handlers are installed first.
    const signal = createShutdownSignal();
    await runServer(flags, signal);
    await setImmediate();
    await Promise.race([
      new Promise((resolve) => process.stdout.write("", resolve)),
      setTimeout(LOG_FLUSH_TIMEOUT_MS),
    ]);
    // A pending DNS lookup cannot be cancelled, and would keep the process alive after `shutdown_timeout`.
    process.exit(0);
  },
};

async function getTemplateWarnings({ destinations }: Config): Promise<string[]> {
  const { validateTemplates } = await import("../render/templates/validate-templates.ts");
  return validateTemplates(destinations.values());
}

async function checkConfig(config: Config): Promise<void> {
  const { lintRouting } = await import("../routing/analysis/lint.ts");
  const { createRouter } = await import("../routing/router.ts");
  const warnings = lintRouting(createRouter(config), config).map(({ key, message }) => `${key}: ${message}`);
  for (const warning of warnings.concat(await getTemplateWarnings(config)))
    process.stderr.write(config.redact(`warning: ${warning}\n`));
  const counts = `routes: ${config.routes.size}, destinations: ${config.destinations.size}`;
  process.stdout.write(`configuration is valid (${counts})\n`);
}

async function runServer(flags: ConfigFlags, signal: AbortSignal): Promise<void> {
  // Without a handler, SIGHUP terminates the process. During start-up, the reload is deferred.
  let isReloadPending = false;
  let onSighup = (): void => {
    isReloadPending = true;
  };
  process.on("SIGHUP", () => onSighup());
  const [{ loadConfig }, { createLogger }, { startApp }] = await Promise.all([
    import("../config/load.ts"),
    import("../common/logger.ts"),
    import("../http/app.ts"),
  ]);
  const config = await loadCliConfig(flags);
  const { logLevel: level, logger: format } = config.application;
  const log = createLogger({ level, format, redact: config.redact, output: process.stdout });
  for (const warning of await getTemplateWarnings(config)) log.warn(warning);
  const app = await startApp(config, { log, signal, load: () => loadConfig(flags) }).catch(
    (error: unknown) => {
      if (signal.aborted && error === signal.reason) return undefined;
      throw error;
    },
  );
  onSighup = () => {
    if (!signal.aborted) app?.reload();
  };
  if (isReloadPending) onSighup();
  if (!signal.aborted) await once(signal, "abort");
  log.info({ signal: signal.reason }, "received a shutdown signal");
  await app?.stop();
}
