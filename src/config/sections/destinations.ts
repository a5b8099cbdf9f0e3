import { z } from "zod";
import { type KeyPath, looksLikeSecret } from "../../common/diagnostics.ts";
import { getFieldValues } from "../../common/fields.ts";
import { createEnumSchema } from "../../common/schemas.ts";
import { REDACTED, Secret } from "../../common/secret.ts";
import type { SecretTable } from "../../common/settings.ts";
import { DEFAULTS_FIELDS, type DestinationSettings } from "../../delivery/settings.ts";
import { customDestination } from "../../destinations/custom/custom-destination.ts";
import type { DestinationType } from "../../destinations/destination-type.ts";
import { DESTINATION_TYPES, detectDestinationType } from "../../destinations/registry.ts";
import { STDOUT_URL } from "../../destinations/transport/webhook-url.ts";
import { SEVERITIES } from "../../model/severity.ts";
import type { RendererOptions, RendererResult } from "../../render/create-renderer.ts";
import type { TemplateSettings } from "../../render/templates/template-settings.ts";
import type { ParseContext } from "../parse-context.ts";
import { resolveSecret } from "../secrets.ts";
import { asTable, readTable, type Shape, type Table, type TableSchema } from "../table.ts";
import { OVERRIDE_SHAPE } from "./defaults.ts";
import { SEVERITY_LISTS_SCHEMA } from "./severities.ts";
import { formatTemplateProblem, removeChatCardTemplates, type TEMPLATES_SCHEMA } from "./templates.ts";
import { createSecretSchema, createTypeSchema } from "./type-schema.ts";

/** What every destination inherits from the other sections. */
export interface DestinationDefaults {
  /** The parsed values of `[defaults]`, by config key. */
  readonly defaults: Table;
  readonly resolveTemplates: (path: KeyPath, overrides: unknown) => TemplateSettings;
  readonly createRenderer: (options: RendererOptions) => RendererResult;
}

/** Only declares the types of the subtables of every destination. `readDestination` validates the values. */
export const SUBTABLE_SHAPE = {
  mention: z.custom<z.input<z.ZodObject<typeof SEVERITY_LISTS_SCHEMA.shape>>>().optional(),
  data: z.custom<Table>().optional(),
  templates: z.custom<z.input<z.ZodObject<typeof TEMPLATES_SCHEMA.shape>>>().optional(),
};

const STDOUT_SETTINGS = { webhook_url: new Secret(STDOUT_URL) };
const typeSchema = createEnumSchema([...DESTINATION_TYPES.keys()]).optional();
const schemaByType = new Map<DestinationType, TableSchema<Shape>>();

export function getDestinationSchema(type: DestinationType): TableSchema<Shape> {
  return schemaByType.getOrInsertComputed(type, () => {
    const { shape, secrets } = createTypeSchema(type);
    const extraKeys = Object.keys({ ...type.tables, ...SUBTABLE_SHAPE });
    return { shape: { ...shape, type: typeSchema, ...OVERRIDE_SHAPE }, secrets, extraKeys };
  });
}

/** Returns undefined if the destination is invalid. `routeKeys` are further valid keys of `table`. */
export function readDestination(
  context: ParseContext,
  path: readonly [section: string, name: string],
  table: Table,
  { defaults, resolveTemplates, createRenderer }: DestinationDefaults,
  routeKeys: readonly string[] = [],
): DestinationSettings | undefined {
  const initialErrorCount = context.errorCount;
  const isValid = () => context.errorCount === initialErrorCount;
  const { type: typeName } = readTable(context, path, { type: table.type }, { shape: { type: typeSchema } });
  // The other valid keys depend on the type.
  if (!isValid()) return undefined;
  const type =
    DESTINATION_TYPES.get(typeName ?? "") ??
    (typeof table.send === "function"
      ? customDestination
      : detectDestinationType(resolveSecret(context, path, table, "webhook_url")?.value));
  const { extraKeys = [], ...schema } = getDestinationSchema(type);
  const values = readTable(context, path, table, { ...schema, extraKeys: [...extraKeys, ...routeKeys] });
  for (const [key, secretTable] of Object.entries(type.tables ?? {})) {
    values[key] = readSecretTable(context, [...path, key], table[key], secretTable);
  }
  const conflicts = isValid() ? type.validateSettings?.(values) : undefined;
  for (const [key, message] of conflicts ?? []) context.addError([...path, key], message);
  const destination = isValid() ? type.create(values) : undefined;

  const mention = readMention(context, [...path, "mention"], table.mention, type);
  const data = asTable(context, [...path, "data"], table.data);
  let templates = resolveTemplates([...path, "templates"], table.templates);
  if (destination && !destination.format.calert) templates = removeChatCardTemplates(templates);
  // An invalid destination is replaced with `stdout:`, so that the errors in its templates are reported too.
  const target = destination ?? detectDestinationType(STDOUT_URL).create(STDOUT_SETTINGS);
  const { renderer, problems = [] } = createRenderer({ destination: target, templates, data });
  for (const problem of problems) {
    const isInFile = templates.files?.some((file) => file.path === problem.source);
    context.addErrorLine(isInFile ? undefined : context.file, formatTemplateProblem(problem));
  }
  if (destination === undefined || renderer === undefined) return undefined;

  const settings = getFieldValues(DEFAULTS_FIELDS, { ...defaults, ...values });
  const isMachineReadable = destination.isMachineReadable || templates.payload !== undefined;
  return {
    ...settings,
    name: path[1],
    type: type.name,
    destination,
    renderer,
    templates,
    data,
    mention,
    minIntervalMs: settings.minIntervalMs ?? destination.intervalMs,
    burst: settings.minIntervalMs === undefined ? (destination.burst ?? 1) : 1,
    retryCount: settings.retryCount ?? Number.POSITIVE_INFINITY,
    // A program may not understand digests, so only the destination's own table can enable them.
    digest: settings.digest && (!isMachineReadable || values.digest === true),
  };
}

function readSecretTable(context: ParseContext, path: KeyPath, value: unknown, spec: SecretTable): Table {
  const table = asTable(context, path, value);
  const names = [...new Set(Object.keys(table).map((key) => key.replace(/_(?:env|file)$/, "")))];
  for (const name of names) {
    const error = spec.validateName(name);
    // The name may be a whole `"Name: value"` line, whose value must not be printed.
    if (error) context.addError([...path, name.replace(/[:\s].*/s, "…")], error);
  }
  const schema = createSecretSchema({ isRequired: true, validate: spec.validate });
  return readTable(context, path, table, {
    shape: Object.fromEntries(names.map((name) => [name, schema])),
    secrets: names.filter((name) => spec.secretNames.test(name) || !Object.hasOwn(table, name)),
  });
}

function readMention(context: ParseContext, path: KeyPath, value: unknown, type: DestinationType) {
  const mention = readTable(context, path, value, SEVERITY_LISTS_SCHEMA);
  for (const severity of SEVERITIES) {
    for (const [index, name] of (mention[severity] ?? []).entries()) {
      const error = type.validateMention(name);
      if (error === undefined) continue;
      const message = looksLikeSecret(name) ? error.replaceAll(name, REDACTED) : error;
      context.addError([...path, severity, index], message);
    }
  }
  return mention;
}
