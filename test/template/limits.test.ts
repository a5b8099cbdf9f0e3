import { expect, test } from "vitest";
import { HTML } from "../../src/markup/html.ts";
import { runWithBudget, TemplateError } from "../../src/template/engine.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { createGroupData, DATA, parseCase, readCases, TYPES } from "./cases.ts";
import { createRandom, generateCases, mutateTemplate } from "./generator.ts";

// Without a CPU limit, the result does not depend on the speed of the machine.
const STEP_BUDGET = { maxSteps: 1_000_000, maxCpuMs: Infinity };
const STEP_LIMIT = /takes more than 1000000 steps/;
const LENGTH_OR_STEP_LIMIT = /text length exceeds|takes more than 1000000 steps/;
const INFINITE_LOOP = "{{ range 9223372036854775807 }}{{ end }}";

test.each([
  [INFINITE_LOOP, STEP_LIMIT],
  ['{{ define "r" }}{{ template "r" }}{{ end }}{{ template "r" }}', /template call depth exceeds 1000/],
  [
    '{{ define "r" }}{{ with . }}{{ template "r" slice . 1 }}{{ template "r" slice . 1 }}{{ end }}{{ end }}{{ template "r" printf "%60s" "" | splitList "" }}',
    STEP_LIMIT,
  ],
  ['{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}', /text length exceeds/],
  ['{{ $s := printf "%999999s" "" }}{{ range 999 }}{{ $s }}{{ end }}', /text length exceeds/],
  ['{{ range 9999 }}{{ $s := printf "%9999999d" 1 }}{{ end }}', STEP_LIMIT],
  ['{{ range 9999 }}{{ $s := printf "%.9999999f" 1.0 }}{{ end }}', STEP_LIMIT],
  ['{{ $s := printf "%99999s" "" }}{{ replace "" $s $s }}', LENGTH_OR_STEP_LIMIT],
  ['{{ $s := printf "%99999s" "" }}{{ splitList "" $s | join $s }}', LENGTH_OR_STEP_LIMIT],
  ["{{ $l := 1 }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ $l }}", LENGTH_OR_STEP_LIMIT],
  ["{{ $l := 1 }}{{ range 2000 }}{{ $l = list $l }}{{ end }}{{ json $l }}", /nested more than 1000 deep/],
  ['{{ match "(.*a){900}" (printf "%999999s" "") }}', STEP_LIMIT],
])("%s fails with an error that names the limit", (text, reason) => {
  const render = parseCase(text).set.compile("case", TYPES.group);
  expect(() => runWithBudget(render, DATA, STEP_BUDGET)).toThrow(reason);
});

test("the default budget applies if the caller sets none", () => {
  const render = parseCase(INFINITE_LOOP).set.compile("case", TYPES.group);
  expect(() => render(DATA)).toThrow(/takes more than (20000000 steps|5000 milliseconds)/);
});

test("the CPU limit applies independently of the step limit", () => {
  const render = parseCase(INFINITE_LOOP).set.compile("case", TYPES.group);
  const budget = { maxSteps: Infinity, maxCpuMs: 5 };
  expect(() => runWithBudget(render, DATA, budget)).toThrow(/takes more than 5 milliseconds/);
});

test.each([
  `{{ ${"(".repeat(1e5)}`,
  "{{ if 1 }}".repeat(1e5),
  `{{ if 1 }}${"{{ else if 1 }}".repeat(1e5)}`,
  '{{ block "b" 1 }}'.repeat(1e5),
  `{{ ${".a".repeat(1e5)} }}`,
  `{{ 1${"|print".repeat(1e5)} }}`,
])("excessive nesting is a parse error (%#)", (text) => {
  expect(parseCase(text).errors.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("more than 500"),
  ]);
});

test("a string literal of 20 million characters is parsed", () => {
  expect(parseCase(`{{ "${"a".repeat(2e7)}" }}`).errors).toEqual([]);
});

test("an error message omits the middle of a long value", () => {
  const render = parseCase('{{ printf "a%099999dz" 0 | duration }}').set.compile("case", TYPES.group);
  expect(() => render(DATA)).toThrow(/invalid duration "a0{1,300}…0{1,300}z"$/);
});

test("a group of 10,000 alerts renders within the budget while a variable grows with each alert", () => {
  const names = generateNames("host", 10_000);
  const data = createGroupData(
    createPayload(names.map((instance) => createFiringAlert("Down", { instance }))),
  );
  const { set } =
    parseCase(`{{ $text := "" }}{{ $list := list }}{{ range .Alerts }}{{ $list = append $list . }}
    {{- range .Labels.SortedPairs }}{{ $text = printf "%s<b>%s</b> " $text .Value }}{{ end }}{{ end }}{{ len $list }}{{ $text }}`);
  const output = set.compile("case", TYPES.group, { kind: "markup", markup: HTML })(data);
  expect(output).toMatch(/^10000<b>Down<\/b>/);
  expect(output.match(/host\d+/g)).toEqual(names);
});

test("a mutated template renders or throws a TemplateError, and never an internal error", () => {
  const random = createRandom(2);
  const sources = [
    ...readCases("go").filter(({ text }) => !/range 9\d/.test(text)),
    ...generateCases(2, 700),
  ];
  const resultCounts = { rejected: 0, failed: 0, rendered: 0 };
  const expectTemplateError = (error: unknown, text: string) => {
    expect(error, text).toBeInstanceOf(TemplateError);
    // These phrases come from JavaScript's built-in errors, and would indicate a bug in the engine.
    expect((error as TemplateError).reason, text).not.toMatch(
      /Cannot |is not (a function|iterable)|call stack|Invalid /,
    );
  };
  for (const text of sources.flatMap((testCase) =>
    Array.from({ length: 6 }, () => mutateTemplate(testCase.text, random)),
  )) {
    const { set, errors } = parseCase(text);
    for (const error of [...errors, ...set.check("case", TYPES.group)]) expectTemplateError(error, text);
    if (errors.length > 0) {
      resultCounts.rejected++;
      continue;
    }
    try {
      set.compile("case", TYPES.group, { kind: "json", resolveMarkup: () => HTML })(DATA);
      resultCounts.rendered++;
    } catch (error) {
      expectTemplateError(error, text);
      resultCounts.failed++;
    }
  }
  expect(Math.min(...Object.values(resultCounts))).toBeGreaterThan(300);
});
