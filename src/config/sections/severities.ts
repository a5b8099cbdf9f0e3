import { formatValue } from "../../common/diagnostics.ts";
import { stringListSchema } from "../../common/schemas.ts";
import {
  createSeverityResolver,
  SEVERITIES,
  type Severity,
  type SeverityResolver,
} from "../../model/severity.ts";
import type { ParseContext } from "../parse-context.ts";
import { readTable } from "../table.ts";

const listSchema = stringListSchema.optional();

/** One list for each severity. This is the schema of `[severities]` and of `mention`. */
export const SEVERITY_LISTS_SCHEMA = {
  shape: { critical: listSchema, warning: listSchema, info: listSchema },
};

export function readSeverities(context: ParseContext, value: unknown): SeverityResolver {
  const lists = readTable(context, ["severities"], value, SEVERITY_LISTS_SCHEMA);
  const severityByName = new Map<string, Severity>();
  for (const severity of SEVERITIES) {
    lists[severity] = lists[severity]?.map((name) => name.trim().toLowerCase());
    for (const name of lists[severity] ?? []) {
      const first = severityByName.getOrInsert(name, severity);
      if (first === severity) continue;
      context.addError(["severities", severity], `${formatValue(name)} is also listed under ${first}`);
    }
  }
  return createSeverityResolver(lists);
}
