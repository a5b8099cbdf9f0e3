import { type Budget, BudgetExceededError, runWithBudget, TemplateError } from "../../template/engine.ts";

/** The budget for rendering one message, during which the event loop is blocked. */
export const MESSAGE_BUDGET: Budget = { maxSteps: 1_000_000, maxCpuMs: 500 };
/** Added to the budget each time that an alert is passed to a template. */
export const ALERT_BUDGET: Budget = { maxSteps: 2000, maxCpuMs: 0.2 };
// One budget error can be caused by one alert. Consecutive errors indicate a slow template.
const FAILURE_THRESHOLD = 3;
const COOLDOWN_FACTOR = 50;

/** Returns the budget error that `error` is or wraps. */
export function findBudgetError(error: unknown): Error | undefined {
  const cause = error instanceof TemplateError ? error.cause : error;
  return cause instanceof BudgetExceededError ? cause : undefined;
}

/** Throws if `render` exceeds the budget for one message. */
export function runWithMessageBudget<Result>(render: () => Result): Result {
  return runWithBudget(render, undefined, MESSAGE_BUDGET);
}

/** Limits a template that repeatedly exceeds its budget to 1 / `COOLDOWN_FACTOR` of the process's time. */
export class TemplateCircuitBreaker {
  #failureCount = 0;
  #cooldown: { readonly untilMs: number; readonly error: unknown } | undefined;

  /** Like `runWithMessageBudget`, but during a cooldown it immediately throws the last budget error. */
  run<Result>(render: () => Result): Result {
    const startedAtMs = performance.now();
    if (this.#cooldown && startedAtMs < this.#cooldown.untilMs) throw this.#cooldown.error;
    try {
      const result = runWithMessageBudget(render);
      this.#failureCount = 0;
      return result;
    } catch (error) {
      if (findBudgetError(error) && ++this.#failureCount >= FAILURE_THRESHOLD) {
        const nowMs = performance.now();
        this.#cooldown = { untilMs: nowMs + (nowMs - startedAtMs) * COOLDOWN_FACTOR, error };
      }
      throw error;
    }
  }
}
