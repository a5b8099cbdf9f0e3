import { Hono } from "hono";
import type { Bridge } from "../bridge/bridge.ts";
import { type AdminOptions, addAdminRoutes } from "./admin/api.ts";
import { addConsoleRoutes } from "./console.ts";
import { addHealthRoutes } from "./health.ts";
import { addIngestRoutes } from "./ingest.ts";
import type { HonoEnv } from "./request.ts";

export function createRoutes(bridge: Bridge, admin?: AdminOptions): Hono<HonoEnv> {
  const app = new Hono<HonoEnv>({ strict: false });
  addIngestRoutes(app, bridge);
  addHealthRoutes(app, bridge);
  // Prometheus requests this path if alertyG is mistakenly configured as an Alertmanager.
  app.post("/api/v2/alerts", (context) =>
    context.json({ error: "this is not an Alertmanager; point Alertmanager's webhook at /dispatch" }, 404),
  );
  if (admin) {
    addAdminRoutes(app, bridge, admin);
    addConsoleRoutes(app);
  }
  app.notFound((context) => {
    const routePath = context.req.path.replace(/^\/hooks\/[^/]+$/, "/hooks/:source");
    const allowed = app.routes.filter(({ path }) => path === routePath).map(({ method }) => method);
    if (allowed.length > 0) {
      return context.json({ error: `expected ${allowed.join(" or ")}` }, 405, { allow: allowed.join(", ") });
    }
    return context.json({ error: "unknown path; Alertmanager's webhook is /dispatch" }, 404);
  });
  // Alertmanager retries after a 5xx response.
  app.onError((error, context) => {
    bridge.log.error({ err: error }, "a request failed");
    return context.json({ error: "internal error; see the log for the cause" }, 500);
  });
  return app;
}
