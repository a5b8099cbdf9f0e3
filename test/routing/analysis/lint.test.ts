import { expect, test } from "vitest";
import { lintRouting } from "../../../src/routing/analysis/lint.ts";
import { createRoutingFixture, SOURCES } from "../fixtures.ts";

function getWarnings(options) {
  const { router, config } = createRoutingFixture({
    routes: ["a"],
    application: { fallback_route: "a" },
    ...options,
  });
  return lintRouting(router, config).map(({ key, message }) => `${key}: ${message}`);
}

const getRuleWarnings = (rule) =>
  getWarnings({ sources: SOURCES, rules: { all: { to: "a" }, r: { ...rule, to: "a" } } });

test.each([
  {},
  { types: "pull_request", where: { requested_team: "ops", draft: false } },
  { sources: "github", where: { tag: { regex: "v.*" } }, unless: { prerelease: true } },
  { types: "release", where: { Tag: "v1", prerelease: "FALSE", severity: ["info", "critical"] } },
  { sources: "github", unless: { draft: true, conclusion: "" } },
  { sources: "ci", where: { status: "failed" } },
  { where: { env: ["a", "b"] }, unless: { env: "a" } },
  { types: "alert", where: { env: "Prod" }, unless: { env: "prod" } },
])("has no warning for %j", (rule) => {
  expect(getRuleWarnings(rule)).toEqual([]);
});

test.each([
  [{ sources: "github", types: "message" }, 'none of its sources has the type "message"'],
  [
    { types: "release.publishd" },
    'none of its sources has the type "release.publishd"; did you mean "release.published"?',
  ],
  [
    { types: "release", where: { tags: "v1" } },
    'release.published has no attribute "tags"; did you mean "tag"?',
  ],
  [{ types: "release", where: { prerelease: "yes" } }, 'prerelease is always "true" or "false"'],
  [{ types: "alert", where: { status: "500" } }, 'status is always "firing" or "resolved"'],
  [
    { types: "alert", unless: { status: ["firing", "resolved"] } },
    "unless excludes every status that the rule would match",
  ],
  [
    { where: { env: ["a", "ab"] }, unless: { env: { regex: "a.*" } } },
    "unless excludes every env that the rule would match",
  ],
])("%j can never match", (rule, reason) => {
  expect(getRuleWarnings(rule)).toEqual([`rules.r: can never match: ${reason}`]);
});

test("reports the reason for the type that has the attribute", () => {
  expect(getRuleWarnings({ sources: "github", where: { conclusion: "failed" } })).toEqual([
    expect.stringMatching(/^rules.r: can never match: conclusion is always "success", "failure"/),
  ]);
});

test.each([
  [
    { types: "pull_request", unless: { sendr: "dependabot[bot]" } },
    'in unless, none of its types has the attribute "sendr"; did you mean "sender"?',
  ],
  [{ sources: "github", unless: { draft: "yes" } }, 'in unless, draft is never "yes"'],
  [
    { types: "workflow_run", where: { conclusion: ["failure", "timedout"] } },
    'in where, conclusion is never "timedout"; did you mean "timed_out"?',
  ],
  [
    { types: "alert", unless: { status: "resolve" } },
    'in unless, status is never "resolve"; did you mean "resolved"?',
  ],
])("%j can match, but has an ineffective condition", (rule, message) => {
  expect(getRuleWarnings(rule)).toEqual([`rules.r: ${message}`]);
});

test("warns about one unknown type among known ones", () => {
  expect(getRuleWarnings({ types: ["message", "push"] })).toEqual([
    'rules.r: none of its sources has the type "push"',
  ]);
});

test("a rule that can never match reaches no destination and uses no source", () => {
  const rules = { r: { sources: "github", where: { severity: "critical" }, to: "d" } };
  expect(getWarnings({ destinations: ["d"], sources: { github: SOURCES.github }, rules })).toEqual([
    expect.stringMatching(/^rules.r: can never match: severity is always/),
    expect.stringMatching(/^sources.github: no rule matches this source/),
    "destinations.d: no route or rule sends anything to this destination",
  ]);
});

test("warns about unrouted critical alerts, unless a fallback route or a rule matches them", () => {
  expect(getWarnings({ application: {} })).toEqual([
    expect.stringMatching(/^application.fallback_route: a critical alert/),
  ]);
  expect(
    getWarnings({ application: {}, rules: { r: { where: { severity: "critical" }, to: "a" } } }),
  ).toEqual([]);
});

test("warns about unrouted critical messages from a system that no rule names", () => {
  const rules = { r: { sources: "ci", where: { system: "argo" }, to: "a" } };
  expect(getWarnings({ sources: { ci: SOURCES.ci }, rules })).toEqual([
    expect.stringMatching(/^sources.ci: a critical message/),
  ]);
});

test("does not warn about alerts if only events are routed", () => {
  const rules = { r: { sources: "github", to: "d" } };
  expect(
    getWarnings({
      routes: [],
      application: {},
      destinations: ["d"],
      sources: { github: SOURCES.github },
      rules,
    }),
  ).toEqual([]);
});
