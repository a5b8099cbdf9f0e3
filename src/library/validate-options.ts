import { formatSuggestion, formatValue, isTable } from "../common/diagnostics.ts";

export type OptionValidator = readonly [description: string, isValid: (value: unknown) => boolean];

export const OBJECT_VALIDATOR: OptionValidator = ["an object", isTable];

export function createMethodsValidator(description: string, ...methods: readonly string[]): OptionValidator {
  return [description, (value) => methods.every((name) => typeof Object(value)[name] === "function")];
}

/** In JavaScript, an option with a misspelled name or the wrong type would otherwise be silently ignored. */
export function validateOptions(options: unknown, validators: Record<string, OptionValidator>): void {
  const names = Object.keys(validators);
  if (!isTable(options)) {
    throw new TypeError(`expected options such as { ${names.join(", ")} }, found ${formatValue(options)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    const [description, isValid] = (names.includes(name) && validators[name]) || [];
    if (!isValid) {
      const hint = formatSuggestion(name, names) || `; valid options are ${names.join(", ")}`;
      throw new TypeError(`${name}: unknown option${hint}`);
    }
    if (value !== undefined && !isValid(value)) {
      throw new TypeError(`${name}: expected ${description}, found ${formatValue(value)}`);
    }
  }
}
