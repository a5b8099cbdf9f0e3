import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createTempDirectory } from "../config/fixtures.ts";
import { cloneExample } from "../sources/github-examples.ts";
import { runInProcess } from "./fixture.ts";

const ROUTING_DOCS = readFileSync(new URL("../../docs/routing.md", import.meta.url), "utf8");
const DOCUMENTED_CONFIG = `
[routes.devops]
webhook_url = "stdout:"
[destinations.on-call]
webhook_url = "stdout:"
${/```toml\n(.*?)```/s.exec(ROUTING_DOCS)[1]}`;
const CONFIG_WITH_SOURCES = `${DOCUMENTED_CONFIG}
[application]
open_dispatch = true
[sources.github]
secret = "gh-7f3a9c1e"
[sources.message]
secret = "ci-5b2d8e40"
[rules.merges]
where = { severity = "success" }
to = "devops"
[rules.prod]
where = { env = "prod", severity = "info" }
to = "on-call"`;
const files = {
  "merge.json": JSON.stringify({ ...cloneExample("pull_request", "closed"), pull_request: { merged: true } }),
  "ping.json": JSON.stringify(cloneExample("ping")),
  "grafana.json": JSON.stringify({ title: "t", message: "m", alerts: [{ status: "pending" }] }),
};

const runCommand = (line, config = CONFIG_WITH_SOURCES) =>
  runInProcess(line.split(" "), createTempDirectory({ "config.toml": config, ...files }));

test.each([...ROUTING_DOCS.matchAll(/^\$ alertyg (.*?)\n(.*?)```/gms)].map(([, ...parts]) => parts))(
  "alertyg %s prints the documented output",
  async (line, stdout) => {
    expect(await runCommand(line, DOCUMENTED_CONFIG)).toMatchObject({ code: 0, stdout });
  },
);

test.each([
  ["-payload merge.json", "pull_request.merged from github\n  → devops, by rules.merges\n"],
  [
    "type=workflow_run.completed conclusion=success",
    "workflow_run.completed from github\n  → devops, by rules.merges\n",
  ],
  ["source=message tags=env=prod", "message from message\n  → on-call, by rules.prod\n"],
  ["-type release.published", "release.published from github\n  ignored: no rule matches\n"],
  [
    "-route ops source=node-3",
    '1 alert from dispatch\n  unrouted: no route is named "ops", and fallback_route is not set\n',
  ],
])("route %s prints the destinations", async (line, prefix) => {
  const { code, stdout } = await runCommand(`route ${line}`);
  expect(code).toBe(0);
  expect(stdout.slice(0, prefix.length)).toBe(prefix);
});

test("-matrix prints a count instead of more than three conditional destinations", async () => {
  const teams = [1, 2, 3].map(
    (team) =>
      `[destinations.t${team}]\nwebhook_url = "stdout:"\n[rules.t${team}]\nwhere = { team = "${team}" }\nto = "t${team}"`,
  );
  const { stdout } = await runCommand("route -matrix", [DOCUMENTED_CONFIG, ...teams].join("\n"));
  expect(stdout).toMatch(/\(none\) +│ 4 destinations\? +│ t1\? /);
});

test("-json prints the explanation", async () => {
  const { destinations } = JSON.parse((await runCommand("route -json channel=devops")).stdout);
  expect(destinations).toEqual([{ name: "devops", alerts: [0], via: ["routes.devops"] }]);
});

test.each([
  ["-matrix a=b", 2, "route requires exactly one of"],
  ["critical", 2, 'expected ATTRIBUTE=VALUE, found "critical"'],
  ["-source github a=b", 2, "expected -type with one of pull_request.opened"],
  ["-type release.published tags=v1", 2, 'release.published has no attribute "tags"; did you mean "tag"?'],
  ["-source gitub -matrix", 1, 'did you mean "github"?'],
  ["-payload ping.json", 1, "github: this event type is not supported"],
  ["-payload grafana.json", 1, "grafana.json: alerts[0].status: expected"],
])("route %s reports the cause of its failure", async (line, code, cause) => {
  expect(await runCommand(`route ${line}`)).toMatchObject({
    code,
    stdout: "",
    stderr: expect.stringContaining(cause),
  });
});

test("-check prints warnings and exits with 0", async () => {
  const { code, stderr } = await runCommand(
    "-check",
    `${DOCUMENTED_CONFIG}\n[destinations.spare]\nwebhook_url = "stdout:"`,
  );
  expect(code).toBe(0);
  expect(stderr.match(/^warning: [\w.]+/gm)).toEqual([
    "warning: application.fallback_route",
    "warning: destinations.spare",
  ]);
});
