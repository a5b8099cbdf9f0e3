import type { z } from "zod";
import type { JsonObject } from "./json.ts";

/**
 * `secret`: the key also has the variants `x_env` and `x_file`, and its value is redacted.
 * `restart-only`: a reload keeps the running value.
 */
type FieldFlag = "secret" | "restart-only";

/** The single declaration of a config key. */
export interface Field<Key extends string = string, Schema = z.ZodType, Flag = FieldFlag> {
  readonly key: Key;
  readonly schema: Schema;
  readonly flags: readonly Flag[];
}

/** The fields of a table, by the name of the settings property that holds the parsed value. */
export type Fields = Readonly<Record<string, Field>>;
export type FieldValues<F extends Fields> = { readonly [Name in keyof F]: z.output<F[Name]["schema"]> };

export function defineField<Key extends string, Schema extends z.ZodType, Flag extends FieldFlag = never>(
  key: Key,
  schema: Schema,
  ...flags: Flag[]
): Field<Key, Schema, NoInfer<Flag>> {
  return { key, schema, flags };
}

/** Maps the parsed `values` of a table from config keys to property names. */
export function getFieldValues<F extends Fields>(fields: F, values: JsonObject): FieldValues<F> {
  const entries = Object.entries(fields).map(([name, { key }]) => [name, values[key]]);
  return Object.fromEntries(entries);
}
