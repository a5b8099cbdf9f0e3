import type { Config } from "../config/config.ts";
import type { ConfigFlags } from "../config/flags.ts";
import { setErrorRedactor } from "./errors.ts";
import type { Arguments, Flags } from "./flags.ts";

export interface Command<F extends Flags = Flags> {
  /** The usage lines, without the program name. */
  readonly usage: readonly string[];
  readonly flags: F;
  readonly acceptsOperands?: true;
  /** Throws a `CommandError` for an error that the user can fix. */
  run(args: Arguments<F>): Promise<void>;
}

/** Loads the configuration, and redacts its secrets from every error that is reported later. */
export async function loadCliConfig(flags: ConfigFlags): Promise<Config> {
  const { loadConfig } = await import("../config/load.ts");
  const config = loadConfig(flags);
  setErrorRedactor(config.redact);
  return config;
}
