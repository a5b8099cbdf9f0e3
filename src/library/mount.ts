import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { Logger } from "../common/logger.ts";

const PATHS = ["dispatch", "hooks", "health", "healthz", "metrics"];
const ADMIN_PATHS = ["api", "console"];
const BODY_CONSUMED_MESSAGE = "a middleware has read the body and kept no copy; mount alertyG before it";

export interface MountOptions {
  /** Returns undefined until the bridge has started. */
  readonly getRoutes: () => { fetch(request: Request): Response | Promise<Response> } | undefined;
  readonly hasAdmin: boolean;
  readonly log: Logger;
}

/**
 * Creates the app that a host mounts. It forwards a new request without the mount prefix and without Node's
 * `IncomingMessage`, whose stream and headers the host's middleware may have read or replaced.
 */
export function createMount({ getRoutes, hasAdmin, log }: MountOptions): Hono {
  async function forwardRequest(context: Context): Promise<Response> {
    const service = getRoutes();
    if (!service) return context.json({ error: "alertyG has not started" }, 503, { "retry-after": "5" });
    const { method, headers } = context.req.raw;
    const body = method === "GET" || method === "HEAD" ? null : await getBody(context);
    if (body === undefined) {
      log.error(BODY_CONSUMED_MESSAGE);
      // Alertmanager retries after a 5xx status.
      return context.json({ error: BODY_CONSUMED_MESSAGE }, 500);
    }
    const url = new URL(context.req.url);
    // The helpers of hono/route fail on a context from another copy of hono, which the host may have.
    const subpathLength = context.req.param("alertygSubpath")?.split("/").length ?? 0;
    const trailingLength = Math.max(subpathLength, url.pathname.endsWith("/") ? 1 : 0);
    url.pathname = url.pathname
      .split("/")
      .slice(-1 - trailingLength)
      .join("/");
    return service.fetch(new Request(url, { method, headers, body, duplex: "half" }));
  }

  const app = new Hono();
  for (const name of hasAdmin ? [...PATHS, ...ADMIN_PATHS] : PATHS) {
    for (const suffix of ["", "/", "/:alertygSubpath{.+}"]) app.all(`/${name}${suffix}`, forwardRequest);
  }
  return app;
}

/** Returns undefined if the body was consumed. An unread body stays a stream, so size limits apply early. */
async function getBody({ req, env }: Context): Promise<ReadableStream | ArrayBuffer | null | undefined> {
  const wasRead = req.raw.bodyUsed || (env as Partial<HttpBindings> | undefined)?.incoming?.readableDidRead;
  if (!wasRead) return req.raw.body;
  const cached = await req.arrayBuffer().catch(() => undefined);
  return cached?.byteLength ? cached : undefined;
}
