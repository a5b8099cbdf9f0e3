/** Ignores later signals: `npm start` delivers Ctrl-C twice, and `shutdown_timeout` bounds the shutdown. */
export function createShutdownSignal(
  signalNames: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM"],
): AbortSignal {
  const controller = new AbortController();
  for (const name of signalNames) process.on(name, () => controller.abort(name));
  return controller.signal;
}
