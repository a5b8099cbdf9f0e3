import { expect, onTestFinished, test, vi } from "vitest";
import { RateLimiter } from "../../../src/delivery/sending/rate-limiter.ts";

test.each([-3_600_000, 0, 3000])(
  "the next lease holder waits one interval if its clock is offset by %i ms",
  (offsetMs) => {
    vi.useFakeTimers({ toFake: ["Date", "performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const [first, second] = [0, 1].map(() => new RateLimiter("space", { minIntervalMs: 1000, burst: 1 }));
    first.recordResponse(first.recordRequestSent());
    const { value } = first.saveState();

    vi.setSystemTime(Date.now() + offsetMs);
    second.restoreState(value, true);

    expect(second.nextAllowedAt - performance.now()).toBe(1000);
  },
);
