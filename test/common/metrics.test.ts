import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createBridge } from "../../src/library/index.ts";
import { createTempDirectory } from "../config/fixtures.ts";

test("docs/metrics.md lists every metric of a new bridge, with its type and labels", async () => {
  const page = readFileSync(new URL("../../docs/metrics.md", import.meta.url), "utf8");
  const documented = [...page.matchAll(/^\| `(alertyg_\w+)` +\| (\w+) +\|([^|]*)\|/gm)].map(
    ([, name, type, labels]) => `${name} ${type} ${labels.match(/\w+/g) ?? ""}`,
  );
  const application = { data_dir: createTempDirectory() };
  const bridge = createBridge({ application, routes: { devops: { webhook_url: "stdout:" } } });
  onTestFinished(() => bridge.stop());
  await bridge.start();
  const text = await (await bridge.app.request("/metrics")).text();
  const actual = [...text.matchAll(/^# TYPE (alertyg_\w+) (\w+)$/gm)].map(([, name, type]) => {
    const [, labels = ""] = new RegExp(`^${name}(?:_count)?(?:\\{(.*)\\})? `, "m").exec(text);
    return `${name} ${type} ${labels.match(/\w+(?==)/g) ?? ""}`;
  });
  expect(documented.sort()).toEqual(actual.sort());
});
