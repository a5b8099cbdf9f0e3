import { expect, test } from "vitest";
import { Secret } from "../../src/common/secret.ts";
import { githubSourceType } from "../../src/sources/github/source.ts";
import { cloneExample, createGitHubHeaders, EXAMPLES } from "./github-examples.ts";

const SECRET = "It's a Secret to Everybody";
const { webhook } = githubSourceType.create({ secret: new Secret(SECRET) }, "github");

function handleRequest(body, headers) {
  webhook.authorize((name) => headers[name]);
  return webhook.parseBody(Buffer.from(body), (name) => headers[name]);
}

function parseEvent(event, payload) {
  const body = JSON.stringify(payload);
  return handleRequest(body, createGitHubHeaders(event, body, SECRET));
}

/** A reference model based on GitHub's payload documentation, independent of the source's code. */
function getExpectedSummary(name, payload) {
  const { action, repository, sender, pull_request: pull, release, workflow_run: run } = payload;
  const getCommonAttributes = () => ({
    repository: repository.full_name,
    private: `${repository.private}`,
    sender: sender.login,
  });
  if (
    name === "pull_request" &&
    /^(opened|reopened|ready_for_review|review_requested|closed)$/.test(action)
  ) {
    const { requested_reviewer: reviewer, requested_team: team } = payload;
    return {
      type: `pull_request.${action === "closed" && pull.merged ? "merged" : action}`,
      url: pull.html_url,
      attributes: {
        ...getCommonAttributes(),
        author: pull.user.login,
        base_branch: pull.base.ref,
        draft: `${pull.draft}`,
        ...(reviewer && { requested_reviewer: reviewer.login }),
        ...(team && { requested_team: team.slug }),
      },
    };
  }
  if (name === "release" && action === "published") {
    const attributes = {
      ...getCommonAttributes(),
      tag: release.tag_name,
      prerelease: `${release.prerelease}`,
    };
    return { type: "release.published", url: release.html_url, attributes };
  }
  if (name !== "workflow_run" || action !== "completed") return undefined;
  return {
    type: "workflow_run.completed",
    url: run.html_url,
    attributes: {
      ...getCommonAttributes(),
      workflow: payload.workflow.name,
      ...(run.conclusion && { conclusion: run.conclusion }),
      trigger: run.event,
      branch: run.head_branch,
      // Older payloads have no actor.
      actor: (run.actor ?? sender).login,
    },
  };
}

function summarizeNotification(notification) {
  if (notification === undefined) return undefined;
  const { severity: _, ...attributes } = notification.alerts[0].labels;
  return { type: notification.event.type, url: notification.event.url, attributes };
}

test("every example has the expected type, link and attributes, or is ignored", () => {
  const expected = EXAMPLES.map(({ name, payload }) => getExpectedSummary(name, payload));
  expect(new Set(expected.flatMap((summary) => summary?.type ?? [])).size).toBeGreaterThanOrEqual(7);
  expect(EXAMPLES.map(({ name, payload }) => summarizeNotification(parseEvent(name, payload)))).toEqual(
    expected,
  );
  // Without the header that names the event, as `alertyg route` reads a file.
  expect(
    EXAMPLES.map(({ payload }) =>
      summarizeNotification(githubSourceType.parseSavedPayload(payload, "github")),
    ),
  ).toEqual(expected);
});

test("no example has an attribute or a value that -check would report as impossible", () => {
  for (const { event, alerts } of EXAMPLES.flatMap(({ name, payload }) => parseEvent(name, payload) ?? [])) {
    const { attributes } = githubSourceType.schemas.find(({ type }) => type === event.type);
    for (const [name, value] of Object.entries(alerts[0].labels)) {
      expect(attributes[name].length > 0 ? attributes[name] : [value]).toContain(value);
    }
  }
});

test("accepts GitHub's published test vector, and rejects variations of it", () => {
  const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  const createHeaders = (text) => ({ "x-github-event": "ping", "x-hub-signature-256": text });
  expect(handleRequest("Hello, World!", createHeaders(signature))).toBeUndefined();
  expect(() => handleRequest("Hello, World?", createHeaders(signature))).toThrow("does not match");
  for (const wrong of [signature.slice(0, -2), `${signature}0`, "sha256=", signature.replace("7", "8")]) {
    expect(() => handleRequest("Hello, World!", createHeaders(wrong))).toThrow("does not match");
  }
});

test("checks the signature before it parses", () => {
  expect(() => handleRequest("{", createGitHubHeaders("release", "{", "another"))).toThrow("does not match");
  expect(() => handleRequest("{", createGitHubHeaders("release", "{", SECRET))).toThrow("not valid JSON");
});

test("parses a form body like a JSON body", () => {
  const payload = cloneExample("pull_request", "opened");
  payload.pull_request.title = "50% + a&b=c für 日本";
  const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
  const headers = {
    ...createGitHubHeaders("pull_request", body, SECRET),
    "content-type": "application/x-www-form-urlencoded",
  };
  expect(handleRequest(body, headers).event).toEqual(parseEvent("pull_request", payload).event);
});

test("a merge has its own type", () => {
  const payload = cloneExample("pull_request", "closed");
  Object.assign(payload.pull_request, { merged: true, number: 7, title: "Add a cache" });
  const { event, alerts } = parseEvent("pull_request", payload);
  expect([event.type, event.title, alerts[0].labels.severity]).toEqual([
    "pull_request.merged",
    `Pull request merged: ${payload.repository.full_name}#7 Add a cache`,
    "success",
  ]);
});

test("a review request for a team has its slug and no reviewer", () => {
  const { requested_reviewer: _, ...payload } = cloneExample("pull_request", "review_requested");
  const { labels } = parseEvent("pull_request", {
    ...payload,
    requested_team: { name: "Site Ops", slug: "site-ops" },
  }).alerts[0];
  expect([labels.requested_team, labels.requested_reviewer]).toEqual(["site-ops", undefined]);
});

test("a failed run is a warning, and uses the workflow's name instead of the run's", () => {
  const payload = cloneExample("workflow_run", "completed");
  Object.assign(payload.workflow_run, { conclusion: "failure", name: "Deploy by a bot", head_branch: null });
  const { event, alerts } = parseEvent("workflow_run", payload);
  expect(event.title).toBe(`Workflow failed: ${payload.workflow.name} in ${payload.repository.full_name}`);
  expect(alerts[0].labels).toMatchObject({ severity: "warning", workflow: payload.workflow.name });
});

test("parses a pull request whose author's account was deleted", () => {
  const payload = cloneExample("pull_request", "reopened");
  Object.assign(payload.pull_request, { user: null, body: null });
  expect(parseEvent("pull_request", payload).event).toMatchObject({
    type: "pull_request.reopened",
    text: "",
  });
});

test.each([
  ["<!-- Say why\r\nand how -->\r\nFixes it.\r\n\r\n\r\n\r\nDone.", "Fixes it.\n\nDone."],
  ["word ".repeat(200), `${"word ".repeat(120).trim()}…`],
  [`x${"😀".repeat(400)}`, `x${"😀".repeat(299)}…`],
])("keeps the start of a description (%#)", (body, text) => {
  const payload = cloneExample("pull_request", "opened");
  payload.pull_request.body = body;
  expect(parseEvent("pull_request", payload).event.text).toBe(text);
});

test("names the missing field", () => {
  expect(() => parseEvent("pull_request", { action: "opened" })).toThrow("pull_request: expected an object");
});
