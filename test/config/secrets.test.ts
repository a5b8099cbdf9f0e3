import { createHmac } from "node:crypto";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { APPLICATION_SCHEMA } from "../../src/config/sections/application.ts";
import { getDestinationSchema } from "../../src/config/sections/destinations.ts";
import { TEMPLATES_SCHEMA } from "../../src/config/sections/templates.ts";
import { listKeys } from "../../src/config/table.ts";
import { detectDestinationType } from "../../src/destinations/registry.ts";
import { getConfigProblems, loadToml, STDOUT_ROUTE_TOML } from "./fixtures.ts";

const TOKEN = "q7Zr2LmXw9Kd4TbVy8Hs";
const URL = `https://chat.googleapis.com/v1/spaces/AAAAk3Jd92m/messages?key=AIzaSyDdI0hCZtE6vyS&token=${TOKEN}%3D`;
const createToml = (line) => `[application]\n${line}\n${STDOUT_ROUTE_TOML}`;

test.each([
  ["the configuration file", `dispatch_token = "${TOKEN}"`, {}],
  ["a variable", 'dispatch_token_env = "T"', { env: { T: TOKEN } }],
  ["a file that ends in a newline", 'dispatch_token_file = "t"', { files: { t: `${TOKEN}\n` } }],
  ["a file from Windows", 'dispatch_token_file = "t"', { files: { t: `\ufeff${TOKEN}\r\n` } }],
])("a secret can come from %s", (_, line, options) => {
  const config = loadToml(createToml(line), options);
  expect(config.application.dispatchToken.reveal()).toBe(TOKEN);
  expect(config.redact(`Bearer ${TOKEN}`)).toBe("Bearer [redacted]");
});

test.each([
  ['dispatch_token = ""', "dispatch_token: is empty"],
  [
    `dispatch_token = "\${TOKEN}"`,
    "dispatch_token: variables are not expanded; give the bare name as dispatch_token_env",
  ],
  [
    'admin_token_env = "$TOKEN"',
    "admin_token_env: variables are not expanded; give the bare name as admin_token_env",
  ],
  ["dispatch_token = 123456", "dispatch_token: expected a string, in quotes"],
  ['dispatch_token_env = "UNSET"', "dispatch_token_env: the variable UNSET is not set"],
  ['dispatch_token_env = "BLANK"', "dispatch_token_env: the variable BLANK is empty"],
  ['dispatch_token_file = "blank"', "dispatch_token_file: the file blank is empty"],
  ['dispatch_token_file = "none"', "dispatch_token_file: cannot read none: no such file or directory"],
  [
    'dispatch_token_file = "two"',
    "dispatch_token_file: expected one line of ASCII, which an HTTP header can carry (from the file two)",
  ],
  [
    'dispatch_token = "hunter2"\ndispatch_token_env = "BLANK"',
    "dispatch_token: dispatch_token and dispatch_token_env are set together; keep one",
  ],
])("%s is rejected", (line, problem) => {
  const options = { env: { BLANK: " " }, files: { blank: "\n", two: "a\nb" } };
  expect(getConfigProblems(createToml(line), options)).toEqual([`config.toml: application.${problem}`]);
});

test("a secret under any key, valid or not, appears in no error", () => {
  const tables = {
    application: listKeys(APPLICATION_SCHEMA),
    "routes.a": [
      ...listKeys(getDestinationSchema(detectDestinationType(undefined))),
      "to",
      "mention.critical",
      "unknown",
    ],
    templates: listKeys(TEMPLATES_SCHEMA),
  };
  const problems = Object.entries(tables).flatMap(([header, keys]) =>
    keys.flatMap((key) =>
      [`"${URL}"`, `["${URL}"]`, `"${TOKEN}"`, URL].flatMap((value) =>
        getConfigProblems(`[${header}]\n${key} = ${value}\n${STDOUT_ROUTE_TOML}`),
      ),
    ),
  );
  expect(problems.length).toBeGreaterThan(150);
  expect(problems.filter((problem) => problem.includes(TOKEN))).toEqual([]);
});

test("inspecting or serializing a configuration reveals no secret", () => {
  const config = loadToml(
    `[application]\ndispatch_token = "${TOKEN}"\nproxy_url = "http://u:${TOKEN}@p"\n[routes.a]\nwebhook_url = "${URL}"`,
  );
  expect(inspect(config, { depth: 6, showHidden: true }) + JSON.stringify(config.application)).not.toContain(
    TOKEN,
  );
});

test("webhook URLs and passwords in proxy variables are redacted", () => {
  const env = { HOOK: URL, https_proxy: "me:hunter2@proxy:3128" };
  const { redact } = loadToml('[routes.a]\nwebhook_url_env = "HOOK"', { env });
  expect(redact(`${URL} through ${env.https_proxy}`)).toBe(
    "https://chat.googleapis.com[redacted] through me:[redacted]@proxy:3128",
  );
});

test("the trailing space that Windows' echo writes to a file is not part of a signing key", () => {
  const toml = `${createToml("open_dispatch = true")}[sources.github]\nsecret_file = "s"`;
  const { webhook } = loadToml(toml, { files: { s: `${TOKEN} \r\n \r\n` } }).sources.get("github");
  const headers = {
    "x-github-event": "ping",
    "x-hub-signature-256": `sha256=${createHmac("sha256", TOKEN).update("{}").digest("hex")}`,
  };
  expect(() => webhook.parseBody(Buffer.from("{}"), (name) => headers[name])).not.toThrow();
});
