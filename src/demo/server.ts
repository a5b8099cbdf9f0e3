import { Hono } from "hono";
import { createAssetResponse, createPageResponse } from "../http/pages.ts";
import type { HonoEnv } from "../http/request.ts";
import type { DemoState, MockStatus, ScenarioName } from "./demo-state.ts";
import type { MockChatSpace } from "./mock-chat-space.ts";

export const WEBHOOK_PATH = "/v1/spaces/demo/messages";

interface DemoServerOptions {
  readonly space: MockChatSpace;
  /** Called for each `GET /feed`. */
  onPoll(): Pick<DemoState, "lastScenario" | "acceptedCount" | "waitingCount" | "consoleUrl">;
  runScenario(scenario: ScenarioName): Promise<void>;
}

/** Serves the mock webhook, and the page that displays its messages. */
export function createDemoServer({ space, onPoll, runScenario }: DemoServerOptions): Hono<HonoEnv> {
  const app = new Hono<HonoEnv>();
  // /feed contains the admin token, so cross-origin requests and DNS rebinding must be rejected.
  app.use(async (context, next) => {
    const { hostname, origin } = new URL(context.req.url);
    const isSameOrigin =
      ["127.0.0.1", "localhost"].includes(hostname) && (context.req.header("origin") ?? origin) === origin;
    if (isSameOrigin) return next();
    return context.json({ error: "the demo accepts only same-origin requests to 127.0.0.1" }, 403);
  });
  app.post(WEBHOOK_PATH, async ({ req }) =>
    space.handleRequest(await req.text(), Boolean(req.query("messageReplyOption"))),
  );
  app.get("/", () =>
    createPageResponse({
      title: "alertyG demo",
      icon: "console/styles/icon.svg",
      styles: ["console/styles/base.css", "console/styles/chat.css", "demo/browser/demo.css"],
      script: "demo/browser/demo-page.js",
    }),
  );
  for (const directory of ["console", "demo/browser"] as const) {
    app.get(`/${directory}/:name{.+}`, async (context) => {
      return (await createAssetResponse(directory, context.req.param("name"))) ?? context.notFound();
    });
  }
  app.get("/feed", (context) => {
    const { status: mockStatus, rateLimitedCount } = space;
    const messages = space.getMessagesAfter(Number(context.req.query("after")) || 0);
    const state: DemoState = { ...onPoll(), messages, mockStatus, rateLimitedCount };
    return context.json(state, 200, { "cache-control": "no-store" });
  });
  app.post("/scenarios/:name{(?:firing|resolution|storm)}", async (context) => {
    await runScenario(context.req.param("name") as ScenarioName);
    return context.body(null, 204);
  });
  app.post("/status/:status{(?:up|down|deleted)}", (context) => {
    space.status = context.req.param("status") as MockStatus;
    return context.body(null, 204);
  });
  return app;
}
