import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { previewMessages } from "../../src/delivery/preview.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { createTempDirectory, getConfigProblems, loadToml, STDOUT_ROUTE_TOML } from "../config/fixtures.ts";
import { Alertyg } from "../support/alertyg.ts";
import { closeAfterTest } from "../support/fixture.ts";
import { requireProgram } from "../support/programs.ts";
import { CODE_BLOCKS, getCodeBlocks, PAGES, readProjectFile, readProse } from "./pages.ts";

const FIRING = parseAlertmanagerPayload(JSON.parse(readProjectFile("examples/firing.json")), "dispatch");
const STDOUT = { webhook_url: "stdout:" };

test("every code block is in a language that a test checks", () => {
  // shell.test.ts checks `sh`, and packaging/install.test.ts compiles and runs `ts`. `text` is output or a diagram.
  const languages = ["toml", "json", "yaml", "ini", "sh", "ts", "text"];
  expect(CODE_BLOCKS.filter(({ language }) => !languages.includes(language))).toEqual([]);
  expect(PAGES.filter((page) => /^\s*(?:```|~~~)/m.test(readProse(page)))).toEqual([]);
});

/** An example is a fragment. This adds the destinations, variables and files that it references. */
function loadFragment(toml) {
  const document = parse(toml);
  const { routes = {}, destinations = {}, rules = {} } = document;
  const named = Object.values(rules).flatMap(({ to }) => to);
  for (const name of ["devops", ...named]) if (!routes[name] && !destinations[name]) routes[name] = STDOUT;
  const getSampleSecret = (key) =>
    ({ webhook_url: "https://example.com/hook", redis_url: "redis://bus" })[key] ?? "a-long-enough-secret";
  const env = [...toml.matchAll(/(\w+)_env = "(\w+)"/g)].map(([, key, name]) => [name, getSampleSecret(key)]);
  const files = (toml.match(/(?<=")[\w/]+\.tmpl(?=")/g) ?? []).map((name) => [name, "{{ .Status }}"]);
  return loadToml(stringify({ ...document, routes }), {
    env: Object.fromEntries(env),
    files: Object.fromEntries(files),
  });
}

test.each(getCodeBlocks("toml"))(
  "the configuration at $location loads, and its templates render",
  ({ code }) => {
    const { destinations, getSeverity } = loadFragment(code);
    for (const settings of destinations.values()) {
      const messages = previewMessages(settings, FIRING, getSeverity);
      expect(messages.map(({ templateFailure }) => templateFailure)).toEqual([undefined]);
    }
  },
);

test.each(getCodeBlocks("json"))(
  "the JSON at $location parses, and is accepted if it is a payload",
  ({ code }) => {
    const json = JSON.parse(code);
    if (json.alerts)
      expect(parseAlertmanagerPayload(json, "dispatch").alerts).toHaveLength(json.alerts.length);
  },
);

const ROUTE_YAML = "route: { receiver: alertyg }\n";
const WEBHOOK_YAML = "receivers:\n- name: alertyg\n  webhook_configs:\n  - url: http://alertyg/dispatch\n";
/** Wraps a fragment in a complete configuration, selected by the fragment's first key. */
const WRAPPERS_BY_KEY = {
  route: (code) => code,
  receivers: (code) => ROUTE_YAML + code,
  http_config: (code) => ROUTE_YAML + WEBHOOK_YAML + code.replace(/^/gm, "    "),
};

test.for(getCodeBlocks("yaml"))("Alertmanager accepts the YAML at $location", ({ code }, context) => {
  const [key] = /^\w+/m.exec(code);
  expect(Object.keys(WRAPPERS_BY_KEY)).toContain(key);
  const file = join(createTempDirectory({ "am.yml": WRAPPERS_BY_KEY[key](code) }), "am.yml");
  expect(`${execFileSync(requireProgram(context, "amtool"), ["check-config", file])}`).toContain("SUCCESS");
});

test.each(getCodeBlocks("ini"))("the command of the unit at $location starts", async ({ code }) => {
  const [, line] = /^ExecStart=.*? alertyg (.*)/m.exec(code);
  const files = { "etc/alertyg/config.toml": STDOUT_ROUTE_TOML };
  const args = line.replaceAll(" /", " ").split(" ");
  const alertyg = await closeAfterTest(new Alertyg({ config: "", files, args })).start();
  expect(await alertyg.stop()).toEqual({ code: 0, signal: null });
});

test("the problems that the configuration page lists match the actual output", () => {
  const problems = getConfigProblems(
    '[routes.devops]\nwebhok_url = "stdout:"\n[routes.db]\nwebhook_url_env = "DB_WEBHOOK"',
  );
  expect(getCodeBlocks("text").map(({ code }) => code)).toContain(`${problems.join("\n")}\n`);
});
