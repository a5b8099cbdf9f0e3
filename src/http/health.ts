import type { Hono } from "hono";
import type { Bridge } from "../bridge/bridge.ts";
import type { HonoEnv } from "./request.ts";

export function addHealthRoutes(app: Hono<HonoEnv>, bridge: Bridge): void {
  app.get("/healthz", (context) => context.json({ status: "ok" }));

  app.get("/health", (context) => {
    const { phase, store } = bridge;
    if (phase !== "ready") return context.json({ status: phase, error: `alertyG is ${phase}` }, 503);
    if (store.isAvailable) return context.json({ status: "ok" });
    return context.json({ status: "store_unavailable", error: "the store cannot write" }, 503);
  });

  app.get("/metrics", async (context) => {
    const { store, metrics } = bridge;
    const stats = await store.getQueueStats().catch(() => undefined);
    return context.body(await metrics.renderMetrics(stats), 200, { "content-type": metrics.contentType });
  });
}
