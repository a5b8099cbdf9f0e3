import { formatKey } from "../../common/diagnostics.ts";
import { createEnumSchema } from "../../common/schemas.ts";
import { DISPATCH_SOURCE } from "../../model/notification.ts";
import { createDispatchSource } from "../../sources/alertmanager/source.ts";
import { customSourceType } from "../../sources/custom/source.ts";
import { SOURCE_TYPES } from "../../sources/registry.ts";
import type { SourceType } from "../../sources/source-type.ts";
import type { ParseContext } from "../parse-context.ts";
import { getSecretKeyVariants } from "../secrets.ts";
import { readNamedTables, readTable, type Shape, type Table, type TableSchema } from "../table.ts";
import type { ApplicationSettings } from "./application.ts";
import { createTypeSchema } from "./type-schema.ts";

export function getSourceSchema(type: SourceType): TableSchema<Shape> {
  return { ...createTypeSchema(type), extraKeys: ["type"] };
}

/** Returns the built-in source `dispatch`, followed by the valid sources of `[sources]`. */
export function readSources(context: ParseContext, sections: Table, application: ApplicationSettings) {
  const sources = new Map([[DISPATCH_SOURCE, createDispatchSource(application.dispatchToken)]]);
  const typeSchema = createEnumSchema([...SOURCE_TYPES.keys()]);
  let publicSourceName: string | undefined;
  for (const [name, table] of readNamedTables(context, "sources", sections.sources)) {
    const path = ["sources", name];
    const initialErrorCount = context.errorCount;
    if (name === DISPATCH_SOURCE) context.addError(path, "this name belongs to /dispatch; choose another");
    if (!/^\w[\w.-]*$/.test(name)) {
      context.addError(path, "the name is part of a URL, so use only letters, digits, _, - and .");
    }
    const typeTable = { type: table.type ?? (SOURCE_TYPES.has(name) ? name : undefined) };
    const type =
      typeof table.read === "function"
        ? customSourceType
        : SOURCE_TYPES.get(readTable(context, path, typeTable, { shape: { type: typeSchema } }).type);
    if (type === undefined) continue;
    if (type.isPublic) publicSourceName ??= name;
    const settings = readTable(context, path, table, getSourceSchema(type));
    if (context.errorCount === initialErrorCount) {
      sources.set(name, { name, type, ...type.create(settings, name) });
    }
  }

  // If the key is present but its token is unreadable, that error has already been added.
  const hasToken = getSecretKeyVariants("dispatch_token").some((key) => key in Object(sections.application));
  if (publicSourceName !== undefined && !hasToken && !application.openDispatch) {
    context.addError(
      ["application", "dispatch_token"],
      `is missing; ${formatKey(["sources", publicSourceName])} exposes this port to the internet, where anyone could ` +
        "post to /dispatch. Set it, or open_dispatch = true if something else protects that path",
    );
  }
  return sources;
}
