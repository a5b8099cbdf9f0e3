import type { DeliveryContext } from "../delivery/context.ts";
import type { AttemptRecord } from "../delivery/delivery.ts";
import type { DestinationSettings } from "../delivery/settings.ts";

export interface DestinationStatus {
  readonly name: string;
  /** Absent for a destination that is no longer configured but has dead letters. */
  readonly type?: string;
  /** From the last attempt of any replica. `unknown` if there was no recent attempt. */
  readonly health: "ok" | "failing" | "unknown" | "removed";
  readonly lastAttempt?: AttemptRecord;
  /** The number of waiting groups. */
  readonly waiting: number;
  readonly queueSize?: number;
  readonly oldestAgeMs?: number;
  readonly deadLetters: number;
}

type StatusContext = Pick<DeliveryContext, "store" | "lastAttempts">;

const SYNC_INTERVAL_MS = 1000;
const LAST_ATTEMPT_TTL_MS = 14 * 24 * 60 * 60 * 1000;

function getLastAttemptKey(destination: string): string {
  return `last-attempt:${destination}`;
}

/**
 * Copies each destination's last attempt into the store, for other replicas and the next start.
 * Returns a function that stops the timer and copies them once more.
 */
export function startLastAttemptSync({ store, lastAttempts }: StatusContext): () => void {
  const synced = new WeakSet<AttemptRecord>();
  const syncAttempts = async (): Promise<void> => {
    const unsynced = [...lastAttempts].filter(([, attempt]) => !synced.has(attempt));
    if (unsynced.length === 0 || !store.isAvailable) return;
    await store.commit({
      ttlEntries: unsynced.map(([name, attempt]) => ({
        key: getLastAttemptKey(name),
        value: JSON.stringify(attempt),
        expiresAt: attempt.at + LAST_ATTEMPT_TTL_MS,
      })),
    });
    for (const [, attempt] of unsynced) synced.add(attempt);
  };
  // The store logs its own errors, and the next interval retries.
  const trySync = (): void => void syncAttempts().catch(() => {});
  const timer = setInterval(trySync, SYNC_INTERVAL_MS).unref();
  return () => {
    clearInterval(timer);
    trySync();
  };
}

export async function getDestinationStatuses(
  destinations: ReadonlyMap<string, DestinationSettings>,
  { store, lastAttempts }: StatusContext,
): Promise<DestinationStatus[]> {
  const stats = await store.getQueueStats();
  const names = [...new Set([...destinations.keys(), ...stats.keys()])];
  const storedValues = await store.getTtlValues(names.map(getLastAttemptKey));
  return names.map((name, index) => {
    const { groupCount = 0, deadLetterCount = 0, oldestAcceptedAt } = stats.get(name) ?? {};
    const settings = destinations.get(name);
    const local = lastAttempts.get(name);
    const stored = JSON.parse(storedValues[index] ?? "null") as AttemptRecord | null;
    const lastAttempt = stored && stored.at > (local?.at ?? 0) ? stored : local;
    const health = lastAttempt ? (lastAttempt.outcome === "sent" ? "ok" : "failing") : "unknown";
    return {
      name,
      type: settings?.type,
      health: settings ? health : "removed",
      lastAttempt,
      waiting: groupCount,
      queueSize: settings?.queueSize,
      oldestAgeMs: oldestAcceptedAt === undefined ? undefined : Math.max(0, Date.now() - oldestAcceptedAt),
      deadLetters: deadLetterCount,
    };
  });
}
