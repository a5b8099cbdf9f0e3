import { ConfigError } from "../common/diagnostics.ts";
import type { Redact } from "../common/secret.ts";
import { StartupError } from "../common/startup-error.ts";

/** An expected failure. Its message is printed without a stack trace, and the exit code is 1. */
export class CommandError extends Error {}

/** An invalid command line. The exit code is 2. */
export class UsageError extends CommandError {}

let redact: Redact = (text) => text;

/** Must be called as soon as the secrets are loaded. */
export function setErrorRedactor(redactor: Redact): void {
  redact = redactor;
}

/** Prints `error` on standard error, and returns the exit code. */
export function reportError(error: unknown): number {
  process.stderr.write(`${error instanceof ConfigError ? error.message : redact(formatError(error))}\n`);
  return error instanceof UsageError ? 2 : 1;
}

function formatError(error: unknown): string {
  if (error instanceof CommandError || error instanceof StartupError) return `alertyg: ${error.message}`;
  // Node.js would also print the error's properties, which can contain secret URLs and headers.
  const getStack = (item: unknown) => (item instanceof Error ? (item.stack ?? item.message) : String(item));
  const cause = error instanceof Error && error.cause ? `\ncaused by ${getStack(error.cause)}` : "";
  return `alertyg: unexpected error: ${getStack(error)}${cause}`;
}
