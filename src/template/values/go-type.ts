import { consumeSteps } from "../limits.ts";
import type { Text } from "./text.ts";
import { compareStrings } from "./utf8.ts";

/** An integer: a number if it is a safe integer, and otherwise a bigint. */
export type Int = number | bigint;

/** A run-time value. A number or bigint is Go's `int`, null is a nil interface, and undefined is "no value". */
export type Value = Text | Int | boolean | TypedValue | null | undefined;

/** The result of `dict`: a map that preserves the taint flags of its keys. */
export class Dict extends Map<string, Value> {
  readonly taggedKeys = new Map<string, Text>();
}

/** Unconverted JavaScript data, paired with the Go type that interprets it. */
export class TypedValue<Raw = unknown> {
  readonly type: GoType<Raw>;
  readonly raw: Raw;

  constructor(type: GoType<Raw>, raw: Raw) {
    this.type = type;
    this.raw = raw;
  }

  /** The element type of a slice or a map. */
  get elementType(): GoType {
    return this.type.element ?? ANY;
  }

  /** The raw items of a slice. */
  get items(): readonly unknown[] {
    return this.raw as readonly unknown[];
  }

  /** Returns the length of a slice or a map, or undefined for other kinds. */
  getLength(): number | undefined {
    if (this.type.kind === "slice") return this.items.length;
    return this.type.kind === "map" ? this.getKeys().length : undefined;
  }

  getField({ type, get }: Field): Value {
    return type.wrap(get(this.raw));
  }

  /** Returns undefined if the map does not contain `key`. */
  getMapValue(key: string): Value {
    const map = this.raw as Record<string, unknown>;
    if (map instanceof Map) return map.has(key) ? this.elementType.wrap(map.get(key)) : undefined;
    return Object.hasOwn(map, key) ? this.elementType.wrap(map[key]) : undefined;
  }

  /** Returns the entries of a map, sorted by key. */
  getEntries(): [Text, Value][] {
    const taggedKeys = this.raw instanceof Dict ? this.raw.taggedKeys : undefined;
    const keys = this.getKeys().sort(compareStrings);
    return keys.map((key) => [taggedKeys?.get(key) ?? key, this.getMapValue(key)]);
  }

  private getKeys(): string[] {
    const keys = this.raw instanceof Map ? [...this.raw.keys()] : Object.keys(this.raw as object);
    consumeSteps(keys.length);
    return keys;
  }
}

export type Kind = "string" | "bool" | "int" | "uint" | "float" | "slice" | "map" | "struct" | "any";

export interface Field<Raw = unknown> {
  readonly type: GoType;
  /** The key in JSON output. The default is the field name, and "-" omits the field. */
  readonly jsonKey: string | undefined;
  get(raw: Raw): unknown;
}

export interface FunctionOptions {
  /** The number of trailing parameters that are optional. */
  readonly optionalCount?: number;
  /** Skips the budget charge for argument sizes, because the cost is constant or the function meters itself. */
  readonly unmetered?: boolean;
  /** For `and` and `or`: evaluation stops at the first argument with this truth value. */
  readonly shortCircuitsOn?: boolean;
  /** Marks the `json` function, for which the JSON writer has a fast path. */
  readonly isJson?: boolean;
  /** Throws if a string literal is invalid as the first argument. */
  readonly checkFirstLiteral?: (literal: string) => unknown;
  /** Throws if the argument types are incompatible with each other. */
  readonly checkTypes?: (args: readonly GoType[]) => void;
  /** Returns a more specific type than `result`, if the argument types determine one. */
  readonly inferResultType?: (args: readonly GoType[]) => GoType | undefined;
}

/** A template function. `call` takes and returns raw data, and throws to fail the rendering. */
export interface GoFunction extends FunctionOptions {
  readonly params: readonly GoType[];
  /** Whether the last parameter accepts zero or more arguments. */
  readonly variadic?: boolean;
  readonly result: GoType;
  /** Whether `call` receives the raw root data of the rendering before its arguments. */
  readonly takesRoot?: boolean;
  call(...args: unknown[]): unknown;
}

export type RawArguments<Params> = {
  [Index in keyof Params]: Params[Index] extends GoType<infer Raw> ? Raw : never;
};

/** A Go type, with the accessors that interpret raw JavaScript data as a value of that type. */
export class GoType<Raw = unknown> {
  readonly kind: Kind;
  /** The name that `%T` and error messages print. */
  readonly name: string;
  /** The element type of a slice or a map. */
  readonly element: GoType | undefined;
  fields = new Map<string, Field>();
  /** A method receives its receiver before its arguments. A `String` method defines how the type is printed. */
  methods = new Map<string, GoFunction>();
  readonly wrap: (raw: unknown) => Value;
  /** If set, `json` serializes its result instead of the value. */
  marshal: ((raw: unknown) => Value) | undefined;

  constructor(kind: Kind, name: string, element?: GoType, wrap?: (raw: Raw) => Value) {
    this.kind = kind;
    this.name = name;
    this.element = element;
    this.wrap = (wrap ?? ((raw: Raw) => new TypedValue(this, raw))) as (raw: unknown) => Value;
  }

  /** Adds a field to a struct. Fields print in the order they were added. */
  addField<FieldRaw>(
    name: string,
    type: GoType<FieldRaw>,
    get: (raw: Raw) => NoInfer<FieldRaw>,
    jsonKey?: string,
  ): this {
    this.fields.set(name, { type, get, jsonKey });
    return this;
  }

  addMethod<const Params extends readonly GoType[], Result>(
    name: string,
    params: Params,
    result: GoType<Result>,
    call: (receiver: Raw, ...args: RawArguments<Params>) => NoInfer<Result>,
  ): this {
    this.methods.set(name, { params, result, call: call as GoFunction["call"] });
    return this;
  }

  /** Returns the same Go type for another raw representation, which `convert` maps to this one. */
  adaptFrom<Other>(convert: (raw: Other) => Raw): GoType<Other> {
    const view = new GoType<Other>(this.kind, this.name, this.element, (raw) => this.wrap(convert(raw)));
    view.fields = this.fields;
    view.methods = this.methods;
    return view;
  }
}

const identity = (raw: Value): Value => raw;

/** A string without taint flags. An argument loses its flags, and a result is treated as data. */
export const STRING = new GoType<string>("string", "string", undefined, identity);
/** A string with taint flags. In a template, it is the same type as `STRING`. */
export const TEXT = new GoType<Text>("string", "string", undefined, identity);
export const BOOL = new GoType<boolean>("bool", "bool", undefined, identity);
export const INT = new GoType<Int>("int", "int", undefined, identity);
export const INT64 = new GoType<Int>("int", "int64");
export const UINT8 = new GoType<Int>("uint", "uint8");
export const FLOAT64 = new GoType<number>("float", "float64");
/** Go's `any`, containing a template value. */
export const ANY = new GoType<Value>("any", "interface {}", undefined, (raw) => raw ?? null);

/** Go's `any`, containing parsed JSON or TOML. Safe integers are `int`, and strings are data. */
export const PARSED: GoType<unknown> = new GoType<unknown>("any", "interface {}", undefined, (raw) => {
  if (typeof raw === "number") return Number.isSafeInteger(raw) ? raw : new TypedValue(FLOAT64, raw);
  if (typeof raw !== "object" || raw === null) return (raw ?? null) as Value;
  if (raw instanceof Date) return raw.toISOString();
  return (Array.isArray(raw) ? PARSED_LIST : PARSED_MAP).wrap(raw);
});

/** Only own properties are keys, so `constructor` and `__proto__` are ordinary keys. */
type RawMap<Raw> = Readonly<Record<string, Raw>> | ReadonlyMap<string, Raw>;

export function createStructType<Raw>(name: string): GoType<Raw> {
  return new GoType<Raw>("struct", name);
}

/** Slice types with the same element type are mutually assignable as arguments. So are map types. */
export function createSliceType<Raw>(element: GoType<Raw>, name = `[]${element.name}`) {
  return new GoType<readonly Raw[]>("slice", name, element);
}

/** A map with string keys. `Container` specifies the raw representation that its methods receive. */
export function createMapType<Raw, Container extends RawMap<Raw> = RawMap<Raw>>(
  element: GoType<Raw>,
  name = `map[string]${element.name}`,
): GoType<Container> {
  return new GoType("map", name, element);
}

export const STRINGS = createSliceType(STRING);
export const TEXTS = createSliceType(TEXT);
export const LIST = createSliceType(ANY);
export const DICT = createMapType(ANY);
const PARSED_LIST = createSliceType(PARSED);
export const PARSED_MAP = createMapType(PARSED);
