#!/usr/bin/env node
import { runCommandLine } from "./cli/commands.ts";
import { reportError } from "./cli/errors.ts";

// EPIPE is not a failure: a program such as `head` closes the pipe before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = 1;
});
process.stderr.on("error", () => {});
// Also handles unhandled rejections. Accepted notifications are in the store, so exiting loses none.
process.on("uncaughtException", (error) => process.exit(reportError(error)));

try {
  await runCommandLine(process.argv.slice(2));
} catch (error) {
  process.exitCode = reportError(error);
}
