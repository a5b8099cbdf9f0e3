import { ANY, BOOL, type GoType, INT, type Int, TEXT, TypedValue, type Value } from "./go-type.ts";
import { TaggedString, toPlainString } from "./text.ts";

export function isNil(value: Value): value is null | undefined {
  return value === undefined || value === null;
}

export function getType(value: Value): GoType {
  if (value instanceof TypedValue) return value.type;
  if (isNil(value)) return ANY;
  if (typeof value === "boolean") return BOOL;
  return typeof value === "number" || typeof value === "bigint" ? INT : TEXT;
}

export function getTypeName(value: Value): string {
  return isNil(value) ? "<nil>" : getType(value).name;
}

export function getRawValue(value: Value): unknown {
  return value instanceof TypedValue ? value.raw : value;
}

/** Returns the value of an integer of any type, or undefined for a non-integer. */
export function getInteger(value: Value): Int | undefined {
  const { kind } = getType(value);
  return kind === "int" || kind === "uint" ? (getRawValue(value) as Int) : undefined;
}

const ZERO_VALUES = { string: "", bool: false, int: 0, uint: 0, float: 0, slice: [], map: {} };

export function getZeroValue(type: GoType): Value {
  return type.kind === "any" || type.kind === "struct" ? null : type.wrap(ZERO_VALUES[type.kind]);
}

export function isTruthy(value: Value): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value);
  if (value instanceof TaggedString) return toPlainString(value) !== "";
  const length = value.getLength();
  return length === undefined ? value.raw !== 0 : length > 0;
}

export function formatUnknownField(name: string, type: GoType): string {
  const knownNames = [...type.fields.keys(), ...type.methods.keys()];
  const similar = knownNames.find((knownName) => knownName.toLowerCase() === name.toLowerCase());
  const message = `can't evaluate field ${name} in type ${type.name}`;
  if (similar) return `${message}; did you mean ${similar}?`;
  return type.fields.size > 0 ? `${message}; it has ${knownNames.join(", ")}` : message;
}
