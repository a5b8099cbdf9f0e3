import type { z } from "zod";
import { formatSuggestion, formatValue, isTable, type KeyPath } from "../common/diagnostics.ts";
import type { Field } from "../common/fields.ts";
import type { ParseContext } from "./parse-context.ts";
import { getSecretKeyVariants, resolveSecret } from "./secrets.ts";

export type Shape = Readonly<Record<string, z.ZodType>>;
export type TableValues<S extends Shape> = { -readonly [Key in keyof S]: z.output<S[Key]> };
export type Table = Readonly<Record<string, unknown>>;

export interface TableSchema<S extends Shape> {
  readonly shape: S;
  /** The keys of `shape` that can also be given as `x_env` and `x_file`. Their schemas receive a string. */
  readonly secrets?: readonly string[];
  /** Valid keys that the caller reads itself. */
  readonly extraKeys?: readonly string[];
}

const PARSE_OPTIONS = { error: formatIssue, reportInput: true };

const TYPE_DESCRIPTIONS: Readonly<Record<string, string>> = {
  string: "a string",
  number: "a number",
  int: "an integer",
  boolean: "true or false",
  array: "a list",
  object: "a table",
  record: "a table",
};

/** Returns an empty table if `value` is undefined. Any other value that is not a table also adds an error. */
export function asTable(context: ParseContext, path: KeyPath, value: unknown): Table {
  if (isTable(value)) return value;
  const hint = Array.isArray(value) && context.file ? "; write its header with single brackets" : "";
  if (value !== undefined) context.addError(path, `expected a table${hint}`);
  return {};
}

/** Returns the subtables of a section by name, such as `devops` for `[routes.devops]`. */
export function readNamedTables(context: ParseContext, section: string, value: unknown): Map<string, Table> {
  const tables = new Map<string, Table>();
  const hint = context.file ? `, under a header such as [${section}.NAME]` : "";
  for (const [name, table] of Object.entries(asTable(context, [section], value))) {
    if (name.trim() === "") context.addError([section, name], "a name cannot be empty");
    else if (isTable(table)) tables.set(name, table);
    else context.addError([section, name], `expected a table of settings${hint}`);
  }
  return tables;
}

export function createTableSchema(fields: readonly Field[]): TableSchema<Shape> {
  return {
    shape: Object.fromEntries(fields.map(({ key, schema }) => [key, schema])),
    secrets: fields.filter(({ flags }) => flags.includes("secret")).map(({ key }) => key),
  };
}

export function listKeys({ shape, secrets = [], extraKeys = [] }: TableSchema<Shape>): string[] {
  const keys = Object.keys(shape).flatMap((key) => (secrets.includes(key) ? getSecretKeyVariants(key) : key));
  return [...keys, ...extraKeys];
}

/**
 * Validates each key separately, so that one error does not hide another. An invalid key gets its default
 * value, and is absent from the result if it has none: check `errorCount` before using a required key.
 */
export function readTable<S extends Shape>(
  context: ParseContext,
  path: KeyPath,
  value: unknown,
  tableSchema: TableSchema<S>,
): TableValues<S> {
  const table = asTable(context, path, value);
  const validKeys = listKeys(tableSchema);
  const unknownKeys = Object.keys(table).filter((key) => !validKeys.includes(key));
  for (const key of unknownKeys) {
    const section = context.findSection(key);
    const hint = section
      ? `; it belongs under ${section}`
      : formatSuggestion(key, validKeys) || getDottedNameHint(context, path, table[key]);
    context.addError([...path, key], `unknown key${hint || `; valid keys are ${validKeys.join(", ")}`}`);
  }

  const values: Record<string, unknown> = {};
  for (const [name, schema] of Object.entries(tableSchema.shape)) {
    const isSecret = tableSchema.secrets?.includes(name) ?? false;
    const secret = isSecret ? resolveSecret(context, path, table, name) : undefined;
    const input = isSecret ? secret?.value : table[name];
    let result = schema.safeParse(input, input === undefined ? undefined : PARSE_OPTIONS);
    if (!result.success && input !== undefined) {
      for (const issue of result.error.issues) {
        const found = isSecret || issue.input === undefined ? "" : `, found ${formatValue(issue.input)}`;
        const hint = isSecret ? secret?.originSuffix : getIssueHint(issue);
        context.addError([...path, secret?.key ?? name, ...issue.path], `${issue.message}${found}${hint}`);
      }
      result = schema.safeParse(undefined);
    } else if (!result.success && !secret && !unknownKeys.some((key) => formatSuggestion(key, [name]))) {
      const hint = isSecret ? `; set it, or ${name}_env or ${name}_file` : "";
      context.addError([...path, name], `is missing${hint}`);
    }
    if (result.data !== undefined) values[name] = result.data;
    if (result.success && secret?.value) registerSecret(context, secret.value.trim(), String(path.at(-1)));
  }
  return values as TableValues<S>;
}

/** TOML reads `[routes.team.db]` as the table `db` inside the route `team`. */
function getDottedNameHint(context: ParseContext, path: KeyPath, value: unknown): string {
  const isDestination = isTable(value) && getSecretKeyVariants("webhook_url").some((key) => key in value);
  if (!isDestination || path.length !== 2 || !context.file) return "";
  return `; a name with a dot goes in quotes, as in [${String(path[0])}."team.db"]`;
}

function registerSecret({ redactor }: ParseContext, secret: string, tableName: string): void {
  const url = /^(?:stdout:$|[a-z][a-z\d+]*:\/\/)/i.test(secret) ? URL.parse(secret) : null;
  if (url) redactor.addUrl(url, tableName);
  else redactor.addSecret(secret);
}

/** The message for an issue whose schema defines none. */
function formatIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") return `expected ${TYPE_DESCRIPTIONS[issue.expected] ?? issue.expected}`;
  return issue.code === "invalid_value" ? `expected one of ${issue.values.join(", ")}` : undefined;
}

function getIssueHint(issue: z.core.$ZodIssue): string {
  if (typeof issue.input !== "string") return "";
  if (issue.code === "invalid_value") return formatSuggestion(issue.input, issue.values.map(String));
  const expectsUnquoted = issue.code === "invalid_type" && /^(?:number|boolean)$/.test(issue.expected);
  return expectsUnquoted && /^(?:[\d.]+|true|false)$/.test(issue.input) ? "; remove the quotes" : "";
}
