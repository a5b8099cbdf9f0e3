import { ANY, INT64, type Int, type Value } from "../values/go-type.ts";
import { getRawValue } from "../values/inspect.ts";
import { fitsInt64, parseInteger, toInt } from "../values/numbers.ts";
import { isText, toPlainString } from "../values/text.ts";
import { defineFunction, defineVariadicFunction } from "./define.ts";

/** Converts as sprig does: fractions are truncated, strings are parsed, and non-numeric values are 0. */
function toBigInt(value: Value): bigint {
  const raw = getRawValue(value);
  if (typeof raw === "bigint" || typeof raw === "boolean") return BigInt(raw);
  if (typeof raw === "number") return Number.isFinite(raw) ? BigInt(Math.trunc(raw)) : 0n;
  const parsed = isText(raw) ? parseInteger(toPlainString(raw).replace(/\.\d*$/, "")) : undefined;
  return parsed !== undefined && fitsInt64(parsed) ? parsed : 0n;
}

const add = (...terms: Value[]): Int => toInt(terms.map(toBigInt).reduce((sum, term) => sum + term, 0n));
const multiply = (...factors: Value[]): Int =>
  toInt(factors.map(toBigInt).reduce((product, factor) => BigInt.asIntN(64, product * factor)));

export const ARITHMETIC_FUNCTIONS = {
  add: defineVariadicFunction([], ANY, INT64, add),
  sub: defineFunction([ANY, ANY], INT64, (left, right) => toInt(toBigInt(left) - toBigInt(right))),
  mul: defineVariadicFunction([ANY], ANY, INT64, multiply),
  div: defineFunction([ANY, ANY], INT64, (left, right) => {
    if (toBigInt(right) === 0n) throw new Error("integer divide by zero");
    return toInt(toBigInt(left) / toBigInt(right));
  }),
};
