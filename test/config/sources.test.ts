import { expect, test } from "vitest";
import { getConfigProblems, loadToml, STDOUT_ROUTE_TOML } from "./fixtures.ts";

const GITHUB = `${STDOUT_ROUTE_TOML}[sources.github]\nsecret = "a-long-secret-1"\n`;

test("a github source requires dispatch_token or open_dispatch", () => {
  expect(getConfigProblems(GITHUB)).toEqual([
    expect.stringMatching(/application.dispatch_token: is missing; sources.github .* open_dispatch = true/),
  ]);
  expect(getConfigProblems(`${GITHUB}[application]\nopen_dispatch = true`)).toEqual([]);
  expect(getConfigProblems(`${GITHUB}[application]\ndispatch_token = "a-long-secret-2"`)).toEqual([]);
  expect(getConfigProblems(`${GITHUB}[application]\ndispatch_token_env = "UNSET"`)).toHaveLength(1);
});

test("a source's secret is redacted", () => {
  const { redact } = loadToml(`${STDOUT_ROUTE_TOML}[sources.message]\nsecret_file = "s"`, {
    files: { s: "ci-5b2d8e40\r\n" },
  });
  expect(redact("got ci-5b2d8e40")).toBe("got [redacted]");
});

test.each([
  ['[sources.ci]\ntype = "message"', "sources.ci.secret: is missing; set it, or secret_env or secret_file"],
  ['[sources.ci]\nsecret = "s"', "sources.ci.type: is missing"],
  ['[sources.ci]\ntype = "mesage"', 'did you mean "message"?'],
  ['[sources.message]\nsecret = "für"', "sources.message.secret: expected one line of ASCII"],
  [
    '[sources.dispatch]\ntype = "message"\nsecret = "s3cr3t"',
    "sources.dispatch: this name belongs to /dispatch",
  ],
  ['[sources."a/b"]\ntype = "message"\nsecret = "s3cr3t"', "the name is part of a URL"],
  ["[rules.r]", "rules.r.to: is missing"],
  ["[rules.r]\nto = []", "rules.r.to: expected at least one destination"],
  [
    '[rules.r]\nto = "devop"',
    'rules.r.to[0]: expected the name of a destination, found "devop"; did you mean "devops"?',
  ],
  [
    '[rules.r]\nto = "devops"\nsources = "github"',
    'rules.r.sources[0]: expected the name of a source, found "github"',
  ],
  ['[rules.r]\nto = "devops"\nwere = {}', 'rules.r.were: unknown key; did you mean "where"?'],
  ['[rules.r]\nto = "devops"\nwhere = "a=b"', "rules.r.where: expected a table"],
  ['[rules.r]\nto = "devops"\nwhere.a.b = "c"', "an attribute with a dot in its name goes in quotes"],
  ['[rules.r]\nto = "devops"\nwhere.a = [1.10]', "rules.r.where.a[0]: expected a string"],
  [
    '[rules.r]\nto = "devops"\nunless.a.regex = "(?=x)"',
    "rules.r.unless.a.regex: expected a regular expression in RE2's syntax",
  ],
])("%j has exactly one error", (toml, problem) => {
  expect(getConfigProblems(STDOUT_ROUTE_TOML + toml)).toEqual([expect.stringContaining(problem)]);
});

test("a reference to an invalid source or destination adds no second error", () => {
  const toml = '[sources.message]\n[destinations.d]\n[rules.r]\nsources = "message"\nto = "d"';
  expect(getConfigProblems(toml).map((problem) => problem.split(": ")[1])).toEqual([
    "destinations.d.webhook_url",
    "sources.message.secret",
  ]);
});
