import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../../common/logger.ts";
import { StartupError } from "../../common/startup-error.ts";

const INITIAL_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 16_000;

/** Calls `connect` immediately, retries with exponential backoff, and makes the last attempt at `timeoutMs`. */
export async function waitForRedis(
  connect: () => Promise<void>,
  timeoutMs: number,
  log: Logger,
  signal: AbortSignal = new AbortController().signal,
): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  const aborted = once(signal, "abort");
  for (let attemptCount = 1; ; attemptCount++) {
    signal.throwIfAborted();
    const failure = await Promise.race([connect().catch((error: Error) => error), aborted]);
    signal.throwIfAborted();
    if (!(failure instanceof Error)) {
      if (attemptCount > 1) log.info({ attempts: attemptCount }, "Redis is ready");
      return;
    }
    if (failure instanceof StartupError) throw failure;
    const remainingMs = Math.ceil(deadline - performance.now());
    if (remainingMs <= 1) {
      throw new StartupError(
        `Redis was not ready within redis_startup_timeout (${timeoutMs / 1000}s), after ${attemptCount} ` +
          `attempts: ${failure.message}. Check redis_url and the server`,
      );
    }
    const waitMs = Math.min(INITIAL_BACKOFF_MS * 2 ** (attemptCount - 1), MAX_BACKOFF_MS, remainingMs);
    log.warn({ attempts: attemptCount, waitMs, reason: failure.message }, "waiting for Redis");
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
}
