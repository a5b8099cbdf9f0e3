import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { lintRouting } from "../../src/routing/analysis/lint.ts";
import { createRouter } from "../../src/routing/router.ts";
import { SOURCE_TYPES } from "../../src/sources/registry.ts";
import { cloneExample } from "../sources/github-examples.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";

const getExamplePath = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));

const URLS = {
  DISCORD: "https://discord.com/api/webhooks/123456789012345678/SECRET",
  SLACK: "https://hooks.slack.com/services/T0001/B0001/SECRET",
  TEAMS: "https://a.b.environment.api.powerplatform.com/powerautomate/workflows/1?sig=SECRET",
  REDIS: "redis://:SECRET@127.0.0.1:6379",
  CHAT: "https://chat.googleapis.com/v1/spaces/AAAA/messages?key=k3y-of-example&token=SECRET",
};

/** Loads the example with a valid value in each environment variable that it references. */
function loadExample(name) {
  const variables = readFileSync(getExamplePath(name), "utf8").match(/(?<=_env = ")\w+/g) ?? [];
  const env = Object.fromEntries(
    variables.map((variable) => [
      variable,
      (URLS[variable.split("_")[0]] ?? "SECRET").replace("SECRET", "s3cr3t-of-example"),
    ]),
  );
  const config = loadConfig({ config: getExamplePath(name) }, env);
  const router = createRouter(config);
  const getDestinations = (source, payload) =>
    router
      .route(config.sources.get(source).type.parseSavedPayload(payload, source))
      .targets.map(({ destination }) => destination);
  return { config, warnings: lintRouting(router, config), destinationsOf: getDestinations };
}

const NAMES = readdirSync(getExamplePath("")).filter((name) => name.endsWith(".toml"));

test("every source type has an example", () => {
  const sources = NAMES.flatMap((name) => [...loadExample(name).config.sources.values()]);
  expect(new Set(sources.map(({ type }) => type.name))).toEqual(new Set(SOURCE_TYPES.keys()));
});

test.each(NAMES)("%s loads without a warning", (name) => {
  expect(loadExample(name).warnings).toEqual([]);
});

test("review-requests.toml routes review requests for me, except Dependabot's", () => {
  const { destinationsOf: getDestinations } = loadExample("review-requests.toml");
  const createReviewRequest = (sender, reviewer) => ({
    ...cloneExample("pull_request", "review_requested"),
    sender: { login: sender },
    requested_reviewer: { login: reviewer },
  });
  expect(getDestinations("github", createReviewRequest("hubot", "octocat"))).toEqual(["reviews"]);
  expect(getDestinations("github", createReviewRequest("dependabot[bot]", "octocat"))).toEqual([]);
  expect(getDestinations("github", createReviewRequest("octocat", "hubot"))).toEqual([]);
  expect(getDestinations("github", cloneExample("pull_request", "opened"))).toEqual([]);
});

test("ci-messages.toml notifies the on-call destination only of a failure in production", () => {
  const { destinationsOf: getDestinations } = loadExample("ci-messages.toml");
  const message = JSON.parse(readFileSync(getExamplePath("message.json"), "utf8"));
  expect(getDestinations("ci", message)).toEqual(["builds", "on-call"]);
  expect(getDestinations("ci", { ...message, tags: "env=staging" })).toEqual(["builds"]);
  expect(getDestinations("ci", { ...message, severity: "debug" })).toEqual([]);
});

test("team.toml sends alerts and events to their readers", () => {
  const { destinationsOf: getDestinations } = loadExample("team.toml");
  const page = createPayload(
    createFiringAlert("Down", { channel: "database", severity: "critical", cluster: "prod-eu" }),
  );
  expect(getDestinations("grafana", page)).toEqual(["database", "on-call", "tickets"]);
  const run = cloneExample("workflow_run", "completed");
  Object.assign(run.workflow_run, { conclusion: "failure", head_branch: "main" });
  expect(getDestinations("github", run)).toEqual(["developers"]);
  expect(getDestinations("github", cloneExample("release", "published"))).toEqual([
    "developers",
    "devops",
    "managers",
  ]);
});
