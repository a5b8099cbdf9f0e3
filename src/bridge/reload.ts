import { isDeepStrictEqual } from "node:util";
import { ConfigError } from "../common/diagnostics.ts";
import { Secret } from "../common/secret.ts";
import type { Config } from "../config/config.ts";
import { RESTART_ONLY_SETTINGS } from "../config/sections/application.ts";
import { validateTemplates } from "../render/templates/validate-templates.ts";
import type { Bridge } from "./bridge.ts";

export interface ReloadResult {
  readonly at: number;
  /** If false, the previous configuration is still running. */
  readonly isApplied: boolean;
  readonly problems: readonly string[];
  /** Errors from rendering the templates with sample alerts. They do not prevent a reload. */
  readonly warnings?: readonly string[];
  /** Keys that have changed, but keep their old values until a restart. */
  readonly needsRestart: readonly string[];
}

export interface ReloadOptions {
  /** Reads the configuration again. Throws a `ConfigError`. */
  readonly loadConfig: () => Config;
  readonly onApplied: (config: Config) => void;
}

/** A reload is synchronous, so two cannot overlap and no request sees a partly applied configuration. */
export class Reloader {
  lastResult: ReloadResult | undefined;
  readonly #bridge: Bridge;
  readonly #options: ReloadOptions;

  constructor(bridge: Bridge, options: ReloadOptions) {
    this.#bridge = bridge;
    this.#options = options;
  }

  reload(): ReloadResult {
    const { log, metrics } = this.#bridge;
    const result = this.#tryReload();
    const { isApplied, problems, warnings = [], needsRestart } = result;
    metrics.recordReload(isApplied);
    for (const problem of problems)
      log.error(`reload failed; keeping the previous configuration: ${problem}`);
    for (const warning of warnings) log.warn(warning);
    if (needsRestart.length > 0) log.warn(`a restart is needed to change ${needsRestart.join(", ")}`);
    if (isApplied) log.info({ destinations: this.#bridge.config.destinations.size }, "reloaded");
    this.lastResult = result;
    return result;
  }

  #tryReload(): ReloadResult {
    const at = Date.now();
    const { application: running, redactor } = this.#bridge.config;
    let loaded: Config;
    try {
      loaded = this.#options.loadConfig();
    } catch (error) {
      const problems = error instanceof ConfigError ? error.problems : [String(error)];
      return { at, isApplied: false, problems: problems.map(redactor.redact), needsRestart: [] };
    }
    // The logger uses the first redactor. Old secrets stay in it, since a request in flight may still use one.
    redactor.mergeSecrets(loaded.redactor);
    const changed = RESTART_ONLY_SETTINGS.filter(
      ({ name }) => !isDeepStrictEqual(revealSecrets(running[name]), revealSecrets(loaded.application[name])),
    );
    const runningValues = Object.fromEntries(changed.map(({ name }) => [name, running[name]]));
    const application = { ...loaded.application, ...runningValues };
    const config = { ...loaded, application, redactor, redact: redactor.redact };
    this.#bridge.applyConfig(config);
    this.#options.onApplied(config);
    const warnings = validateTemplates(config.destinations.values()).map(redactor.redact);
    return { at, isApplied: true, problems: [], warnings, needsRestart: changed.map(({ key }) => key) };
  }
}

/** `isDeepStrictEqual` cannot compare the private value of a `Secret`. */
function revealSecrets(value: unknown): unknown {
  if (value instanceof Secret) return value.reveal();
  return typeof value === "object" && value !== null ? Object.values(value).map(revealSecrets) : value;
}
