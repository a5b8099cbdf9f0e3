import { checkDepth } from "../limits.ts";
import { type GoType, type Kind, TypedValue, type Value } from "./go-type.ts";
import { getRawValue, getType, getTypeName, isNil } from "./inspect.ts";
import { isText, toPlainString } from "./text.ts";
import { compareStrings } from "./utf8.ts";

/** Signed and unsigned integers are mutually comparable. */
function getComparisonKind({ kind }: GoType): Kind {
  return kind === "uint" ? "int" : kind;
}

function createIncompatibleTypesError(left: string, right: string): Error {
  return new Error(`incompatible types for comparison: ${left} and ${right}`);
}

function getCommonKind(left: Value, right: Value): Kind {
  const kind = getComparisonKind(getType(left));
  if (kind === getComparisonKind(getType(right))) return kind;
  throw createIncompatibleTypesError(getTypeName(left), getTypeName(right));
}

/** Checks only the first two types, because `eq` may return before it compares later arguments. */
export function checkComparable([left, right]: readonly GoType[]): void {
  if (!left || !right || left.kind === "any" || right.kind === "any") return;
  if (getComparisonKind(left) !== getComparisonKind(right))
    throw createIncompatibleTypesError(left.name, right.name);
}

export function isEqual(left: Value, right: Value, depth = 0): boolean {
  if (isText(left) && isText(right)) return toPlainString(left) === toPlainString(right);
  if (isNil(left) || isNil(right)) return isNil(left) && isNil(right);
  const kind = getCommonKind(left, right);
  if (kind === "slice" || kind === "map") throw new Error(`non-comparable type ${getTypeName(right)}`);
  if (!(kind === "struct" && left instanceof TypedValue && right instanceof TypedValue)) {
    return getRawValue(left) === getRawValue(right);
  }
  if (left.type.name !== right.type.name) return false;
  // A struct without exported fields, such as a time, is compared by its string form.
  const stringMethod = left.type.methods.get("String");
  if (stringMethod && left.type.fields.size === 0)
    return stringMethod.call(left.raw) === stringMethod.call(right.raw);
  checkDepth(depth);
  const fields = left.type.fields.values();
  return fields.every((field) => isEqual(left.getField(field), right.getField(field), depth + 1));
}

export function isLess(left: Value, right: Value): boolean {
  if (isText(left) && isText(right)) return compareStrings(toPlainString(left), toPlainString(right)) < 0;
  const kind = getCommonKind(left, right);
  if (kind !== "int" && kind !== "float")
    throw new Error(`invalid type for comparison: ${getTypeName(left)}`);
  return (getRawValue(left) as number) < (getRawValue(right) as number);
}
