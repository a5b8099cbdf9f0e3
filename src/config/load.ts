import { dirname, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import { ConfigError, formatFileError } from "../common/diagnostics.ts";
import { buildConfig } from "./build.ts";
import type { Config } from "./config.ts";
import { CONFIG_FLAGS, type ConfigFlags, getEnvName } from "./flags.ts";
import type { Environment, LoadOptions, Override } from "./parse-context.ts";
import { formatSyntaxError } from "./syntax-error.ts";
import { readTextFile } from "./text-file.ts";

const DEFAULT_FILE = "config.toml";

/** Flags override environment variables, which override the file. Caches nothing. Throws a `ConfigError`. */
export function loadConfig(flags: ConfigFlags, env: Environment = process.env): Config {
  const { document, options } = readConfigDocument(flags, env);
  return buildConfig(document, options);
}

/** Returns the parsed but unvalidated file, and the options for `buildConfig`. */
export function readConfigDocument(flags: ConfigFlags, env: Environment = process.env) {
  const values: Record<string, Override> = {};
  for (const name of Object.keys(CONFIG_FLAGS) as (keyof ConfigFlags)[]) {
    const [flag, variable] = [flags[name], env[getEnvName(name)]];
    if (flag !== undefined) values[name] = { origin: `-${name}`, value: flag };
    // Compose and Helm pass a variable that has no value as an empty string.
    else if (variable) values[name] = { origin: getEnvName(name), value: variable };
  }
  const { config, ...overrides } = values;
  const file = config?.value ?? DEFAULT_FILE;
  const options: LoadOptions = { file, baseDir: dirname(file), env, overrides };
  return { document: readToml(file, config?.origin), options };
}

function readToml(file: string, origin: string | undefined): unknown {
  let source = "";
  try {
    source = readTextFile(file);
    return parse(source);
  } catch (error) {
    if (error instanceof TomlError) throw new ConfigError([`${file}: ${formatSyntaxError(error, source)}`]);
    const problem = `cannot read ${resolve(file)}: ${formatFileError(error)}`;
    throw new ConfigError([
      origin ? `${origin}: ${problem}` : `${problem} (-config or ${getEnvName("config")} names another file)`,
    ]);
  }
}
