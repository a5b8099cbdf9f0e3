import type { Hono } from "hono";
import { createAssetResponse, createPageResponse } from "./pages.ts";
import type { HonoEnv } from "./request.ts";

const STYLES = ["base", "shell", "lists", "views", "chat"];

/** Serves the console's page and assets. Assets are read for each request, so they use no memory while idle. */
export function addConsoleRoutes(app: Hono<HonoEnv>): void {
  app.get("/console", (context) => {
    // URLs are relative, because a proxy may serve the console under any path prefix.
    const base = new URL(context.req.url).pathname.endsWith("/") ? "./" : "console/";
    return createPageResponse({
      title: "alertyG",
      icon: `${base}styles/icon.svg`,
      styles: STYLES.map((name) => `${base}styles/${name}.css`),
      script: `${base}main.js`,
    });
  });
  app.get("/console/:name{.+}", async (context) => {
    return (await createAssetResponse("console", context.req.param("name"))) ?? context.notFound();
  });
}
