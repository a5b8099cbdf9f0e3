// The built-in functions of Go's text/template, except the escapers.

import { printAll, printLine } from "../format/print.ts";
import { printf } from "../format/printf.ts";
import { consumeSteps, consumeTextSteps } from "../limits.ts";
import { checkComparable, isEqual, isLess } from "../values/compare.ts";
import { ANY, BOOL, type GoType, INT, TEXT, TypedValue, UINT8, type Value } from "../values/go-type.ts";
import { getInteger, getTypeName, getZeroValue, isNil, isTruthy } from "../values/inspect.ts";
import { isText, sliceBytes, type Text, toPlainString } from "../values/text.ts";
import { getByteLength, toBytes } from "../values/utf8.ts";
import { defineFunction, defineVariadicFunction } from "./define.ts";

function getValueLength(value: Value): number {
  if (isText(value)) {
    consumeTextSteps(toPlainString(value).length >> 4);
    return getByteLength(toPlainString(value));
  }
  const length = value instanceof TypedValue ? value.getLength() : undefined;
  if (length === undefined) throw new Error(`len of type ${getTypeName(value)}`);
  return length;
}

function toBoundedIndex(index: Value, maxIndex: number): number {
  const integer = getInteger(index);
  if (integer === undefined) throw new Error(`cannot index slice/array with type ${getTypeName(index)}`);
  if (integer < 0 || integer > maxIndex) throw new Error(`index out of range: ${integer}`);
  return Number(integer);
}

function getItem(value: Value, index: Value): Value {
  if (isText(value)) {
    consumeTextSteps(toPlainString(value).length);
    const bytes = toBytes(toPlainString(value));
    return UINT8.wrap(bytes[toBoundedIndex(index, bytes.length - 1)]);
  }
  if (!(value instanceof TypedValue && value.type.element))
    throw new Error(`can't index item of type ${getTypeName(value)}`);
  const { elementType, items } = value;
  if (value.type.kind === "slice") return elementType.wrap(items[toBoundedIndex(index, items.length - 1)]);
  if (!isText(index)) throw new Error(`value has type ${getTypeName(index)}; should be string`);
  return value.getMapValue(toPlainString(index)) ?? getZeroValue(elementType);
}

function indexValue(value: Value, ...indexes: Value[]): Value {
  if (isNil(value)) throw new Error("index of untyped nil");
  return indexes.reduce(getItem, value);
}

function inferItemType([type, ...indexes]: readonly GoType[]): GoType | undefined {
  return indexes.reduce((outer?: GoType) => (outer?.kind === "string" ? UINT8 : outer?.element), type);
}

function sliceValue(value: Value, ...indexes: Value[]): Value {
  const isSlice = value instanceof TypedValue && value.type.kind === "slice";
  if (!isSlice && !isText(value)) throw new Error(`can't slice item of type ${getTypeName(value)}`);
  if (indexes.length > (isSlice ? 3 : 2)) throw new Error(`too many slice indexes: ${indexes.length}`);
  const length = getValueLength(value);
  const [start = 0, end = length, limit = length] = indexes.map((index) => toBoundedIndex(index, length));
  if (start > end) throw new Error(`invalid slice index: ${start} > ${end}`);
  if (end > limit) throw new Error(`invalid slice index: ${end} > ${limit}`);
  if (!isSlice) return sliceBytes(value as Text, start, end);
  consumeSteps((end - start) >> 6);
  return value.type.wrap(value.items.slice(start, end));
}

function equalsAny(value: Value, ...others: Value[]): boolean {
  if (others.length === 0) throw new Error("missing argument for comparison");
  return others.some((other) => isEqual(value, other));
}

const isLessOrEqual = (left: Value, right: Value): boolean => isLess(left, right) || isEqual(left, right);
const COMPARISON_OPTIONS = { checkTypes: checkComparable };
const defineComparison = (test: (left: Value, right: Value) => boolean) =>
  defineFunction([ANY, ANY], BOOL, test, COMPARISON_OPTIONS);

/** Infers the result type of a function that returns one of its arguments. */
export function getCommonType(types: readonly GoType[]): GoType | undefined {
  return types.every((type) => type === types[0]) ? types[0] : undefined;
}

// The compiler evaluates `and` and `or` itself, and never calls their implementation.
const defineShortCircuit = (shortCircuitsOn: boolean) =>
  defineVariadicFunction([ANY], ANY, ANY, () => null, { inferResultType: getCommonType, shortCircuitsOn });

export const UNMETERED = { unmetered: true };

export const BUILTIN_FUNCTIONS = {
  and: defineShortCircuit(false),
  or: defineShortCircuit(true),
  not: defineFunction([ANY], BOOL, (value) => !isTruthy(value), UNMETERED),
  eq: defineVariadicFunction([ANY], ANY, BOOL, equalsAny, COMPARISON_OPTIONS),
  ne: defineComparison((left, right) => !isEqual(left, right)),
  lt: defineComparison(isLess),
  le: defineComparison(isLessOrEqual),
  gt: defineComparison((left, right) => !isLessOrEqual(left, right)),
  ge: defineComparison((left, right) => !isLess(left, right)),
  len: defineFunction([ANY], INT, getValueLength, UNMETERED),
  index: defineVariadicFunction([ANY], ANY, ANY, indexValue, {
    unmetered: true,
    inferResultType: inferItemType,
  }),
  slice: defineVariadicFunction([ANY], ANY, ANY, sliceValue, { inferResultType: ([type]) => type }),
  // Template data contains no function values.
  call: defineVariadicFunction([ANY], ANY, ANY, (value) => {
    throw new Error(`non-function of type ${getTypeName(value)}`);
  }),
  // Concatenation takes constant time, so a loop can build a long string within the budget.
  print: defineVariadicFunction([], ANY, TEXT, (...values) => printAll(values), UNMETERED),
  printf: defineVariadicFunction([TEXT], ANY, TEXT, (format, ...values) => printf(format, values), UNMETERED),
  println: defineVariadicFunction([], ANY, TEXT, printLine, UNMETERED),
};
