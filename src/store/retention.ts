const DAY_MS = 24 * 60 * 60 * 1000;
const MEBIBYTE = 1024 * 1024;

export interface RetentionLimit {
  readonly maxAgeMs: number;
  readonly maxCount: number;
  readonly maxBytes: number;
}

/** Limits on the deliveries that are no longer `waiting`. The oldest are deleted first. */
export interface RetentionPolicy {
  readonly history: RetentionLimit;
  readonly deadLetters: RetentionLimit;
}

/** These names are also Redis keys. */
export const RETENTION_CATEGORIES = ["history", "deadLetters"] as const;

export function createRetentionPolicy(historyMs: number): RetentionPolicy {
  return {
    history: { maxAgeMs: historyMs, maxCount: 200_000, maxBytes: 256 * MEBIBYTE },
    deadLetters: {
      maxAgeMs: Math.max(14 * DAY_MS, 2 * historyMs),
      maxCount: 500_000,
      maxBytes: 1024 * MEBIBYTE,
    },
  };
}
