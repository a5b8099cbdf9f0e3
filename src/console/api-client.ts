import type { AdminApi, ErrorResponse } from "../http/admin/api-types.ts";
import { tryParseJson } from "./json.ts";

// This module is served at PREFIX/console/api-client.js, where a reverse proxy may add any PREFIX.
const BASE_URL = new URL("..", import.meta.url);
const TIMEOUT_MS = 30_000;

/** Per-tab storage. Keys include the base path, because services on one origin share `sessionStorage`. */
export const tabStorage = {
  get: (name: string): string | null => sessionStorage.getItem(BASE_URL.pathname + name),
  set: (name: string, value: string): void => sessionStorage.setItem(BASE_URL.pathname + name, value),
  clear(): void {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith(BASE_URL.pathname) && !key.includes("/", BASE_URL.pathname.length))
        sessionStorage.removeItem(key);
    }
  },
};

export class ApiError extends Error {
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

type ApiRequest<Key extends keyof AdminApi> = Omit<AdminApi[Key], "response"> & { readonly id?: number };

/** Throws an `ApiError`. */
export async function callApi<Key extends keyof AdminApi>(
  endpoint: Key,
  request: ApiRequest<Key>,
): Promise<AdminApi[Key]["response"]> {
  const { id, query = {}, body } = request as { id?: number; query?: object; body?: object };
  const [method, path = ""] = endpoint.split(" ");
  const url = new URL(`.${path.replace(":id", String(id))}`, BASE_URL);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
  const throwNoResponse = (): never => {
    throw new ApiError(0, "alertyG is not responding.");
  };
  const response = await fetch(url, {
    method,
    headers: { authorization: `Bearer ${tabStorage.get("token")}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(throwNoResponse);
  const json = tryParseJson(await response.text().catch(throwNoResponse));
  if (response.ok && json !== undefined) return json as AdminApi[Key]["response"];
  const { status } = response;
  const cause = (json as ErrorResponse | undefined)?.error;
  throw new ApiError(status, cause ?? `The response (status ${status}) is not from alertyG.`);
}
