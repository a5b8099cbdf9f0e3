import { setTimeout as sleep } from "node:timers/promises";

const MIN_POLL_INTERVAL_MS = 5;
const MAX_POLL_INTERVAL_MS = 100;

/**
 * Polls `readValue` and returns its first truthy result. `timeoutMs` only ends a test that would
 * otherwise hang, so it is long. `description` names the condition in the timeout error.
 */
export async function waitUntil<T>(
  description: string | (() => string),
  readValue: () => T | Promise<T>,
  timeoutMs = 30_000,
): Promise<NonNullable<T>> {
  const startedAt = performance.now();
  for (;;) {
    const value = await readValue();
    if (value) return value;
    const elapsedMs = performance.now() - startedAt;
    if (elapsedMs > timeoutMs) {
      throw new Error(
        `Timed out waiting for ${typeof description === "string" ? description : description()}`,
      );
    }
    // Polling competes for the CPU with the process under test, so the interval grows.
    await sleep(Math.min(MIN_POLL_INTERVAL_MS + elapsedMs / 10, MAX_POLL_INTERVAL_MS));
  }
}
