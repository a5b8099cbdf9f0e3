import { formatFileError, formatPath, type KeyPath, looksLikeSecret } from "../common/diagnostics.ts";
import type { ParseContext } from "./parse-context.ts";

/** Stricter than shell syntax, so that a token given instead of a variable name is not printed. */
const VARIABLE_NAME = /^(?:[A-Z_][A-Z\d_]*|[a-z]+(?:_[a-z]+\d?)+)$/;

const SHELL_VARIABLE = /^\$(?:\{\w+(?::?[-?].*)?\}|[A-Z_][A-Z\d_]*)$/;

export interface ResolvedSecret {
  /** The key variant that is set. */
  readonly key: string;
  /** Undefined if the secret could not be read. The error has then been added to the context. */
  readonly value: string | undefined;
  /** The suffix for an error message, such as ` (from the variable HOOK)`. */
  readonly originSuffix: string;
}

export function getSecretKeyVariants(name: string): string[] {
  return [name, `${name}_env`, `${name}_file`];
}

/** Reads the secret `name` of a table from the key `name`, `name_env` or `name_file`. */
export function resolveSecret(
  context: ParseContext,
  path: KeyPath,
  table: Readonly<Record<string, unknown>>,
  name: string,
): ResolvedSecret | undefined {
  const keys = getSecretKeyVariants(name).filter((key) => table[key] !== undefined);
  const [key] = keys;
  if (key === undefined) return undefined;

  const fail = (message: string): ResolvedSecret => {
    context.addError([...path, key], message);
    return { key, value: undefined, originSuffix: "" };
  };
  const succeed = (text: string, source: string): ResolvedSecret =>
    text.trim() === ""
      ? fail(`${source} is empty`)
      : { key, value: text.trimEnd(), originSuffix: ` (from ${source})` };

  const setting = table[key];
  if (keys.length > 1) return fail(`${keys.join(" and ")} are set together; keep one`);
  if (typeof setting !== "string") return fail("expected a string, in quotes");
  if (setting.trim() === "") return fail("is empty");
  // A literal "${NAME}" would be a secret that anyone can guess.
  if (SHELL_VARIABLE.test(setting))
    return fail(`variables are not expanded; give the bare name as ${name}_env`);
  if (key === name) return { key, value: setting, originSuffix: "" };

  if (key === `${name}_env`) {
    const isName = VARIABLE_NAME.test(setting) && !looksLikeSecret(setting);
    const value = Object.hasOwn(context.namedEnv, setting) ? context.namedEnv[setting] : undefined;
    if (value !== undefined) return succeed(value, `the variable ${setting}`);
    return fail(
      isName
        ? `the variable ${setting} is not set`
        : `names no variable that is set; give the bare name here, or the secret itself as ${name}`,
    );
  }

  try {
    return succeed(context.readFile(setting), `the file ${setting}`);
  } catch (error) {
    return fail(`cannot read ${formatPath(setting, context.baseDir)}: ${formatFileError(error)}`);
  }
}
