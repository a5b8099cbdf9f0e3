import { setTimeout as sleep } from "node:timers/promises";
import {
  type Benchmark,
  computeMedian,
  formatCount,
  formatMilliseconds,
  type Measurement,
  withCleanup,
} from "../benchmark.ts";
import { postAll } from "../sender.ts";
import { Sink } from "../sink.ts";
import { createLoad, generateChannels } from "../workload.ts";

const WEBHOOKS = generateChannels(50);
const NOTIFICATION_COUNT = 100_000;
const BATCH_SIZE = 10_000;

const measureSearch: Benchmark = ({ alertyg, roundCount }) =>
  withCleanup(async (use) => {
    const sink = use(await new Sink().listen());
    const { url, adminToken } = use(
      await alertyg.start({ routes: sink.createRoutes(WEBHOOKS), isUnthrottled: true }),
    );
    let oldest: string | undefined;
    for (let storedCount = 0; storedCount < NOTIFICATION_COUNT; storedCount += BATCH_SIZE) {
      const { requests, hosts } = createLoad({ groupCount: BATCH_SIZE, channels: WEBHOOKS });
      oldest ??= hosts[0];
      await postAll(url, requests);
      await sink.waitForAlerts(hosts);
    }

    async function measureQueryMs(text: string, expected: number): Promise<number> {
      const startMs = performance.now();
      const headers = { authorization: `Bearer ${adminToken}` };
      const response = await fetch(`${url}/api/history?q=${encodeURIComponent(text)}`, { headers });
      const { entries, next } = await response.json();
      // An incomplete response would be fast for the wrong reason.
      if (entries.length !== expected || next)
        throw new Error(`"${text}" found ${entries.length}, next ${next}`);
      return performance.now() - startMs;
    }

    const measurements: Measurement[] = [];
    for (const [description, text, expected] of [
      ["the oldest, by a label", `instance=${oldest}:9100`, 1],
      ["a text that matches nothing", "etcd-leader", 0],
      ["a Cyrillic text that matches nothing", "сервер", 0],
    ] as const) {
      const timesMs: number[] = [];
      for (let round = 0; round < roundCount; round++) timesMs.push(await measureQueryMs(text, expected));

      let isSearching = true;
      const searching = measureQueryMs(text, expected).finally(() => {
        isSearching = false;
      });
      let maxHealthLatencyMs = 0;
      while (isSearching) {
        const startMs = performance.now();
        await (await fetch(`${url}/healthz`)).text();
        maxHealthLatencyMs = Math.max(maxHealthLatencyMs, performance.now() - startMs);
        await sleep(1);
      }
      await searching;
      measurements.push({
        description: `Search of ${formatCount(NOTIFICATION_COUNT)} notifications: ${description}`,
        target: "under 200 ms",
        alertyg: `${formatMilliseconds(computeMedian(timesMs))}; other requests wait up to ${formatMilliseconds(maxHealthLatencyMs)}`,
        isMet: computeMedian(timesMs) < 200,
      });
    }
    return measurements;
  });

export const SEARCH_BENCHMARKS = { search: measureSearch };
