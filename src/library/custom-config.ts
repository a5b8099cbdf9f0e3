import { isAsyncFunction } from "node:util/types";
import { ConfigError, formatKey, isTable } from "../common/diagnostics.ts";
import type { Table } from "../config/table.ts";
import type { SendFunction } from "../destinations/custom/types.ts";
import type { SourceFunctions } from "../sources/custom/public-types.ts";

/**
 * Copies a program's configuration: binds custom functions to their tables, and clones `data` so that later
 * changes do not affect templates. A value that is not a table is kept, for validation to report.
 */
export function normalizeCustomConfig(document: Table): Table {
  const normalized = { ...document };
  for (const section of ["routes", "destinations", "sources"]) {
    const tables = document[section];
    if (!isTable(tables)) continue;
    const entries = Object.keys(tables).map((name) => [name, normalizeTable([section, name], tables[name])]);
    normalized[section] = Object.fromEntries(entries);
  }
  return normalized;
}

function normalizeTable(path: readonly string[], table: unknown): unknown {
  if (!isTable(table)) return table;
  const { send, read, verify, data } = table;
  const normalized = { ...table };
  if (typeof send === "function") normalized.send = normalizeSendResult(send.bind(table));
  if (typeof read === "function")
    normalized.read = isAsyncFunction(read) ? read : normalizeReadResult(read.bind(table));
  if (typeof verify === "function") normalized.verify = isAsyncFunction(verify) ? verify : verify.bind(table);
  try {
    if (isTable(data)) normalized.data = structuredClone(data);
  } catch {
    const message = "expected plain data; give a function under the option functions";
    throw new ConfigError([`${formatKey([...path, "data"])}: ${message}`]);
  }
  return normalized;
}

function normalizeReadResult(read: SourceFunctions["read"]): SourceFunctions["read"] {
  return (json, post) => read(json, post) ?? undefined;
}

/** The response object of `undici.request`, `node:http`, got or axios. */
interface ClientResponse {
  readonly status?: unknown;
  readonly statusCode?: unknown;
  readonly ok?: unknown;
  readonly headers?: Readonly<Record<string, unknown>>;
  readonly body?: { dump?(): Promise<unknown> };
}

/** Converts an error response of an HTTP client other than `fetch`, or a returned `Error`, into a failure. */
function normalizeSendResult(send: SendFunction): SendFunction {
  return async (message, context) => {
    const result = await send(message, context);
    if (result instanceof Error) throw result;
    const { statusCode, status = statusCode, ok, headers, body } = Object(result) as ClientResponse;
    const isResponse = typeof ok === "boolean" && typeof headers?.get === "function";
    if (isResponse || typeof status !== "number" || !isTable(headers)) return result;
    // undici keeps the connection busy until the body has been read.
    void body?.dump?.().catch(() => {});
    if (status < 300) return undefined;
    return new Response(null, { status, headers: { "retry-after": String(headers["retry-after"] ?? "") } });
  };
}
