import { getFieldValues } from "../common/fields.ts";
import type { ConfigFlags } from "./flags.ts";
import { readConfigDocument } from "./load.ts";
import { ParseContext } from "./parse-context.ts";
import { APPLICATION_FIELDS, applyOverrides } from "./sections/application.ts";
import { asTable, createTableSchema, readTable } from "./table.ts";

export type AdminAccess = ReturnType<typeof loadAdminAccess>;

/**
 * Reads only the keys that locate the server and its admin token. An operator's shell lacks the other
 * secrets, and an error elsewhere in the file must not block the admin commands. Throws a `ConfigError`.
 */
export function loadAdminAccess(flags: ConfigFlags) {
  const { document, options } = readConfigDocument(flags);
  const context = new ParseContext(options);
  const table = applyOverrides(context, asTable(context, [], document).application);
  const { address, dataDir, adminToken } = APPLICATION_FIELDS;
  const schema = { ...createTableSchema([address, dataDir, adminToken]), extraKeys: Object.keys(table) };
  const values = readTable(context, ["application"], table, schema);
  context.throwIfErrors();
  return getFieldValues({ address, dataDir, adminToken }, values);
}
