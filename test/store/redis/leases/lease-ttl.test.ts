import { expect, test } from "vitest";
import { AdaptiveLeaseTtl } from "../../../../src/store/redis/leases/lease-ttl.ts";
import { DEFAULT_TIMEOUTS } from "../../../../src/store/redis/settings.ts";

const createNormalGaps = (seconds: number): number[] => Array(2 * seconds).fill(500);

test.for([
  ["one stall", [500, 10_000, 500], 4000],
  ["stalls more than stallResetMs apart", [10_000, ...createNormalGaps(31), 10_000], 4000],
  ["repeated stalls", [5000, ...createNormalGaps(2), 5000, ...createNormalGaps(29)], 15_000],
  ["very long stalls", [100_000, 100_000], 60_000],
  ["stallResetMs without a stall", [5000, 5000, ...createNormalGaps(31)], 4000],
] as const)("the lease TTL after %s", ([, gapsMs, expectedMs]) => {
  const leaseTtl = new AdaptiveLeaseTtl(DEFAULT_TIMEOUTS);
  let now = 0;
  for (const gapMs of [0, ...gapsMs]) {
    now += gapMs;
    leaseTtl.recordRenewal(now);
  }
  expect(leaseTtl.ttlMs).toBe(expectedMs);
});
