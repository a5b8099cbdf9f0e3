import { resolve } from "node:path";
import { distance } from "fastest-levenshtein";
import { isObject } from "./json.ts";

/** The location of a value in the configuration, such as `["routes", "devops", "to", 0]`. */
export type KeyPath = readonly PropertyKey[];

/** Lists every error in a configuration. No entry of `problems` contains a secret. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly problems: readonly string[];

  constructor(problems: readonly string[]) {
    super(problems.join("\n"));
    this.problems = problems;
  }
}

/** Formats `path` in TOML syntax. A name that contains a URL is omitted, since it may be a secret. */
export function formatKey(path: KeyPath): string {
  return path
    .map((part, index) => {
      if (typeof part === "number") return `[${part}]`;
      const name = String(part);
      const text = /^[\w-]+$/.test(name) ? name : name.includes("://") ? '"…"' : JSON.stringify(name);
      return index === 0 ? text : `.${text}`;
    })
    .join("");
}

/** Detects a URL or a token, which is still a secret if it was given under the wrong key. */
export function looksLikeSecret(text: string): boolean {
  const isToken = (word: string) => (word.match(/\d|[a-z][A-Z]/g) ?? []).length >= 4;
  return /\/\/|[?=]|:.*@/.test(text) || (text.match(/[\w-]{16,}/g) ?? []).some(isToken);
}

/** Formats a value for an error message. A value that is long or may be a secret is replaced with its type. */
export function formatValue(value: unknown): string {
  if (typeof value === "string") {
    if (value.includes("://")) return "a URL";
    return value.length > 60 || looksLikeSecret(value) ? "a string" : JSON.stringify(value);
  }
  if (Array.isArray(value)) return "a list";
  if (value instanceof Date) return "a date";
  // The source code of a function may contain a secret.
  if (typeof value === "function") return "a function";
  return isTable(value) ? "a table" : String(value);
}

export function isTable(value: unknown): value is Readonly<Record<string, unknown>> {
  return isObject(value) && !(value instanceof Date);
}

/** Returns the absolute path, unless `path` looks like a secret that was given instead of a path. */
export function formatPath(path: string, baseDir: string): string {
  const isPath = !path.includes("://") && (/^[./]|\*/.test(path) || !looksLikeSecret(path));
  return isPath ? resolve(baseDir, path) : "this value, which looks more like a secret than a path";
}

/** Returns `; did you mean "x"?` with the most similar candidate, or an empty string if none is similar. */
export function formatSuggestion(name: string, candidates: Iterable<string>): string {
  const input = name.toLowerCase();
  const maxDistance = Math.min(Math.max(2, input.length / 3), input.length - 1);
  let nearest: string | undefined;
  let minDistance = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const target = candidate.toLowerCase();
    const editDistance = distance(input, target);
    const isSubstring =
      Math.min(input.length, target.length) >= 3 && (target.includes(input) || input.includes(target));
    if (editDistance < minDistance && (isSubstring || editDistance <= maxDistance))
      [nearest, minDistance] = [candidate, editDistance];
  }
  return nearest === undefined ? "" : `; did you mean ${JSON.stringify(nearest)}?`;
}

export function formatUnknownName(noun: string, name: string, knownNames: Iterable<string>): string {
  return `unknown ${noun} ${formatValue(name)}${formatSuggestion(name, knownNames)}`;
}

/** Returns the cause of a file read error, without the path that Node.js appends. */
export function formatFileError(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "EISDIR") return "it is a directory";
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return "it is not UTF-8 text; save it as UTF-8";
  return /^\w+: ([^,]+),/.exec(message)?.[1] ?? code ?? "unknown cause";
}
