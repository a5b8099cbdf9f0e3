import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { escapeText } from "../../src/template/engine.ts";
import { DATA, parseCase, readCases, resolveTestPath, runCase, TYPES } from "./cases.ts";
import { generateCases, SAMPLE } from "./generator.ts";

// record.ts regenerates the recordings.
const readRecording = (name: string) =>
  readFileSync(resolveTestPath(`recorded/${name}.jsonl`), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

describe.each(["go", "amtool"])("matches the recorded result of %s", (name) => {
  const expected = readRecording(name);
  test.each(
    readCases(name).map((testCase, index) => [testCase.topic, testCase.text, testCase, index] as const),
  )("%s: %j", (_topic, text, testCase, index) => {
    expect({ text, ...runCase(testCase) }).toEqual(expected[index]);
  });
});

describe("a seeded sample of generated templates", () => {
  const expected = readRecording("generated");
  const cases = generateCases(SAMPLE.seed, SAMPLE.count);

  test("matches the recorded results of Go", () => {
    expect(cases.map(runCase)).toEqual(expected);
  });

  test("renders the same output when literals are tagged", () => {
    for (const [index, { text, missingKey }] of cases.entries()) {
      if (expected[index].fails) continue;
      const rendered = parseCase(text, missingKey).set.compileText("case", TYPES.group)(DATA);
      expect(escapeText(rendered, { kind: "plain" }), text).toBe(expected[index].output);
    }
  });
});

test("the type checker rejects a case that Go renders only if other data would make it fail", () => {
  const expected = readRecording("go");
  const rejected = readCases("go").filter(
    ({ text }, index) => !expected[index].fails && parseCase(text).set.check("case", TYPES.group).length > 0,
  );
  expect(rejected.map(({ text }) => text)).toEqual([
    "{{ .CommonLabels.absent }} {{ .CommonLabels.absent.deeper }}",
    "{{ range .CommonLabels.absent }}x{{ else }}none{{ end }}",
    '{{ join "," .CommonLabels.absent }}',
    "{{ or 1 (index .Alerts 9) }} {{ and 0 .Nope }}",
    '{{ if false }}{{ template "absent" }}{{ end }}ok',
  ]);
});
