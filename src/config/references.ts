import { formatSuggestion, formatValue, type KeyPath } from "../common/diagnostics.ts";
import { stringListSchema } from "../common/schemas.ts";
import type { ParseContext } from "./parse-context.ts";

/** The `to` of a route or a rule. */
export const destinationListSchema = stringListSchema.refine(
  (names) => names.length > 0,
  "expected at least one destination",
);

export type ReferenceValidator = (path: KeyPath, references: string | readonly string[]) => void;

/**
 * Returns a function that adds an error for each reference that is not in `names`. Include the names of
 * invalid definitions, so that one error is not repeated for every reference to it.
 */
export function createReferenceValidator(
  context: ParseContext,
  kind: "destination" | "route" | "source",
  names: ReadonlySet<string>,
): ReferenceValidator {
  return (path, references) => {
    for (const [index, name] of [references].flat().entries()) {
      if (names.has(name)) continue;
      const message = `expected the name of a ${kind}, found ${formatValue(name)}${formatSuggestion(name, names)}`;
      context.addError(typeof references === "string" ? path : [...path, index], message);
    }
  };
}
