import { describe, expect, test } from "vitest";
import {
  createTimestampType,
  defineFunction,
  PARSED,
  runWithBudget,
  STRING,
  TemplateSet,
} from "../../src/template/engine.ts";
import { DATA, parseCase, TYPES } from "./cases.ts";

function collectErrors(text: string): string[] {
  const { set, errors } = parseCase(text);
  const allErrors = [...errors, ...set.check("case", TYPES.group, (name) => `add the file that has ${name}`)];
  return allErrors.map(({ line, column, reason }) => `${line}:${column} ${reason}`);
}

describe("an error has a line and a column", () => {
  test.each([
    ["a\r\n😀 {{ toUper .Status }}", '2:6 function "toUper" is not defined'],
    ["\ufeff{{ $x }}", '1:4 undefined variable "$x"'],
    ["{{ $x = 1 }}", '1:4 undefined variable "$x"; declare it with :='],
    ["\n{{ range .Alerts }}\n", "2:1 {{range}} has no {{end}}"],
    ["{{ .Status }\n", '1:12 unexpected "}" in operand'],
    ['{{ match "\\d" .Status }}', '1:10 invalid escape \\d in "\\d"; write a backslash as \\\\'],
    ["{{ .CommonLabels.a-b }}", '1:19 bad character "-"; for such a key, use index .Map "a-b"'],
    [
      "{{ range .Alerts }}{{ .labels }}{{ end }}",
      "1:23 can't evaluate field labels in type template.Alert; did you mean Labels?",
    ],
    ["{{ (index .Alerts 0).StartsAt.Fromat }}", "1:30 can't evaluate field Fromat in type time.Time"],
    [
      "{{ range $p := .CommonLabels.SortedPairs }}{{ $p.Key }}{{ end }}",
      "1:49 can't evaluate field Key in type template.Pair; it has Name, Value",
    ],
    [
      '{{ define "d" }}{{ .Size }}{{ end }}{{ template "d" .Status }}',
      "1:20 can't evaluate field Size in type string",
    ],
    ['{{ template "x" . }}', '1:13 template "x" is not defined; add the file that has x'],
    ["{{ join .CommonLabels.Names }}", "1:4 wrong number of args for join: want 2 got 1"],
    ['{{ .Alerts | join "," }}', "1:14 wrong type for value; expected []string; got template.Alerts"],
    ["{{ range .Status }}{{ .X }}{{ end }}", "1:10 range can't iterate over string"],
    ['{{ now | tz "Europe/Berln" }}', "1:13 unknown time zone Europe/Berln"],
    ['{{ match "(" .Status }}', expect.stringMatching(/^1:10 .*missing closing \)/)],
  ])("%j", (text, expected) => {
    expect(collectErrors(text)).toEqual([expected]);
  });

  test("all errors are reported together", () => {
    const errors = collectErrors('{{ one }}\n{{ two .Three }}\n{{ if false }}{{ template "four" }}{{ end }}');
    expect(errors.map((error) => error.split(" ")[0])).toEqual(["1:4", "2:4", "2:8", "3:27"]);
  });

  test("a run-time error names the file of the failing definition", () => {
    const set = new TemplateSet();
    set.parse({ name: "lib", origin: "lib.tmpl", text: '{{ define "d" }}\n {{ index . 5 }}{{ end }}' });
    set.parse({ name: "main", text: '{{ template "d" . }}' });
    expect(() => set.compile("main", PARSED)([])).toThrow(
      "lib.tmpl, line 2, column 5: error calling index: index out of range: 5",
    );
  });
});

test.each([
  "{{ $x := 0 }}{{ range .Alerts }}{{ if $x }}{{ $x.Status }}{{ end }}{{ $x = . }}{{ end }}",
  "{{ .CustomData.any.thing }}{{ range .CustomData.list }}{{ .name }}{{ end }}",
  '{{ define "d" }}{{ .alert.Status }}{{ end }}{{ template "d" dict "alert" . }}',
  '{{ define "unused" }}{{ .Labels }}{{ template "elsewhere" }}{{ end }}',
  "{{ with .Alerts.Firing }}{{ len . }}{{ else }}{{ .Status }}{{ end }}",
  "{{ range or .Alerts.Firing .Alerts }}{{ .Labels.x }}{{ end }}",
  "{{ range .Alerts }}{{ (.Annotations.at | default .StartsAt).Unix }}{{ end }}",
  '{{ define "r" }}{{ if . }}{{ template "r" slice . 1 }}{{ end }}{{ end }}{{ template "r" .Alerts }}',
])("the type checker accepts %s", (text) => {
  expect(collectErrors(text)).toEqual([]);
});

describe("error codes", () => {
  test.each([
    ["{{ if }}", { code: "parse_failed" }],
    ["{{ toUper 1 }}", { code: "parse_failed" }],
    ["{{ $labels.job }}", { code: "undefined_variable", variableName: "$labels" }],
    ["{{ $x = 1 }}", { code: "undefined_variable", variableName: "$x" }],
    ["{{ .Absent }}", { code: "evaluation_failed" }],
  ])("parsing and checking %s reports %j", (text, expected) => {
    const { set, errors } = parseCase(text);
    expect([...errors, ...set.check("case", TYPES.group)]).toMatchObject([expected]);
  });

  test.each([
    ["{{ div 1 0 }}", "evaluation_failed"],
    ["{{ $x = 1 }}", "undefined_variable"],
    ["{{ range 999999 }}{{ end }}", "budget_exceeded"],
    ['{{ printf "%999999s" "" }}', "budget_exceeded"],
    ['{{ template "case" }}', "call_depth_exceeded"],
  ])("rendering %s throws %s", (text, code) => {
    const render = parseCase(text).set.compile("case", TYPES.group);
    const budget = { maxSteps: 10_000, maxCpuMs: Infinity };
    expect(() => runWithBudget(render, DATA, budget)).toThrow(expect.objectContaining({ code }));
  });
});

test("a later definition replaces an earlier one unless it is blank", () => {
  const { set } = parseCase('{{ block "a" . }}1{{ end }}{{ block "b" . }}2{{ end }}');
  set.parse({ name: "later", text: '{{ define "a" }}3{{ end }} {{ define "b" }} {{ end }}' });
  expect(set.compile("case", TYPES.group)(DATA)).toBe("32");
  expect([set.has("later"), set.isBlank("later")]).toEqual([true, true]);
});

test("the caller's functions override the standard ones", () => {
  const set = new TemplateSet({
    functions: { title: defineFunction([STRING], STRING, (text) => `${text}!`) },
  });
  set.parse({ name: "t", text: "{{ title . }}" });
  expect(set.compile("t", STRING)("hi")).toBe("hi!");
});

test.each(["Asia/Tokyo", "asia/tokyo", "JST"])(
  "times are converted to the zone %s, which Node.js accepts",
  (zone) => {
    const render = parseCase("{{ . }}").set.compile("case", createTimestampType(zone));
    expect(render("2026-01-02T03:04:05Z")).toBe("2026-01-02 12:04:05 +0900 JST");
    expect(render("0001-01-01T00:00:00Z")).toBe("0001-01-01 00:00:00 +0000 UTC");
  },
);

test("parsed data has Go's types, and any key is an ordinary key", () => {
  const { set } = parseCase(
    '{{ printf "%T %T" .n .f }} {{ .__proto__ }} {{ .constructor }} {{ append .list 2 | json }}',
  );
  const data = JSON.parse('{"n":1,"f":1.5,"__proto__":"own","list":[{"a":null}]}');
  expect(set.compile("case", PARSED)(data)).toBe('int float64 own <no value> [{"a":null},2]');
});
