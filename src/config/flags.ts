import type { APPLICATION_FIELDS } from "./sections/application.ts";

type ApplicationKey = (typeof APPLICATION_FIELDS)[keyof typeof APPLICATION_FIELDS]["key"];

// The keys are checked by type only: importing the schemas would delay the installation of the signal handlers.
/** Each flag has an environment variable. Each except `config` overrides a key of `[application]`. */
export const CONFIG_FLAGS = {
  config: { value: "FILE", help: "the configuration (default: config.toml)" },
  addr: { value: "HOST:PORT", help: "the listen address" },
  proxy_url: { value: "URL", help: "the proxy for outgoing requests" },
  log_level: { value: "LEVEL", help: "debug, info, warn or error" },
  logger: { value: "FORMAT", help: "text or json" },
  data_dir: { value: "DIR", help: "the directory of the store" },
} as const satisfies Partial<Record<"config" | ApplicationKey, object>>;

export type ConfigFlags = { readonly [Name in keyof typeof CONFIG_FLAGS]?: string };

export function getEnvName(flag: keyof ConfigFlags): string {
  return `ALERTYG_${flag.toUpperCase()}`;
}
