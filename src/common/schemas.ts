// The parameter type of each `preprocess` function is the key's type in the library's `BridgeConfig`.

import { z } from "zod";

export function createIntegerSchema(min: number, max: number) {
  const error = `expected an integer from ${min} to ${max}`;
  return z.number(error).refine((value) => Number.isInteger(value) && value >= min && value <= max, error);
}

/** Accepts one of `values`, in any letter case. */
export function createEnumSchema<const Values extends readonly string[]>(values: Values) {
  return z.preprocess(
    (value: Values[number]) => (typeof value === "string" ? value.trim().toLowerCase() : value),
    z.enum(values),
  );
}

export const nonEmptyStringSchema = z.string().regex(/\S/, "expected a string that is not empty");

/** Accepts a list of strings, or a single string as a list of one. */
export const stringListSchema = z.preprocess(
  (value: string | readonly string[]) => (typeof value === "string" ? [value] : value),
  z.array(nonEmptyStringSchema, "expected a list of strings"),
);
