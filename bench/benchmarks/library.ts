import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type * as Library from "../../src/library/index.ts";
import { createFiringAlert, createPayload } from "../../test/support/payloads.ts";
import { type Benchmark, computeMedian, type Measurement, withCleanup } from "../benchmark.ts";
import { Sink } from "../sink.ts";
import { generateHost } from "../workload.ts";

const SMALL_ALERT_COUNT = 10;
const CALLS_PER_ROUND = 40;

const importLibrary = (): Promise<typeof Library> =>
  import(new URL("../../dist/library/index.js", import.meta.url).href);

/** The median time of one call with a small group, and with one ten times as large. */
async function measureCall(
  description: string,
  roundCount: number,
  sink: Sink,
  call: (notification: Library.AlertGroup) => Promise<unknown>,
): Promise<Measurement[]> {
  const sizes = [SMALL_ALERT_COUNT, 10 * SMALL_ALERT_COUNT].map((alertCount) => ({
    alertCount,
    timesMs: [] as number[],
  }));
  // The first round warms up.
  for (let callIndex = -CALLS_PER_ROUND; callIndex < roundCount * CALLS_PER_ROUND; callIndex++) {
    for (const { alertCount, timesMs } of sizes) {
      const hosts = Array.from({ length: alertCount }, generateHost);
      const payload = createPayload(hosts.map((instance) => createFiringAlert("NodeHighLoad", { instance })));
      const startedMs = performance.now();
      await call({ ...payload, groupKey: hosts[0] });
      if (callIndex >= 0) timesMs.push(performance.now() - startedMs);
      await sink.waitForAlerts(hosts);
    }
  }
  const [small = 0, large = 0] = sizes.map(({ timesMs }) => computeMedian(timesMs));
  return [
    {
      description: `${description}: ${SMALL_ALERT_COUNT} alerts, and ${10 * SMALL_ALERT_COUNT}`,
      target: "at most 10 ×",
      alertyg: `${small.toFixed(2)} ms and ${large.toFixed(2)} ms: ${(large / small).toFixed(1)} ×`,
      isMet: large <= 10 * small,
    },
  ];
}

const createDestinations = (sink: Sink) => ({
  devops: { webhook_url: sink.createRoutes(["devops"]).devops, min_interval: "0s" },
});

export const LIBRARY_BENCHMARKS: Record<string, Benchmark> = {
  "library-send": ({ roundCount }) =>
    withCleanup(async (use) => {
      const { send } = await importLibrary();
      const sink = use(await new Sink().listen());
      return measureCall("`send`, until delivery", roundCount, sink, (notification) =>
        send(notification, createDestinations(sink)),
      );
    }),
  "library-enqueue": ({ roundCount }) =>
    withCleanup(async (use) => {
      const { createBridge } = await importLibrary();
      const sink = use(await new Sink().listen());
      const directory = mkdtempSync(join(tmpdir(), "alertyg-bench-"));
      use({ close: () => rmSync(directory, { recursive: true }) });
      const bridge = createBridge({ application: { data_dir: directory }, routes: createDestinations(sink) });
      use({ close: bridge.stop });
      await bridge.start();
      return measureCall("`enqueue`, until it is synced", roundCount, sink, bridge.enqueue);
    }),
};
