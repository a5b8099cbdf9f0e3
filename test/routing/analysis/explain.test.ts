import * as fc from "fast-check";
import { expect, test } from "vitest";
import { explainRouting } from "../../../src/routing/analysis/explain.ts";
import { buildRoutingMatrix } from "../../../src/routing/analysis/matrix.ts";
import {
  createGroup,
  createMessage,
  createRoutingFixture,
  getAlertIndexesByDestination,
  SOURCES,
} from "../fixtures.ts";

const { constantFrom, dictionary, option, record, subarray } = fc;
const createOptional = (arbitrary) => option(arbitrary, { nil: undefined, freq: 2 });
const value = constantFrom("a", "b", "ab", "A", "");
const labels = dictionary(constantFrom("x", "y", "channel"), value, { maxKeys: 3 });
const pattern = record({ regex: constantFrom("a.*", ".*b", ".+", "a?", "(?i)a", "[ab]") });
const conditions = dictionary(
  constantFrom("x", "y", "channel"),
  fc.array(fc.oneof(value, pattern), { maxLength: 2 }),
  { maxKeys: 2 },
);
const rule = record({
  sources: subarray(["dispatch", "ci"]),
  types: subarray(["alert", "message"]),
  where: conditions,
  unless: conditions,
  to: subarray(["a", "c", "d"], { minLength: 1 }),
});
const notification = fc.oneof(
  fc
    .tuple(fc.array(labels, { minLength: 1, maxLength: 5 }), value)
    .map(([sets, receiver]) => createGroup(sets, { receiver })),
  labels.map((tags) => createMessage({ tags: Object.entries(tags).map((pair) => pair.join("=")) })),
);

/** A reference implementation of the documented rule semantics, without an index. */
function matchesRule({ sources, types, where, unless }, { source, event }, alert) {
  const matchesCondition = ([name, items]) => {
    const actual = alert.labels[name] ?? "";
    const foldCase = (text) => (event ? text.toLowerCase() : text);
    return items.some((item) =>
      typeof item === "string"
        ? foldCase(item) === foldCase(actual)
        : new RegExp(
            `^(?:${item.regex.replace("(?i)", "")})$`,
            item.regex.startsWith("(?i)") ? "i" : "",
          ).test(actual),
    );
  };
  const getConditions = (table) => Object.entries(table).filter(([, items]) => items.length > 0);
  const matchesList = (list, name) => list.length === 0 || list.includes(name);
  return (
    matchesList(sources, source) &&
    matchesList(types, event?.type ?? "alert") &&
    getConditions(where).every(matchesCondition) &&
    !getConditions(unless).some(matchesCondition)
  );
}

test("the explanation, the routing and the reference implementation agree", async () => {
  const cases = fc.tuple(
    fc.array(rule, { maxLength: 8 }),
    createOptional(constantFrom("b")),
    fc.array(notification, { minLength: 5 }),
    createOptional(value),
  );
  await fc.assert(
    fc.property(cases, ([rules, fallback_route, notifications, routeName]) => {
      const { router } = createRoutingFixture({
        routes: ["a", "b"],
        destinations: ["c", "d"],
        sources: SOURCES,
        application: { fallback_route },
        rules: { ...rules },
      });
      for (const sample of notifications) {
        const explanation = explainRouting(router, sample, routeName);
        const { "": unrouted, ...routed } = getAlertIndexesByDestination(router, sample, routeName);
        const allIndexes = sample.alerts.map((_, index) => index);
        expect(JSON.parse(JSON.stringify(explanation))).toStrictEqual(explanation);
        expect(explanation.unrouted?.alerts).toEqual(unrouted);
        for (const name of "abcd") {
          const matches = explanation.verdicts.filter(
            ({ to, alerts }) => to.includes(name) && alerts.length > 0,
          );
          expect(allIndexes.filter((index) => matches.some(({ alerts }) => alerts.includes(index)))).toEqual(
            routed[name] ?? [],
          );
          const { via = [] } =
            explanation.destinations.find((destination) => destination.name === name) ?? {};
          expect(via.toSorted()).toEqual(matches.map(({ key }) => key).sort());
        }
        for (const [index, ruleConfig] of rules.entries()) {
          const { alerts, why, whyNot } = explanation.verdicts.find(({ key }) => key === `rules.${index}`);
          expect(alerts).toEqual(
            allIndexes.filter((alertIndex) => matchesRule(ruleConfig, sample, sample.alerts[alertIndex])),
          );
          const mismatchPattern = /, not |where requires|unless excludes/;
          expect(why !== undefined && !mismatchPattern.test(why)).toBe(alerts.length > 0);
          expect(mismatchPattern.test(whyNot ?? "")).toBe(alerts.length < allIndexes.length);
        }
        // Every alert is either routed or reported as unrouted.
        if (!sample.event)
          expect(new Set([unrouted ?? [], ...Object.values(routed)].flat()).size).toBe(allIndexes.length);
      }
    }),
    { seed: 5, numRuns: 100 },
  );
});

const { router, config } = createRoutingFixture({
  routes: ["devops"],
  destinations: ["pager"],
  sources: SOURCES,
  application: { fallback_route: "devops" },
  rules: {
    page: {
      sources: ["dispatch", "ci"],
      where: { severity: "critical" },
      unless: { system: "test" },
      to: "pager",
    },
    reviews: { types: "pull_request", where: { requested_team: "ops" }, to: "devops" },
  },
});

test("gives a match reason for one alert and a mismatch reason for another", () => {
  const group = createGroup([{ channel: "devop", severity: "critical" }, { channel: "devops" }]);
  expect(explainRouting(router, group).verdicts.map(({ key, why, whyNot }) => [key, why, whyNot])).toEqual([
    ["routes.devops", 'the label channel is "devops"', 'the label channel is "devop"'],
    [
      "application.fallback_route",
      'the label channel is "devop", and there is no such route',
      'the route "devops" matches it',
    ],
    [
      "rules.page",
      'the source is dispatch; severity is "critical"; unless does not apply',
      'severity is missing, but where requires "critical"',
    ],
    ["rules.reviews", undefined, "the type is alert, not pull_request"],
  ]);
});

test("a label in a reason is truncated, and its control characters are escaped", () => {
  const [{ whyNot }] = explainRouting(
    router,
    createGroup([{ channel: `\u001b[2J\u009b${"x".repeat(500)}` }]),
  ).verdicts;
  expect(whyNot).toBe(`the label channel is "\\u001b[2J\ufffd${"x".repeat(75)}…"`);
});

function getMatrixRows(source) {
  const { axis, severities, rows } = buildRoutingMatrix(router, config.sources.get(source));
  const formatCell = (cell) =>
    cell && [...cell.destinations, ...cell.possibly.map((name) => `${name}?`)].join();
  return [[axis, ...severities], ...rows.map(({ name, cells }) => [name, ...cells.map(formatCell)])];
}

test("the matrix of alerts is by channel", () => {
  expect(getMatrixRows("dispatch")).toEqual([
    ["channel", "critical", "warning", "info"],
    ["devops", "devops,pager", "devops", "devops"],
    ["(other)", "devops,pager", "devops", "devops"],
    ["(none)", "pager", "devops", "devops"],
  ]);
});

test("the matrix of messages is by the systems that rules name", () => {
  expect(getMatrixRows("ci")).toEqual([
    ["system", "critical", "warning", "info"],
    ["test", "", "", ""],
    ["(other)", "pager", "", ""],
  ]);
});

test("the matrix of GitHub is by type, and marks what depends on other attributes", () => {
  expect(getMatrixRows("github").filter(([type]) => /\.(opened|review_requested)/.test(type))).toEqual([
    ["pull_request.opened", "", null, null],
    ["pull_request.review_requested", "devops?", null, null],
  ]);
});
