// The config types are derived from the schemas and the registries. A new key, destination type or source type
// needs no change here.

import type { z } from "zod";
import type { Fields } from "../common/fields.ts";
import type { DeclaredSettings } from "../common/settings.ts";
import type { APPLICATION_FIELDS } from "../config/sections/application.ts";
import type { SUBTABLE_SHAPE } from "../config/sections/destinations.ts";
import type { REDIS_FIELDS } from "../config/sections/redis.ts";
import type { ROUTE_SHAPE } from "../config/sections/routes.ts";
import type { RULE_SCHEMA } from "../config/sections/rules.ts";
import type { DEFAULTS_FIELDS } from "../delivery/settings.ts";
import type { customDestination } from "../destinations/custom/custom-destination.ts";
import type { RegisteredDestinationType } from "../destinations/registry.ts";
import type { SourceFunctions } from "../sources/custom/public-types.ts";
import type { customSourceType } from "../sources/custom/source.ts";
import type { RegisteredSourceType } from "../sources/registry.ts";

type ByName<Value> = Readonly<Record<string, Value>>;
type SecretKeys<Key> = Key extends string ? Key | `${Key}_env` | `${Key}_file` : never;
type SecretInput<Key> = { [Variant in SecretKeys<Key>]?: string | undefined };

/** Applies `z.input` to each key. A key is optional if its schema accepts undefined. */
type ShapeInput<Shape> = {
  [Key in keyof Shape as undefined extends z.input<Shape[Key]> ? Key : never]?: z.input<Shape[Key]>;
} & { [Key in keyof Shape as undefined extends z.input<Shape[Key]> ? never : Key]: z.input<Shape[Key]> };

type FieldsInput<F extends Fields> = ShapeInput<{ [Name in keyof F as F[Name]["key"]]: F[Name]["schema"] }> &
  SecretInput<
    { [Name in keyof F]: "secret" extends F[Name]["flags"][number] ? F[Name]["key"] : never }[keyof F]
  >;

/** The table of each type in the union `Type`. */
type TypeInput<Type> =
  Type extends DeclaredSettings<infer Name, infer Shape, infer Secrets, infer Table extends string>
    ? { type: Name } & ShapeInput<Shape> & SecretInput<keyof Secrets> & { [Key in Table]?: ByName<string> }
    : never;

type NamesWithOnlySecret<Input, Key> = Input extends { type: infer Name }
  ? keyof Input extends SecretKeys<Key> | "type"
    ? Name
    : never
  : never;
/** One table for all types whose only key is the secret `Key`, so that `type` can be absent or a union. */
type SecretOnlyInput<Type, Key> = SecretInput<Key> & { type?: NamesWithOnlySecret<TypeInput<Type>, Key> };
type WithOptionalType<Input> = Input extends { type: infer Name }
  ? Omit<Input, "type"> & { type?: Name }
  : never;
type WithoutType<Type> = Omit<TypeInput<Type>, "type"> & { type?: undefined };

/** Resolves every alias and intersection. A function has no keys, and stays as it is. */
type Expand<T> = T extends object ? (keyof T extends never ? T : { [Key in keyof T]: Expand<T[Key]> }) : T;

// The compiler writes an inferred type into the .d.ts file in full. A type alias would instead import the
// schemas, whose declarations need @types/node, which a user may not have installed. A test checks this.
const inferType = <T>() => ({}) as Expand<T>;
const types = inferType<{
  application: FieldsInput<typeof APPLICATION_FIELDS & typeof REDIS_FIELDS>;
  defaults: FieldsInput<typeof DEFAULTS_FIELDS>;
  subtables: ShapeInput<typeof SUBTABLE_SHAPE>;
  route: ShapeInput<typeof ROUTE_SHAPE>;
  rule: ShapeInput<typeof RULE_SCHEMA.shape>;
  destination: TypeInput<RegisteredDestinationType>;
  chat: SecretOnlyInput<RegisteredDestinationType, "webhook_url">;
  customDestination: WithoutType<typeof customDestination>;
  source: WithOptionalType<TypeInput<RegisteredSourceType>> | SecretOnlyInput<RegisteredSourceType, "secret">;
  customSource: Omit<WithoutType<typeof customSourceType>, keyof SourceFunctions>;
}>();

/**
 * The compiler adds `| undefined` to each optional property that it writes. For programs that use
 * `exactOptionalPropertyTypes`, this removes it, except from secrets, which may come from `process.env`.
 */
type Exact<T> = { [Key in keyof T]: IsSecretKey<T, Key> extends true ? T[Key] : ExactValue<T[Key]> };
type ExactValue<Value> = [Value] extends [undefined] ? Value : ExactObject<Exclude<Value, undefined>>;
type ExactObject<T> = T extends object ? (keyof T extends never ? T : Exact<T>) : T;
type IsSecretKey<T, Key> = Key extends `${string}_${"env" | "file"}`
  ? true
  : `${Key & string}_env` extends keyof T
    ? true
    : false;
type Types = Exact<typeof types>;

export type DestinationConfig = Types["defaults"] &
  Types["subtables"] &
  Types["destination" | "chat" | "customDestination"];
export type SourceConfig = Types["source"] | (Types["customSource"] & SourceFunctions);

/** The object that `config.toml` parses to. Custom destinations and sources also contain functions. */
export interface BridgeConfig {
  /** `addr` and `logger` have no effect, since a bridge opens no port and has no log output of its own. */
  application?: Types["application"];
  defaults?: Types["defaults"];
  routes?: ByName<(DestinationConfig & Types["route"]) | Required<Types["route"]>>;
  destinations?: ByName<DestinationConfig>;
  sources?: ByName<SourceConfig>;
  rules?: ByName<Types["rule"]>;
  severities?: NonNullable<Types["subtables"]["mention"]>;
  templates?: NonNullable<Types["subtables"]["templates"]>;
}
