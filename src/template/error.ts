import { BudgetExceededError } from "./limits.ts";

export interface TemplateSource {
  /** The name of the template that the top-level text defines. */
  readonly name: string;
  readonly text: string;
  /** The file path or configuration key that error messages cite. The default is `name`. */
  readonly origin?: string;
}

/** `budget_exceeded` covers the limits of steps, CPU time and text length. */
type ErrorCode =
  "parse_failed" | "evaluation_failed" | "undefined_variable" | "budget_exceeded" | "call_depth_exceeded";

// A reason is logged, and can quote an annotation of any length.
const MAX_REASON_LENGTH = 600;

function elideMiddle(reason: string): string {
  if (reason.length <= MAX_REASON_LENGTH) return reason;
  return `${reason.slice(0, MAX_REASON_LENGTH / 2)}…${reason.slice(-MAX_REASON_LENGTH / 2)}`.toWellFormed();
}

/** `message` has the form `origin, line 3, column 7: reason`. Lines and columns start at 1. */
export class TemplateError extends Error {
  override readonly name = "TemplateError";
  readonly code: ErrorCode;
  readonly origin: string;
  readonly line: number;
  readonly column: number;
  readonly reason: string;
  /** For the code `undefined_variable`, the name including its `$`. */
  variableName: string | undefined;

  constructor(source: TemplateSource, offset: number, code: ErrorCode, text: string, cause?: unknown) {
    const reason = elideMiddle(text);
    const lines = source.text.slice(0, offset).split("\n");
    const origin = source.origin ?? source.name;
    const column = [...(lines.at(-1) ?? "")].length + 1;
    super(`${origin}, line ${lines.length}, column ${column}: ${reason}`, { cause });
    this.code = code;
    this.origin = origin;
    this.line = lines.length;
    this.column = column;
    this.reason = reason;
  }
}

/** Wraps `cause` with a position. A `TemplateError` is returned unchanged, so it keeps the innermost one. */
export function createLocatedError(source: TemplateSource, offset: number, cause: unknown, prefix = "") {
  if (cause instanceof TemplateError) return cause;
  const code = cause instanceof BudgetExceededError ? "budget_exceeded" : "evaluation_failed";
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new TemplateError(source, offset, code, prefix + reason, cause);
}

export function createUndefinedVariableError(
  source: TemplateSource,
  offset: number,
  name: string,
  hint = "",
) {
  const reason = `undefined variable "${name}"${hint}`;
  const error = new TemplateError(source, offset, "undefined_variable", reason);
  return Object.assign(error, { variableName: name });
}
