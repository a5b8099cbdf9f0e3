// Each limit is far above the requirements of a group of 10,000 alerts.

/** Maximum length of the output and of any one string, in UTF-16 code units. */
export const MAX_LENGTH = 64 * 1024 * 1024;
/** Maximum depth of template calls and of nested values. */
export const MAX_DEPTH = 1000;
/** Maximum nesting of actions, parentheses and field chains in the source text. */
export const MAX_NESTING = 500;

/** Maximum number of errors reported for one template. */
export const MAX_ERRORS = 100;

export interface Budget {
  /** Each operand and loop iteration is one step. An operation on a large value counts as many steps. */
  readonly maxSteps: number;
  /** Bounds work that steps underestimate. It is CPU time, so other processes do not consume it. */
  readonly maxCpuMs: number;
}

/** The budget of a rendering that has no explicit one, and the upper bound for `extendBudget`. */
export const DEFAULT_BUDGET: Budget = { maxSteps: 20_000_000, maxCpuMs: 5000 };
const STEPS_BETWEEN_CHECKS = 4096;
// Reading the CPU time is a system call, so timing starts only after a rendering has run this long.
const CPU_TIMING_DELAY_MS = 20;
// Escaping a shorter text takes at most a few milliseconds.
const MIN_METERED_ESCAPE_LENGTH = 2048;
const STEPS_PER_ESCAPE = 4;
const IS_SPECIAL_CHARACTER = Uint8Array.from({ length: 0x81 }, (_, code) =>
  Number(/[^a-z\d \x80]/i.test(String.fromCharCode(code))),
);

/** A rendering exceeded its steps, its CPU time or `MAX_LENGTH`. */
export class BudgetExceededError extends Error {}

interface BudgetFrame {
  maxSteps: number;
  maxCpuMs: number;
  readonly stepsAtStart: number;
  /** Set by the first check. Most renderings end before that, and never read the clock. */
  startedAtMs?: number;
  cpuAtStartMs?: number;
}

// Rendering is synchronous, so one meter serves all active budgets. The outermost budget is first.
const budgetStack: BudgetFrame[] = [];
const meter = { stepCount: 0, nextCheckStep: 0 };

/** Runs `operation(input)` within `budget` and all enclosing budgets, or throws a `BudgetExceededError`. */
export function runWithBudget<Input, Result>(
  operation: (input: Input) => Result,
  input: Input,
  budget?: Budget,
): Result {
  if (budgetStack.length === 0) {
    meter.stepCount = 0;
    meter.nextCheckStep = STEPS_BETWEEN_CHECKS;
  } else if (budget === undefined) return operation(input);
  const { maxSteps, maxCpuMs } = budget ?? DEFAULT_BUDGET;
  budgetStack.push({ maxSteps, maxCpuMs, stepsAtStart: meter.stepCount });
  try {
    return operation(input);
  } finally {
    budgetStack.pop();
  }
}

/** Extends the innermost budget, for work whose size becomes known during the rendering. */
export function extendBudget({ maxSteps, maxCpuMs }: Budget, multiplier: number): void {
  const frame = budgetStack.at(-1);
  if (frame === undefined) return;
  frame.maxSteps = Math.min(frame.maxSteps + maxSteps * multiplier, DEFAULT_BUDGET.maxSteps);
  frame.maxCpuMs = Math.min(frame.maxCpuMs + maxCpuMs * multiplier, DEFAULT_BUDGET.maxCpuMs);
}

export function consumeSteps(stepCount: number): void {
  meter.stepCount += stepCount;
  if (meter.stepCount > meter.nextCheckStep && budgetStack.length > 0) checkBudgets();
}

function checkBudgets(): void {
  const nowMs = performance.now();
  for (const frame of budgetStack) {
    const { maxSteps, maxCpuMs, stepsAtStart } = frame;
    if (meter.stepCount - stepsAtStart > maxSteps)
      throw new BudgetExceededError(`rendering takes more than ${maxSteps} steps`);
    frame.startedAtMs ??= nowMs;
    if (nowMs - frame.startedAtMs < CPU_TIMING_DELAY_MS) continue;
    const { user, system } = process.cpuUsage();
    const cpuMs = (user + system) / 1000;
    frame.cpuAtStartMs ??= cpuMs;
    if (cpuMs - frame.cpuAtStartMs > maxCpuMs)
      throw new BudgetExceededError(`rendering takes more than ${Math.round(maxCpuMs)} milliseconds`);
  }
  meter.nextCheckStep = meter.stepCount + STEPS_BETWEEN_CHECKS;
}

/** Escaping cannot be interrupted, so each special character of a long `text` is charged in advance. */
export function consumeEscapeSteps(text: string): void {
  if (text.length < MIN_METERED_ESCAPE_LENGTH) return;
  let specialCount = 0;
  for (let index = 0; index < text.length; index++)
    specialCount += IS_SPECIAL_CHARACTER[Math.min(text.charCodeAt(index), 0x80)] as number;
  consumeSteps((text.length >> 6) + specialCount * STEPS_PER_ESCAPE);
}

/** Charges for one pass over a string. */
export function consumeTextSteps(length: number): void {
  if (length > 16) consumeSteps(length >> 4);
}

export function checkLength(length: number): void {
  if (length > MAX_LENGTH) throw new BudgetExceededError(`text length exceeds ${MAX_LENGTH} characters`);
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new Error(`a value is nested more than ${MAX_DEPTH} deep`);
}
