import { findBudgetError } from "./templates/circuit-breaker.ts";

// An estimate targets slightly less than the limit, so that it usually fits.
const TARGET_RATIO = 0.99;
// The search can stop at a message that is at least this full.
const MIN_ACCEPTED_RATIO = 0.97;
// After this many steps, the search changes from interpolation to doubling and bisection.
const INTERPOLATION_STEPS = 4;
const MAX_GROWTH_FACTOR = 16;

/**
 * Finds how many of `maxCount` items fit in one message, by rendering and measuring messages. The count grows
 * from `initialCount` by a bounded factor, so the cost depends on the message's size and not on `maxCount`.
 * Returns undefined if not even one item fits.
 */
export function findLargestFittingCount<Result extends { readonly sizeRatio: number }>(
  maxCount: number,
  initialCount: number,
  render: (count: number) => Result,
) {
  let best: { readonly count: number; readonly result: Result } | undefined;
  // `low` items are known to fit, and `high` items are known not to fit.
  let low = 0;
  let high = maxCount + 1;
  let estimate = initialCount;
  for (let step = 1; high - low > 1; step++) {
    const count = Math.max(low + 1, Math.min(estimate, high - 1));
    let result: Result;
    try {
      result = render(count);
    } catch (error) {
      // A template whose cost grows faster than its output keeps the largest count that was within its budget.
      if (best && findBudgetError(error)) break;
      throw error;
    }
    const { sizeRatio } = result;
    if (sizeRatio <= 1) {
      best = { count, result };
      low = count;
      // A small remainder would need another message, so the search continues if all the items may fit.
      const mayFitAll = high > maxCount && maxCount * sizeRatio <= count * (2 - TARGET_RATIO);
      if (sizeRatio >= MIN_ACCEPTED_RATIO && !mayFitAll) break;
    } else {
      high = count;
    }
    const growthFactor = Math.min(TARGET_RATIO / sizeRatio, MAX_GROWTH_FACTOR);
    if (step < INTERPOLATION_STEPS) estimate = Math.floor(count * growthFactor);
    else estimate = high > maxCount ? count * 2 : (low + high) >>> 1;
  }
  return best;
}
