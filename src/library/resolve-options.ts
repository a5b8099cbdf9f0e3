import { resolve } from "node:path";
import type { Dispatcher } from "undici";
import { ConfigError, formatValue, isTable } from "../common/diagnostics.ts";
import { LOG_LEVELS } from "../common/logger.ts";
import { buildConfig } from "../config/build.ts";
import { ScopedDispatcher } from "../destinations/transport/scoped-dispatcher.ts";
import type { BridgeConfig } from "./config-types.ts";
import { normalizeCustomConfig } from "./custom-config.ts";
import { createLoggerAdapter } from "./logger-adapter.ts";
import type { Options } from "./options.ts";
import { createMethodsValidator, OBJECT_VALIDATOR, type OptionValidator } from "./validate-options.ts";

export const OPTION_VALIDATORS: Readonly<Record<keyof Options, OptionValidator>> = {
  log: createMethodsValidator("an object with debug, info, warn and error, such as console", ...LOG_LEVELS),
  dispatcher: createMethodsValidator("a dispatcher of undici", "dispatch"),
  functions: OBJECT_VALIDATOR,
  env: OBJECT_VALIDATOR,
};

/** Converts a program's configuration and options to their internal forms. Opens nothing. Throws a `ConfigError`. */
export function resolveOptions(document: BridgeConfig, { log, dispatcher, functions, env }: Options) {
  if (!isTable(document)) {
    const problem = `expected a configuration such as { routes: { … } }, found ${formatValue(document)}`;
    throw new ConfigError([problem]);
  }
  const built = buildConfig(normalizeCustomConfig(document), {
    env,
    functions: { ...functions },
    isEnvOnlyByName: env === undefined,
  });
  // The program may change its working directory before the store opens.
  const application = { ...built.application, dataDir: resolve(built.application.dataDir) };
  return {
    config: { ...built, application },
    log: createLoggerAdapter(log, application.logLevel, built.redact),
    /** The caller must destroy it. That aborts only alertyG's requests, and leaves the program's dispatcher open. */
    dispatcher: dispatcher && new ScopedDispatcher(dispatcher as Dispatcher),
  };
}
