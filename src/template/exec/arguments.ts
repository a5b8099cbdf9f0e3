// Go's rules for passing arguments, shared by the type checker and the compiler.

import type { Operand } from "../syntax/ast.ts";
import { FLOAT64, type GoFunction, type GoType, STRING, TypedValue, type Value } from "../values/go-type.ts";
import { getRawValue, getType, getZeroValue, isNil } from "../values/inspect.ts";
import { isText, toPlainString } from "../values/text.ts";

type Constant = Operand & { kind: "nil" | "bool" | "string" | "number" };

const CONSTANT_KINDS = new Set(["nil", "bool", "string", "number"]);

export function isConstant(operand: Operand): operand is Constant {
  return CONSTANT_KINDS.has(operand.kind);
}

export function checkArity(name: string, callee: GoFunction, argumentCount: number): void {
  const { params, variadic, optionalCount = 0 } = callee;
  const minCount = params.length - (variadic ? 1 : optionalCount);
  if (argumentCount >= minCount && (variadic || argumentCount <= params.length)) return;
  let expected = String(minCount);
  if (variadic) expected = `at least ${minCount}`;
  else if (optionalCount) expected = `${minCount} to ${params.length}`;
  throw new Error(`wrong number of args for ${name}: want ${expected} got ${argumentCount}`);
}

export function getParamType({ params }: GoFunction, index: number): GoType {
  return params[Math.min(index, params.length - 1)] as GoType;
}

export function checkAssignable(type: GoType, param: GoType): void {
  if (param.kind === "any" || type.name === param.name) return;
  if (type.kind === param.kind && type.element && type.element.name === param.element?.name) return;
  throw new Error(`wrong type for value; expected ${param.name}; got ${type.name}`);
}

/** A literal takes the type of its parameter, as Go's untyped constants do. */
export function convertConstant(constant: Constant, param: GoType): Value {
  const { kind } = param;
  if (constant.kind === "number") {
    const { int, float, hasFloatSyntax, text } = constant.value;
    if (kind === "float" || (kind === "any" && hasFloatSyntax))
      return (kind === "any" ? FLOAT64 : param).wrap(float);
    if (int !== undefined && (kind === "any" || kind === "int")) return param.wrap(int);
    throw new Error(kind === "any" ? `${text} overflows int` : `expected ${param.name}; found ${text}`);
  }
  if (constant.kind === "bool" || constant.kind === "string") {
    if (kind === "any" || kind === constant.kind) return constant.value;
    throw new Error(`expected ${param.name}; found ${JSON.stringify(constant.value)}`);
  }
  if (kind === "any" || param.element) return getZeroValue(param);
  throw new Error(`cannot assign nil to ${param.name}`);
}

/** Converts `value` to the raw argument for `param`. Throws if the type is not assignable. */
export function toRaw(value: Value, param: GoType): unknown {
  if (param.kind === "any") return value;
  if (param.kind === "string" && isText(value)) return param === STRING ? toPlainString(value) : value;
  if (value === undefined && param.element) return getRawValue(getZeroValue(param));
  if (isNil(value)) throw new Error(`invalid value; expected ${param.name}`);
  checkAssignable(getType(value), param);
  const { element } = param;
  if (!(value instanceof TypedValue) || !element || value.elementType === element) return getRawValue(value);
  if (param.kind === "slice") return value.items.map((item) => toRaw(value.elementType.wrap(item), element));
  return new Map(value.getEntries().map(([key, item]) => [toPlainString(key), toRaw(item, element)]));
}
