import type { TemplateFunctions } from "../render/templates/template-settings.ts";

/** A pino logger and `console` both implement this type. */
export type Logger = Readonly<
  Record<"debug" | "info" | "warn" | "error", (fields: Record<string, unknown>, message: string) => void>
>;

/** A dispatcher of undici 7 or later. It is typed structurally, since undici's types need @types/node. */
export interface Dispatcher {
  dispatch(options: never, handler: never): boolean;
}

export interface Options {
  /** Receives redacted records. By default, nothing is logged. */
  readonly log?: Logger | undefined;
  /** Used for every webhook instead of the proxy and TLS settings. The library does not close it. */
  readonly dispatcher?: Dispatcher | undefined;
  /** Custom template functions, by name. */
  readonly functions?: TemplateFunctions | undefined;
  /**
   * The environment for `_env` keys and for variables such as `HTTPS_PROXY`.
   * By default, only the variables that an `_env` key names are read, from `process.env`.
   */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
}
