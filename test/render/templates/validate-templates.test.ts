import { beforeEach, expect, test } from "vitest";
import { validateTemplates } from "../../../src/render/templates/validate-templates.ts";
import { createRenderer, createRendererResult, createTemplateSettings, freezeCpuTime } from "../fixtures.ts";

beforeEach(freezeCpuTime);

const validate = (options) =>
  validateTemplates([
    { type: "google_chat", renderer: createRenderer(options), templates: createTemplateSettings(options) },
  ]);

test.each([
  [{ payload: '{"text": "a",}' }, /valid JSON/],
  [{ payload: "[]" }, /JSON object/],
  [{ payload: '{"cardsV2": [{}]}' }, /must be an object/],
  [{ message: "{{ range 99999999999 }}{{ end }}" }, /steps/],
  [{ message: '{{ define "a" }}{{ template "a" . }}{{ end }}{{ template "a" . }}' }, /1000/],
])("warns about %j", (options, cause) => {
  const warnings = validate(options);
  expect(warnings).toEqual([expect.stringMatching(/^templates\.\w+: for a sample of one firing alert, /)]);
  expect(warnings[0]).toMatch(cause);
});

test.each([
  { payload: '{"text": "{{ .CommonLabels.team }}"}', missingKey: "error" },
  { payload: '{"text": "{{ .CommonLabels.team }}"}' },
  { message: "{{ .CommonLabels.team }}" },
])("does not warn about %j, which fails only because the samples lack a label", (options) => {
  expect(validate(options)).toEqual([]);
});

test("warns about a file whose definitions no template calls", () => {
  const files = [{ path: "team.tmpl", text: '{{ define "team.text" }}{{ .Status }}{{ end }}' }];
  expect(validate({ files })).toEqual([expect.stringMatching(/^team\.tmpl: nothing uses this file/)]);
  expect(validate({ files, message: '{{ template "team.text" . }}' })).toEqual([]);
});

test.each([
  ["$labels", true],
  ["$value", true],
  ["$other", false],
])("the error for the undefined variable %s mentions Prometheus: %s", (name, hasHint) => {
  const [{ message }] = createRendererResult({ message: `{{ ${name} }}` }).problems;
  expect(message).toContain(`undefined variable "${name}"`);
  expect(message.includes("only in Prometheus rules")).toBe(hasHint);
});
