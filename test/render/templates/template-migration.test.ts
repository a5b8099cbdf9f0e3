// Templates that were written for Alertmanager, Grafana or calert.
import { expect, test } from "vitest";
import { createFiringAlert, createResolvedAlert } from "../../support/payloads.ts";
import {
  createNotification,
  createRenderer,
  createRendererResult,
  parseChatMessage,
  renderAllMessages,
  renderChatMessage,
} from "../fixtures.ts";

const GROUP = createNotification(
  [
    createFiringAlert("Down", { instance: "a b&_" }),
    createFiringAlert("Down", { instance: "c" }),
    createResolvedAlert(createFiringAlert("Down", { instance: "d" })),
  ],
  { orgId: 3 },
);
const createFileSettings = (text) => ({ files: [{ path: "my.tmpl", text }] });
const renderTexts = (settings) =>
  renderAllMessages(createRenderer(settings), GROUP).map((message) => parseChatMessage(message).text);

const SILENCE =
  '{{ define "silence" }}{{ .ExternalURL }}/#/silences/new?filter=%7Bjob%3D"{{ .CommonLabels.job }}"%7D{{ end }}';
const BUTTON = '{"text": "Silence", "onClick": {"openLink": {"url": "{{ template "silence" . }}"}}}';

test.each([
  { message: '<a href="{{ template "silence" . }}">Silence</a>' },
  {
    payload: `{"cardsV2": [{"card": {"sections": [{"widgets": [{"buttonList": {"buttons": [${BUTTON}]}}]}]}}]}`,
  },
])("the quotes of a named template do not end the URL that it is called in (%#)", (templates) => {
  expect(
    renderChatMessage(createRenderer({ ...createFileSettings(SILENCE), ...templates }), GROUP).links,
  ).toEqual(["https://alertmanager.example.com/#/silences/new?filter=%7Bjob%3D%22node%22%7D"]);
});

test("the quotes of a named template are escaped inside a JSON string, and are syntax outside it", () => {
  const payload = `{{ define "say" }}"{{ .Status }}", \\"b\\"{{ end }}
    {{ define "field" }}"text": "a {{ template "say" . }}"{{ end }}{ {{ template "field" . }} }`;
  expect(renderChatMessage(createRenderer({ payload }), GROUP).json.text).toBe('a "firing", "b"');
});

test("a label in a bare URL of Chat's text is encoded, and after the URL it is text", () => {
  const text = "https://g.example.com/d?host={{ .Labels.instance }} {{ .Labels.instance }}";
  expect(JSON.parse(renderAllMessages(createRenderer(createFileSettings(text)), GROUP)[0].body).text).toBe(
    "https://g.example.com/d?host=a%20b%26%5F a b&ˍ",
  );
});

test("a comment between an Alertmanager file's definitions does not become the message", () => {
  const settings = { ...createFileSettings('# Ours\n{{ define "t" }}{{ .CommonLabels.job }}{{ end }}') };
  expect(renderTexts(settings)).toEqual(renderTexts({}));
  expect(
    renderChatMessage(createRenderer({ ...settings, header: '{{ template "t" . }}' }), GROUP).title,
  ).toBe("node");
});

test("a calert file that was written for a group receives the group", () => {
  const text = "{{ .AlertName }} {{ .FiringCount }}/{{ .ResolvedCount }} {{ .Labels.job }} {{ len .Alerts }}";
  expect(renderTexts(createFileSettings(text))).toEqual(["Down 2/1 node 3"]);
  expect(renderTexts(createFileSettings("{{ .Labels.job }}"))).toEqual(["node", "node", "node"]);
});

test("Grafana's alerts have an organization ID, and a call to one of its templates suggests a field", () => {
  expect(renderTexts({ message: "{{ range .Alerts }}{{ .OrgID }}{{ end }}" })).toEqual(["333"]);
  expect(createRendererResult({ message: '{{ template "default.title" . }}' }).problems[0].message).toContain(
    ".GrafanaTitle",
  );
});

test.each(["eq .CommonLabels.code 500", "gt .Alerts.Firing 0", 'lt (len .Alerts) "2"'])(
  "start-up rejects %s",
  (condition) => {
    expect(createRendererResult({ message: `x\n{{ if ${condition} }}{{ end }}` }).problems).toMatchObject([
      { line: 2, column: 7, message: expect.stringContaining("incompatible types") },
    ]);
  },
);

test.each([
  "eq .CommonLabels.code nil",
  "eq .CustomData.level 5",
  "gt (since now) 60000000000",
  "eq now.Weekday 0",
  "gt (since now).Hours 1.0",
  'eq (index "a" 0) 97',
  "eq (.CommonLabels.code | default 5) 5",
])("start-up accepts %s", (condition) => {
  expect(createRendererResult({ message: `{{ if ${condition} }}{{ end }}` }).problems).toBeUndefined();
});
