import { isIPv6 } from "node:net";
import { Client } from "undici";
import { formatFileError } from "../common/diagnostics.ts";
import { type AdminAccess, loadAdminAccess } from "../config/admin-access.ts";
import { CONFIG_FLAGS, type ConfigFlags } from "../config/flags.ts";
import type { AdminApi, ErrorResponse } from "../http/admin/api-types.ts";
import { getAdminTokenPath, readAdminToken } from "../http/admin/token.ts";
import { CommandError } from "./errors.ts";

export const ADMIN_FLAGS = {
  config: CONFIG_FLAGS.config,
  addr: { value: "HOST:PORT", help: "the server's address, if it differs from the configured addr" },
  data_dir: { value: "DIR", help: "the server's data_dir, which contains the admin token" },
} as const;

const TIMEOUTS_MS = { GET: 10_000, POST: 600_000 };
const LOOPBACK_BY_WILDCARD: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Collapses whitespace, and replaces control and bidirectional formatting characters in untrusted text. */
export function sanitizeForTerminal(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

type ApiRequest<Key extends keyof AdminApi> = Partial<Omit<AdminApi[Key], "response">>;

/** Returns a function that calls the admin API of the running server. It never uses a proxy. */
export function createAdminClient(flags: ConfigFlags) {
  const access = loadAdminAccess(flags);
  const { host: listenHost = "127.0.0.1", port } = access.address;
  if (port === 0)
    throw new CommandError("addr has port 0; pass the address from the server's log with -addr");
  const host = LOOPBACK_BY_WILDCARD[listenHost] ?? listenHost;
  const addr = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const { token, origin } = loadAdminToken(access);

  return async <Key extends keyof AdminApi>(
    endpoint: Key,
    input?: ApiRequest<Key>,
  ): Promise<AdminApi[Key]["response"]> => {
    const [method, path] = endpoint.split(" ") as ["GET" | "POST", string];
    const { query, body } = (input ?? {}) as { query?: Record<string, unknown>; body?: unknown };
    const client = new Client(`http://${addr}`, { headersTimeout: TIMEOUTS_MS[method] });
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await client
      .request({ method, path, query, headers, body: JSON.stringify(body), reset: true })
      .catch(({ code, message }: NodeJS.ErrnoException) => {
        const cause = code === "ECONNREFUSED" ? "connection refused" : message;
        const hint = "Check that the server is running, or pass its address with -addr";
        throw new CommandError(`cannot reach alertyG at ${addr}: ${cause}. ${hint}`);
      });
    const { statusCode } = response;
    const json = await response.body.json().catch(() => undefined);
    if (statusCode === 401) throw new CommandError(`the server at ${addr} rejected the token from ${origin}`);
    if (statusCode === 200 && json) return json as AdminApi[Key]["response"];
    const cause = (json as Partial<ErrorResponse> | undefined)?.error ?? "not an alertyG response";
    throw new CommandError(
      `the server at ${addr} returned status ${statusCode}: ${sanitizeForTerminal(String(cause))}`,
    );
  };
}

function loadAdminToken({ adminToken, dataDir }: AdminAccess): { token: string; origin: string } {
  if (adminToken) return { token: adminToken.reveal(), origin: "admin_token" };
  const file = getAdminTokenPath(dataDir);
  try {
    return { token: readAdminToken(file), origin: file };
  } catch (error) {
    throw new CommandError(
      `cannot read the admin token in ${file}: ${formatFileError(error)}. ` +
        "Run this command as the server's user in the server's working directory, or pass -data_dir",
    );
  }
}
