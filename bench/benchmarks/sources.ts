import { createHmac } from "node:crypto";
import { cloneExample, createGitHubHeaders } from "../../test/sources/github-examples.ts";
import { ALERTMANAGER_HEADERS, createFiringAlert, createPayload } from "../../test/support/payloads.ts";
import { type Benchmark, computeMedian, formatCount } from "../benchmark.ts";
import { computeRatios, formatRange, measureCpuCosts } from "../cpu-cost.ts";
import { serializeRequest } from "../sender.ts";
import { createLoad, generateChannels, generateHost, type Load } from "../workload.ts";

const WEBHOOKS = generateChannels(50);
const SECRET = "a-secret-for-the-benchmark";
const REQUESTS_PER_ROUND = 4000;

/** Returns a payload that contains `host`, and the headers that authenticate it. */
type RequestFactory = (host: string) => readonly [payload: object, headers: object];

function createSourceBenchmark(type: string, description: string, createRequest: RequestFactory): Benchmark {
  return async ({ alertyg, roundCount, scale }) => {
    const groupCount = Math.ceil(REQUESTS_PER_ROUND * scale);
    const createSourceLoad = (): Load => {
      const hosts = Array.from({ length: groupCount }, generateHost);
      const requests = hosts.map((host, index) => {
        const [payload, headers] = createRequest(host);
        return serializeRequest(
          payload,
          `/hooks/${type}?route=${WEBHOOKS[index % WEBHOOKS.length]}`,
          headers,
        );
      });
      return { hosts, requests };
    };
    const sections = { application: { open_dispatch: true }, sources: { [type]: { secret: SECRET } } };
    const common = { system: alertyg, channels: WEBHOOKS };
    const [sourceCostsMs = [], dispatchCostsMs = []] = await measureCpuCosts(
      [
        { ...common, sections, createLoads: () => [createSourceLoad()] },
        { ...common, createLoads: () => [createLoad({ groupCount, channels: WEBHOOKS })] },
      ],
      roundCount,
    );
    const ratios = computeRatios(sourceCostsMs, dispatchCostsMs);
    return [
      {
        description: `CPU to deliver ${description}, against one alert at /dispatch`,
        target: "",
        alertyg: `${formatCount((computeMedian(sourceCostsMs) * 1000) / groupCount)} µs: ${computeMedian(ratios).toFixed(2)} × (${formatRange(ratios)})`,
        isMet: undefined,
      },
    ];
  };
}

const opened = cloneExample("pull_request", "opened");
const openedKilobytes = Math.round(JSON.stringify(opened).length / 1000);

export const SOURCE_BENCHMARKS = {
  "source-github": createSourceBenchmark(
    "github",
    `a GitHub pull request of ${openedKilobytes} kB`,
    (host) => {
      const payload = { ...opened, pull_request: { ...opened.pull_request, title: `Replace ${host}` } };
      return [payload, createGitHubHeaders("pull_request", JSON.stringify(payload), SECRET)];
    },
  ),
  "source-message": createSourceBenchmark("message", "a JSON message", (host) => [
    {
      Title: `Deployed to ${host}`,
      Message: "All 6 pods are ready.",
      System: "argo",
      Tags: "env=prod,canary",
    },
    { "content-type": "application/json", "x-auth-token": SECRET },
  ]),
  "source-alertmanager": createSourceBenchmark(
    "alertmanager",
    "an alert with Grafana's signature",
    (host) => {
      const payload = createPayload(createFiringAlert("NodeHighLoad", { instance: host }), {
        groupBy: ["instance"],
      });
      const signature = createHmac("sha256", SECRET).update(JSON.stringify(payload)).digest("hex");
      return [payload, { ...ALERTMANAGER_HEADERS, "x-grafana-alerting-signature": signature }];
    },
  ),
};
