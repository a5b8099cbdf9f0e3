// A shop's own server with alertyG inside it. Alertmanager posts to /alerts/dispatch, and each order that is
// posted to /orders is announced. Both reach the chat at WEBHOOK_URL; critical alerts are also written to a file.
import { appendFile } from "node:fs/promises";
import { serve } from "@hono/node-server";
import { createBridge } from "alertyg";
import { Hono } from "hono";

const bridge = createBridge(
  {
    application: { fallback_route: "shop" },
    routes: { shop: { webhook_url: process.env.WEBHOOK_URL ?? "stdout:" } },
    destinations: {
      logbook: {
        send: ({ text }) => appendFile("logbook.txt", `${text}\n`),
        templates: { message: "{{ range .Alerts }}{{ words .Labels.alertname }}: {{ .Status }}\n{{ end }}" },
      },
    },
    rules: { critical: { where: { severity: "critical" }, to: "logbook" } },
  },
  { log: console, functions: { words: (name) => String(name).replace(/(?<=[a-z])(?=[A-Z])/g, " ") } },
);
await bridge.start();

const app = new Hono();
app.route("/alerts", bridge.app);
app.post("/orders", async (context) => {
  const { item } = /** @type {{ item: string }} */ (await context.req.json());
  const id = await bridge.enqueue({ title: `New order: ${item}` }, { route: "shop" });
  return context.json({ id }, 201);
});

const address = { hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) };
const server = serve({ fetch: app.fetch, ...address }, ({ port }) => console.log(`http://127.0.0.1:${port}`));

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, async () => {
    await bridge.stop();
    server.close();
  });
}
