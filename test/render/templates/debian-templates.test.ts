import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { renderText } from "../../../src/render/templates/render-text.ts";
import { parseAlertmanagerPayload } from "../../../src/sources/alertmanager/parser.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../../support/payloads.ts";
import { requireProgram } from "../../support/programs.ts";
import { PAYLOAD } from "../../template/cases.ts";

const PATHS = ["default.tmpl", "email.tmpl"].map((name) => `/usr/share/prometheus/alertmanager/${name}`);
const SEPARATOR = "\n~~~~~~~~\n";

const GROUPS = {
  "a mixed group with markup in it": PAYLOAD,
  "one firing alert": createPayload(createFiringAlert("DiskFull")),
  "a resolved group with no group labels": createPayload(
    [createResolvedAlert(createFiringAlert("A")), createResolvedAlert(createFiringAlert("B"))],
    {
      groupBy: [],
    },
  ),
};

const directory = mkdtempSync(join(tmpdir(), "alertyg-"));
afterAll(() => rmSync(directory, { recursive: true }));

describe.each(Object.entries(GROUPS))("for %s", (_name, payload) => {
  function setUp(context: { skip(note?: string): never }) {
    const amtool = requireProgram(context, "amtool");
    if (!PATHS.every(existsSync) && !process.env.CI) context.skip("apt install prometheus-alertmanager");
    const files = PATHS.map((path) => ({ path, text: readFileSync(path, "utf8") }));
    const dataPath = join(directory, "payload.json");
    writeFileSync(dataPath, JSON.stringify(payload));

    function expectSameAsAmtool(names: string[], templateFiles: typeof files) {
      const calls = names.map(
        (name) => `{{ template "${name}" ${/alert_list|instances/.test(name) ? ".Alerts" : "."} }}`,
      );
      const text = calls.join(SEPARATOR);
      const flags = [
        ...PATHS.map((path) => `--template.glob=${path}`),
        `--template.data=${dataPath}`,
        `--template.text=${text}`,
      ];
      const expected = spawnSync(amtool, ["template", "render", ...flags], { encoding: "utf8" });
      expect(expected.status, expected.stderr).toBe(0);
      const notification = parseAlertmanagerPayload(payload, "dispatch");
      const actual = renderText({ template: { key: "text", text }, files: templateFiles, notification });
      expect(actual.problems).toBeUndefined();
      const pairWithNames = (output = "") =>
        output.split(SEPARATOR).map((part, index) => [names[index], part]);
      expect(pairWithNames(actual.text)).toEqual(pairWithNames(expected.stdout));
    }
    return { files, expectSameAsAmtool };
  }

  test("every definition that Debian installs renders as amtool renders it", (context) => {
    const { files, expectSameAsAmtool } = setUp(context);
    const names = files.flatMap(({ text }) =>
      [...text.matchAll(/\{\{-? *define "(.+?)"/g)].map((match) => match[1] as string),
    );
    expect(names).toEqual(expect.arrayContaining(["slack.default.title", "email.default.html"]));
    expectSameAsAmtool(names, files);
  });

  test("the predefined templates have the same output as Alertmanager's", (context) => {
    const names = ["__subject", "__alertmanager", "__alertmanagerURL", "__text_alert_list"];
    setUp(context).expectSameAsAmtool(names, []);
  });
});
