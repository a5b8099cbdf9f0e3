// Functions that return one of their arguments unchanged.

import { printValue } from "../format/print.ts";
import { Time } from "../time/time.ts";
import { ANY, BOOL, TypedValue, type Value } from "../values/go-type.ts";
import { isNil, isTruthy } from "../values/inspect.ts";
import { getCommonType, UNMETERED } from "./builtins.ts";
import { defineFunction, defineVariadicFunction } from "./define.ts";

/** Whether `value` is falsy, the zero time, or a struct whose fields are all empty. */
export function isEmpty(value: Value): boolean {
  if (!(value instanceof TypedValue) || value.type.kind !== "struct") return !isTruthy(value);
  if (value.raw instanceof Time) return value.raw.isZero;
  const { fields } = value.type;
  return fields.size > 0 && fields.values().every((field) => isEmpty(value.getField(field)));
}

const selectFirstNonEmpty = (...values: Value[]) => values.find((value) => !isEmpty(value));
const selectBranch = (test: Value, ifTrue: Value, ifFalse: Value) => (isTruthy(test) ? ifTrue : ifFalse);
const selectTernary = (ifTrue: Value, ifFalse: Value, test: boolean) => (test ? ifTrue : ifFalse);
const SELECTION_OPTIONS = { ...UNMETERED, inferResultType: getCommonType };

function defineFallbackFunction(isMissing: (value: Value) => boolean) {
  const selectValue = (fallback: Value, value: Value) => (isMissing(value) ? fallback : value);
  return defineFunction([ANY, ANY], ANY, selectValue, SELECTION_OPTIONS);
}

export const CONDITIONAL_FUNCTIONS = {
  default: defineFallbackFunction(isEmpty),
  Default: defineFallbackFunction((value) => isNil(value) || printValue(value) === ""),
  coalesce: defineVariadicFunction([], ANY, ANY, selectFirstNonEmpty, SELECTION_OPTIONS),
  when: defineFunction([ANY, ANY, ANY], ANY, selectBranch, UNMETERED),
  ternary: defineFunction([ANY, ANY, BOOL], ANY, selectTernary, UNMETERED),
};
