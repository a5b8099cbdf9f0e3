import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ConfigError } from "../../src/common/diagnostics.ts";
import { buildConfig } from "../../src/config/build.ts";
import { loadConfig } from "../../src/config/load.ts";
import { createTempDirectory, getConfigProblems, loadToml, STDOUT_ROUTE_TOML } from "./fixtures.ts";

const loadApplication = (lines, options?) =>
  loadToml(`[application]\n${lines}\n${STDOUT_ROUTE_TOML}`, options).application;
const getApplicationProblems = (lines, options?) =>
  getConfigProblems(`[application]\n${lines}\n${STDOUT_ROUTE_TOML}`, options);

describe("precedence and loading", () => {
  test("a flag overrides a variable, which overrides the file", () => {
    const file = 'data_dir = "file"\nlog_level = "error"\nlogger = "json"';
    const env = { ALERTYG_DATA_DIR: "variable", ALERTYG_LOG_LEVEL: "warn", ALERTYG_LOGGER: "" };
    expect(loadApplication(file, { env, flags: { data_dir: "flag" } })).toMatchObject({
      dataDir: "flag",
      logLevel: "warn",
      logger: "json",
    });
  });

  test("an invalid value is reported with its flag or variable", () => {
    expect(
      getConfigProblems(STDOUT_ROUTE_TOML, {
        env: { ALERTYG_LOG_LEVEL: "warning" },
        flags: { data_dir: "" },
      }),
    ).toEqual([
      'ALERTYG_LOG_LEVEL: application.log_level: expected one of debug, info, warn, error, found "warning"; did you mean "warn"?',
      '-data_dir: application.data_dir: expected a string that is not empty, found ""',
    ]);
  });

  test("ALERTYG_CONFIG names the file, and each load reads the secret files again", () => {
    const directory = createTempDirectory({
      "a.toml": `[application]\ndispatch_token_file = "token"\n${STDOUT_ROUTE_TOML}`,
      token: "one",
    });
    const env = { ALERTYG_CONFIG: join(directory, "a.toml") };
    expect(loadConfig({}, env).application.dispatchToken.reveal()).toBe("one");
    writeFileSync(join(directory, "token"), "two");
    expect(loadConfig({}, env).application.dispatchToken.reveal()).toBe("two");
  });

  test("an unreadable file is reported with the cause", () => {
    const directory = createTempDirectory();
    expect(() => loadConfig({ config: join(directory, "x.toml") }, {})).toThrow(
      `-config: cannot read ${join(directory, "x.toml")}: no such file or directory`,
    );
    expect(() => loadConfig({ config: directory }, {})).toThrow("it is a directory");
    expect(getConfigProblems(Buffer.from(`\ufeff${STDOUT_ROUTE_TOML}`, "utf16le"))[0]).toContain(
      "save it as UTF-8",
    );
  });

  test("buildConfig accepts a plain object and does not modify it", () => {
    const document = Object.freeze({
      application: Object.freeze({ proxy_url: "" }),
      routes: { a: { webhook_url: "stdout:" } },
    });
    expect(buildConfig(document, { env: {} }).routes).toEqual(new Map([["a", ["a"]]]));
    expect(() => buildConfig({ routs: {} }, { env: {} })).toThrow(
      /^routs: unknown key; did you mean "routes"\?$/,
    );
  });

  test("a byte order mark, CRLF and upper-case enum values are accepted", () => {
    const toml = `\ufeff[application]\nlog_level = "DEBUG"\n${STDOUT_ROUTE_TOML}thread = "Off"\n`.replaceAll(
      "\n",
      "\r\n",
    );
    const config = loadToml(toml);
    expect([config.application.logLevel, config.destinations.get("devops").thread]).toEqual(["debug", "off"]);
  });
});

describe("errors", () => {
  test("all errors are reported together, each with its key", () => {
    const toml = `
      log_level = "debug"
      [application]
      max_in_flight = 0
      fallback_route = "devop"
      timezone = "Europe/Berln"
      [defaults]
      timeout = 10
      digest = "yes"
      [routes.devops]
      webhok_url = "stdout:"
      [routes."team.db"]
      to = ["devops", "archiv"]
      [destinations.archive]
      webhook_url_env = "ARCHIVE_URL"
      mention = { critcal = ["all"] }
      [templates]
      files = ["missing/*.tmpl"]
    `;
    expect(getConfigProblems(toml).map((problem) => problem.replace("config.toml: ", ""))).toEqual([
      "log_level: unknown key; it belongs under [application]",
      'application.timezone: expected an IANA time zone, such as "Europe/Berlin", found "Europe/Berln"',
      "application.max_in_flight: expected an integer from 1 to 1000000, found 0",
      'defaults.timeout: expected a duration in quotes and with a unit (ms, s, m or h), such as "90s" or "1h30m", found 10',
      'defaults.digest: expected true or false, found "yes"',
      "templates.files[0]: no file matches missing/*.tmpl",
      "destinations.archive.webhook_url_env: the variable ARCHIVE_URL is not set",
      'destinations.archive.mention.critcal: unknown key; did you mean "critical"?',
      'routes.devops.webhok_url: unknown key; did you mean "webhook_url"?',
      'routes."team.db".to[1]: expected the name of a destination, found "archiv"; did you mean "archive"?',
      'application.fallback_route: expected the name of a route, found "devop"; did you mean "devops"?',
    ]);
  });

  test.each([
    ['webhook_url = "https://x.test/hunter2', 38, "is a closing quote missing?"],
    ["webhook_url = https://x.test/hunter2", 15, "go in quotes"],
    ["timeout = 10s", 13, "go in quotes"],
    ["webhook_url = “https://x.test/hunter2”", 15, "a curly quotation mark"],
    ['webhook_url =\u00a0"https://x.test/hunter2"', 14, "a no-break or invisible space"],
    ['\u200bwebhook_url = "https://x.test/hunter2"', 1, "a no-break or invisible space"],
    ['webhook_url_file = "C:\\hunter2"', 24, "'single quotes'"],
    ["a = 1\rb = 2", 6, "a bare carriage return"],
    ["[routes.hunter2]", 2, "line 1 has this header already"],
    ["[routes.hunter2 team]", 17, "a name with spaces or punctuation goes in quotes"],
    ["webhook_url: hunter2", 12, "this looks like YAML"],
    ['message = "{{ template "hunter2" . }}"', 25, "goes in 'single quotes'"],
    ["```", 1, "a Markdown fence"],
  ])("the syntax error in %j reports its position and cause, without the source", (line, column, cause) => {
    const problems = getConfigProblems(`[routes.hunter2]\n${line}\nthread = "hunter2"`);
    expect(problems).toEqual([
      expect.stringContaining(`config.toml: line 2, column ${column}: not valid TOML`),
    ]);
    expect(problems[0]).toContain(cause);
    expect(problems[0]).not.toContain("hunter2");
  });

  test("a quoted number gets a hint to remove the quotes", () => {
    expect(getApplicationProblems('max_in_flight = "5"')[0]).toMatch(/found "5"; remove the quotes$/);
  });

  test("a configuration without a destination is rejected", () => {
    expect(getConfigProblems("")).toEqual([expect.stringContaining("add [routes.NAME] with a webhook_url")]);
  });

  test("any document returns a configuration or throws a ConfigError", async () => {
    const key = fc.constantFrom(
      ...[
        "application",
        "defaults",
        "routes",
        "destinations",
        "templates",
        "severities",
        "to",
        "type",
        "addr",
      ],
      ...["webhook_url", "webhook_url_env", "proxy_url", "mention", "data", "critical", "timeout", "message"],
      ...["__proto__", "constructor", "toString", "dispatch_token", ""],
    );
    const leaf = fc.oneof(
      key,
      fc.constantFrom("stdout:", "1s", "%", "\ud800", null, 1.5, -1, true, new Date(0)),
    );
    const { table } = fc.letrec((tie) => ({
      table: fc.dictionary(key, tie("value"), { maxKeys: 6 }),
      value: fc.oneof({ maxDepth: 4 }, leaf, tie("table"), fc.array(leaf, { maxLength: 2 })),
    }));
    const document = fc.oneof(table, fc.record({ application: table, routes: fc.dictionary(key, table) }));
    await fc.assert(
      fc.property(document, (input) => {
        try {
          expect(buildConfig(input, { env: {} }).destinations.size).toBeGreaterThan(0);
        } catch (error) {
          if (!(error instanceof ConfigError)) throw error;
        }
      }),
      { seed: 1, numRuns: 400 },
    );
  });
});

describe("addr", () => {
  test.each([
    ["0.0.0.0:7313", "0.0.0.0", 7313],
    [":7313", undefined, 7313],
    ["[::1]:7313", "::1", 7313],
    ["[::]:80", "::", 80],
    ["localhost:0", "localhost", 0],
  ])("%s is parsed", (addr, host, port) => {
    expect(loadApplication(`addr = "${addr}"`).address).toEqual({ host, port });
  });

  test.each([
    '"7313"',
    "7313",
    '"::1:7313"',
    '":65536"',
    '"localhost"',
    '"127.1:80"',
    '"[x]:1"',
    '"http://a:1"',
  ])("%s is rejected", (addr) =>
    expect(getApplicationProblems(`addr = ${addr}`)).toEqual([expect.stringContaining("expected host:port")]),
  );
});

describe("durations", () => {
  test.each([
    ["90s", 90_000],
    ["1h30m", 5_400_000],
    ["1.5s", 1500],
    ["1.1s", 1100],
    ["0", 0],
    ["500us", 1],
    ["2H", 7_200_000],
  ])("%s is %d ms", (text, ms) => {
    expect(loadApplication(`history = "${text}"`).historyMs).toBe(ms);
  });

  test.each([
    ["3d", "with a unit"],
    ["30", "with a unit"],
    ["", "with a unit"],
    ["-1s", "from 0s to 1h"],
    ["2h", "from 0s to 1h"],
  ])('"%s" is rejected', (text, cause) => {
    expect(getApplicationProblems(`shutdown_timeout = "${text}"`)).toEqual([expect.stringContaining(cause)]);
  });
});

describe("the proxy", () => {
  const loadProxy = (lines, env, flags = {}) => {
    const { http, https, noProxy } = loadApplication(lines, { env, flags }).proxy;
    return [http?.reveal(), https?.reveal(), noProxy];
  };

  test("comes from the variables, in upper or lower case, unless proxy_url is set", () => {
    const env = {
      http_proxy: "a:1",
      HTTPS_PROXY: "https://b:2",
      https_proxy: "c:3",
      HTTP_PROXY: "",
      no_proxy: "d",
    };
    expect(loadProxy('proxy_url = ""', env)).toEqual(["http://a:1/", "https://b:2/", "d"]);
    expect(loadProxy('proxy_url = "http://e:5"', env)).toEqual(["http://e:5/", "http://e:5/", ""]);
  });

  test("from a flag replaces every key variant in the file", () => {
    expect(loadProxy('proxy_url_env = "UNSET"', {}, { proxy_url: "f:6" })[1]).toBe("http://f:6/");
    expect(loadProxy('proxy_url = "http://e:5"', {}, { proxy_url: "" })[1]).toBeUndefined();
  });

  test.each(["ftp://u:hunter2@p", "http://u:12/hunter2@p"])("%s is rejected without being printed", (url) => {
    const problems = [
      ...getApplicationProblems(`proxy_url = "${url}"`),
      ...getApplicationProblems("", { env: { https_proxy: url } }),
    ];
    expect(problems).toEqual([
      expect.stringContaining("application.proxy_url"),
      expect.stringMatching(/^https_proxy/),
    ]);
    expect(problems.join()).not.toContain("hunter2");
  });
});

describe("severities", () => {
  test("added names match in any letter case, in addition to the built-in names", () => {
    const { getSeverity } = loadToml(
      `[severities]\ncritical = ["SEV1"]\ninfo = "error"\n${STDOUT_ROUTE_TOML}`,
    );
    const severities = ["sev1", "Error", "page", "other"].map((severity) =>
      getSeverity({ labels: { severity } }),
    );
    expect(severities).toEqual(["critical", "info", "critical", "warning"]);
  });

  test("a name cannot have two severities", () => {
    expect(getConfigProblems(`[severities]\ncritical = ["a"]\ninfo = ["A"]\n${STDOUT_ROUTE_TOML}`)).toEqual([
      'config.toml: severities.info: "a" is also listed under critical',
    ]);
  });
});
