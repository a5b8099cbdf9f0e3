import { DEFAULTS_FIELDS } from "../../delivery/settings.ts";
import { createTableSchema, type Shape } from "../table.ts";

export const DEFAULTS_SCHEMA = createTableSchema(Object.values(DEFAULTS_FIELDS));

/** The same keys without their default values, for the table of a destination. */
export const OVERRIDE_SHAPE: Shape = Object.fromEntries(
  Object.values(DEFAULTS_FIELDS).map(({ key, schema }) => [key, schema.unwrap().optional()]),
);
