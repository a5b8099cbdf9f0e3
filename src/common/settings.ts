// How a destination type or a source type declares its config keys.

import type { Secret } from "./secret.ts";

/** A setting that can also be given as `x_env` or `x_file`. `create` receives it as a `Secret`. */
export interface SecretSetting {
  readonly isRequired: boolean;
  /** Returns an error message if the value is invalid. The message must not contain the value. */
  readonly validate?: (value: string) => string | undefined;
}

/** A table of strings with user-defined names. Each can also be given as `x_env` or `x_file`. */
export interface SecretTable {
  readonly validateName: (name: string) => string | undefined;
  readonly validate: SecretSetting["validate"];
  /** Matches the names whose values are secrets even when they are written inline. */
  readonly secretNames: RegExp;
}

export type SettingProblem = readonly [key: string, message: string];

/** The parsed values of `shape`, and a `Secret` for each secret that is set, by config key. */
export type TypeSettings = Readonly<Record<string, unknown>>;

export type InferSecrets<Secrets extends Record<string, SecretSetting>> = {
  readonly [Key in keyof Secrets]: Secrets[Key]["isRequired"] extends true ? Secret : Secret | undefined;
};

/** Preserves the exact types of a definition, from which the library derives its config types. */
export interface DeclaredSettings<Name, Shape, Secrets, Table = never> {
  /** Exists only in the type system. */
  readonly declared?: { name: Name; shape: Shape; secrets: Secrets; tables: Table };
}
