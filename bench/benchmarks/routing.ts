import { hash } from "node:crypto";
import { buildConfig } from "../../src/config/build.ts";
import { createRouter, type Router } from "../../src/routing/router.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { createFiringAlert, createPayload } from "../../test/support/payloads.ts";
import { type Benchmark, computeMedian } from "../benchmark.ts";
import { computeRatios, formatRange } from "../cpu-cost.ts";

const RULE_COUNT = 1000;
const TARGET_MS = 0.2;
const ALERTS_PER_ROUND = 10_000;

/** Rule `n` matches the alerts of team `n`. Each factory is one common way to write such a rule. */
const LITERAL = [
  (n: number) => ({ where: { team: `team${n}` } }),
  (n: number) => ({
    where: { severity: "warning", namespace: [`ns${n}`, `ns${n}-canary`] },
    unless: { env: "dev" },
  }),
];
const REGEX = [
  (n: number) => ({ where: { pod: { regex: `svc${n}-.*` } } }),
  (n: number) => ({ where: { pod: { regex: `(?i).*SVC${n}-[a-z]+-\\d+` } } }),
  (n: number) => ({
    where: { severity: "warning", instance: { regex: `.+\\.c${n}\\.example\\.com(:\\d+)?` } },
  }),
  (n: number) => ({
    where: { namespace: { regex: `(ns|kube)${n}(-.+)?` } },
    unless: { pod: { regex: `.*-test${n}` } },
  }),
];

/** These overflow the DFA cache of an `RE2Set`, so they depend on the literal prefilter. */
const SUBSTRING = [(n: number) => ({ where: { container: { regex: `.*${getServiceName(n)}.*` } } })];

const getServiceName = (n: number) =>
  hash("sha256", `service ${n}`, "base64url")
    .replace(/[\W_\d]/g, "")
    .slice(0, 9);

function createRouterWithRules(ruleFactories: readonly ((n: number) => object)[]): Router {
  const rules = Array.from({ length: RULE_COUNT }, (_, n) => [
    `r${n}`,
    { ...ruleFactories[n % ruleFactories.length]?.(n), to: `d${n % 50}` },
  ]);
  const destinations = Array.from({ length: 50 }, (_, n) => [`d${n}`, { webhook_url: "stdout:" }]);
  return createRouter(
    buildConfig({ rules: Object.fromEntries(rules), destinations: Object.fromEntries(destinations) }),
  );
}

let alertCount = 0;

/** Every pod and instance is unique, so no result can be cached. */
function createAlert() {
  const id = ++alertCount;
  const n = (id * 7919) % RULE_COUNT;
  const labels = { team: `team${n}`, namespace: `ns${n}`, env: "prod", channel: undefined };
  return createFiringAlert("PodCrashLooping", {
    ...labels,
    pod: `svc${n}-web-${id}`,
    container: `${getServiceName(n)}-${hash("sha256", `${id}`).slice(0, 15)}`,
    instance: `h${id}.c${n}.example.com:9100`,
  });
}

/** Returns the CPU milliseconds per alert for each round, after one warm-up round. */
function measureRoutingMs(router: Router, alertsPerGroup: number, roundCount: number): number[] {
  return Array.from({ length: roundCount + 1 }, () => {
    const notifications = Array.from({ length: ALERTS_PER_ROUND / alertsPerGroup }, () =>
      parseAlertmanagerPayload(
        createPayload(Array.from({ length: alertsPerGroup }, createAlert)),
        "dispatch",
      ),
    );
    const before = process.cpuUsage();
    const routings = notifications.map((notification) => router.route(notification));
    const { user, system } = process.cpuUsage(before);
    const routedAlerts = routings.flatMap(({ targets }) =>
      targets.flatMap(({ notification }) => notification.alerts),
    );
    if (routedAlerts.length !== ALERTS_PER_ROUND)
      throw new Error(`The rules matched ${routedAlerts.length} of ${ALERTS_PER_ROUND} alerts`);
    return (user + system) / 1000 / ALERTS_PER_ROUND;
  }).slice(1);
}

function createRoutingBenchmark(kind: string, ruleFactories: readonly ((n: number) => object)[]): Benchmark {
  return async ({ roundCount }) => {
    const ms = computeMedian(measureRoutingMs(createRouterWithRules(ruleFactories), 1, roundCount));
    const description = `Routing a notification with 1,000 ${kind} rules`;
    return [
      { description, target: `under ${TARGET_MS} ms`, alertyg: `${ms.toFixed(3)} ms`, isMet: ms < TARGET_MS },
    ];
  };
}

const measureLargeGroup: Benchmark = async ({ roundCount }) => {
  const router = createRouterWithRules([...LITERAL, ...REGEX]);
  const ratios = computeRatios(
    measureRoutingMs(router, 5000, roundCount),
    measureRoutingMs(router, 500, roundCount),
  );
  return [
    {
      description: "Routing CPU per alert with ten times the group size (500, 5,000), 1,000 rules",
      target: "at most 1.5 ×",
      alertyg: `${computeMedian(ratios).toFixed(2)} × (${formatRange(ratios)})`,
      isMet: computeMedian(ratios) <= 1.5,
    },
  ];
};

export const ROUTING_BENCHMARKS = {
  "routing-literal": createRoutingBenchmark("literal", LITERAL),
  "routing-regex": createRoutingBenchmark("regex", REGEX),
  "routing-substring": createRoutingBenchmark("`.*word.*`", SUBSTRING),
  "routing-group": measureLargeGroup,
};
