import { createGitHubHeaders } from "../../test/sources/github-examples.ts";
import { AdminClient } from "../../test/support/admin-client.ts";
import { Alertyg } from "../../test/support/alertyg.ts";
import { readCpuMs } from "../resource-usage.ts";
import { Sink } from "../sink.ts";
import { generateHost, HOST_PATTERN } from "../workload.ts";
import {
  createLargeConfig,
  createPodPayload,
  createReviewRequest,
  generateText,
  SECRET,
} from "./features-inputs.ts";
import type { FeatureSetup } from "./features-sizes.ts";

// Linux counts CPU time in ticks of 10 ms, so this is 20 ticks.
const MIN_MEASURED_CPU_MS = 200;

/** Measures the server's mean CPU time per call, after one warm-up call. */
function createMeasure(alertyg: Alertyg, call: () => Promise<unknown>): () => Promise<number> {
  return async () => {
    await call();
    const beforeMs = readCpuMs(alertyg.process.pid);
    for (let callCount = 1; ; callCount++) {
      await call();
      alertyg.responses.length = 0;
      const spentMs = readCpuMs(alertyg.process.pid) - beforeMs;
      if (spentMs >= MIN_MEASURED_CPU_MS) return spentMs / callCount;
    }
  };
}

export const setUpIngestRequests: FeatureSetup = async (sizeFactor, use) => {
  const sink = use(await new Sink().listen());
  const config = createLargeConfig(20, sink.createRoutes(["all"]).all as string);
  const alertyg = await use(new Alertyg({ config })).start();

  async function deliver(path: string, body: string, headers = {}): Promise<void> {
    const { status, text } = await alertyg.post(body, { path, headers });
    if (status !== 202) throw new Error(`${path} returned ${status}: ${text}`);
    await sink.waitForAlerts(body.match(HOST_PATTERN) ?? []);
  }
  const deliverGitHubEvent = (body: string, type: string) =>
    deliver("/hooks/github", body, {
      ...createGitHubHeaders("pull_request", body, SECRET),
      "content-type": type,
    });
  const createReviewBody = () => JSON.stringify(createReviewRequest(75 * sizeFactor));

  return {
    "a group of 20 pod alerts, from the request until delivery": createMeasure(alertyg, () =>
      deliver("/dispatch", JSON.stringify(createPodPayload(20 * sizeFactor, 20))),
    ),
    "a GitHub payload of 75 kB": createMeasure(alertyg, () =>
      deliverGitHubEvent(createReviewBody(), "application/json"),
    ),
    "the same as a form": createMeasure(alertyg, () =>
      deliverGitHubEvent(
        `payload=${encodeURIComponent(createReviewBody())}`,
        "application/x-www-form-urlencoded",
      ),
    ),
    "a message of 14 kB": createMeasure(alertyg, () => {
      const message = {
        title: "Отчёт",
        message: `${generateText(100 * sizeFactor)} ${generateHost()}`,
        system: "svc1",
      };
      return deliver("/hooks/ci", JSON.stringify({ ...message, tags: "env=prod" }), {
        "x-auth-token": SECRET,
      });
    }),
  };
};

export const setUpAdminRequests: FeatureSetup = async (sizeFactor, use) => {
  const sink = use(await new Sink().listen());
  const teamCount = 20 * sizeFactor;
  const alertyg = await use(
    new Alertyg({ config: createLargeConfig(teamCount, sink.createRoutes(["all"]).all as string) }),
  ).start();
  const adminClient = new AdminClient(alertyg);
  await alertyg.postAndExpectAccepted(createPodPayload(10 * sizeFactor));
  await alertyg.waitForEmptyQueues();
  const [{ id }] = await adminClient.searchHistory({});
  const createApiMeasure = (path: string, body?: object) =>
    createMeasure(alertyg, () => adminClient.requestJson(path, body));
  const templates = { message: '{{ template "opsgenie.default.description" . }}' };
  return {
    "`/metrics` with 20 routes and 100 rules": createMeasure(alertyg, () => alertyg.getMetrics()),
    "`/api/status` with those": createApiMeasure("status"),
    "`/api/routing` with those": createApiMeasure("routing"),
    "`/api/templates` with those": createApiMeasure("templates"),
    "`/api/reload` of those": createApiMeasure("reload", {}),
    "`/api/routing/dry-run` of 20 alerts through those": createApiMeasure("routing/dry-run", {
      payload: createPodPayload(20 * sizeFactor, teamCount),
    }),
    "`/api/history/ID` of 10 alerts": createApiMeasure(`history/${id}`),
    "`/api/templates/preview` of them with default.tmpl": createApiMeasure("templates/preview", {
      id,
      destination: "team0",
      templates,
    }),
  };
};
