import { TemplateError } from "../../template/engine.ts";
import { InvalidPayloadError } from "../format.ts";
import type { TemplateFailure } from "../renderer.ts";
import { findBudgetError } from "./circuit-breaker.ts";
import { toTemplateProblem } from "./parse-templates.ts";

export const OUTPUT_TOO_LARGE = createFailure(
  "output_too_large",
  "the template's output for one alert is too large for a message, and cannot be split",
);

function createFailure(code: TemplateFailure["code"], message: string): TemplateFailure {
  return { code, message, problem: { source: "templates", message } };
}

/** Classifies an error that was thrown while a template ran or while its output was serialized. */
export function toTemplateFailure(error: unknown): TemplateFailure {
  if (error instanceof SyntaxError) {
    // JSON.parse quotes its input, which can contain a secret from the destination's `data`.
    const [, cause = ""] = /^(.*?)(?:, (?:\.\.\.)?".*)?$/s.exec(error.message) ?? [];
    const detail = cause.includes('"') ? "" : `: ${cause}`;
    return createFailure("invalid_payload", `the template did not write valid JSON${detail}`);
  }
  if (error instanceof InvalidPayloadError) return createFailure("invalid_payload", error.message);
  const isLimit =
    findBudgetError(error) || (error instanceof TemplateError && error.code === "call_depth_exceeded");
  const code = isLimit ? "limit_exceeded" : "execution_failed";
  if (error instanceof TemplateError)
    return { code, message: error.message, problem: toTemplateProblem(error) };
  return createFailure(code, error instanceof Error ? error.message : String(error));
}
