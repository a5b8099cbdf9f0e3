// Compares the template engine with Go's text/template, on the same templates and groups, in CPU time:
//
//     node bench/templates.ts
//
// The Go reference program is in test/template/go. `go` must be on PATH.
import { createMarkupSelector } from "../src/destinations/google-chat/chat-markup.ts";
import { HTML } from "../src/markup/html.ts";
import { GroupData } from "../src/render/templates/template-data.ts";
import type { OutputMode } from "../src/template/engine.ts";
import {
  createFiringAlert,
  createPayload,
  createResolvedAlert,
  generateNames,
} from "../test/support/payloads.ts";
import { findProgram } from "../test/support/programs.ts";
import { createGroupData, parseCase, TYPES } from "../test/template/cases.ts";
import { runInGo } from "../test/template/go-reference.ts";
import { computeMedian, formatCount } from "./benchmark.ts";

const CARD = `{"cardsV2": [{"card": {"header": {"title": {{ .GroupLabels.alertname | toJson }}}, "sections": [
{{- range $i, $alert := .Alerts }}{{ if $i }},{{ end }}
  {"header": "{{ .Status | toUpper }}", "widgets": [
    {"textParagraph": {"text": {{ printf "<b>%s</b> on %s" .Annotations.summary .Labels.instance | toJson }}}},
    {"buttonList": {"buttons": [{"text": "Source", "onClick": {"openLink": {"url": "{{ .GeneratorURL }}"}}}]}}]}
{{- end }}]}}]}`;

const TEMPLATES: Record<string, { text: string; escaped: OutputMode }> = {
  summary: {
    text: `[{{ .Status | toUpper }}:{{ len .Alerts.Firing }}] {{ .GroupLabels.Values | join " " }}
{{ range .Alerts }}<b>{{ .Labels.instance }}</b>: {{ .Annotations.summary }}<br>{{ end }}`,
    escaped: { kind: "markup", markup: HTML },
  },
  details: {
    text: `{{ define "alert" }}<a href="{{ .GeneratorURL }}">{{ reReplaceAll ":[0-9]+$" "" .Labels.instance }}</a>
{{- if eq .Status "firing" }} since {{ .StartsAt.Format "Jan 2 15:04:05 MST" }}
{{- else }} lasted {{ .EndsAt.Sub .StartsAt }}{{ end }}<br>
{{ range .Labels.SortedPairs }}{{ printf "<i>%s</i> = %s" .Name .Value }}<br>{{ end }}{{ end }}
{{- range .Alerts }}{{ template "alert" . }}{{ end }}`,
    escaped: { kind: "markup", markup: HTML },
  },
  card: { text: CARD, escaped: { kind: "json", resolveMarkup: createMarkupSelector(CARD) } },
};
const SIZES = [1, 100, 10_000];
const ROUNDS = 5;
const ALERTS_PER_ROUND = 30_000;

function measureCpuUs(operation: () => void, repeats: number): number {
  const before = process.cpuUsage();
  for (let iteration = 0; iteration < repeats; iteration++) operation();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

const go = findProgram("go");
if (!go) throw new Error("go is not on PATH: see https://go.dev/dl/");

console.log("| Template | Alerts | Go | alertyG | Go ÷ alertyG | alertyG, escaping | Go ÷ that |");
console.log("|---|--:|--:|--:|--:|--:|--:|");
for (const [name, { text, escaped }] of Object.entries(TEMPLATES)) {
  for (const size of SIZES) {
    const alerts = generateNames("host", size).map((host) =>
      createFiringAlert("DiskFull", { instance: `${host}:9100` }),
    );
    const payload = createPayload(
      alerts.map((alert, index) => (index % 4 === 3 ? createResolvedAlert(alert) : alert)),
    );
    const { notification } = createGroupData(payload);
    const repeats = ALERTS_PER_ROUND / size;
    const round = { text, missingKey: "zero" as const, repeats };
    // For both engines, the first round is a warm-up and is excluded.
    const goResults = runInGo(go, payload, Array(ROUNDS + 1).fill(round)).slice(1);
    const goUs = computeMedian(goResults.map(({ cpuUs = Number.NaN }) => cpuUs)) / repeats;

    const { set } = parseCase(text);
    const renderPlain = set.compile("case", TYPES.group);
    const expected = goResults[0] && "output" in goResults[0] ? goResults[0].output : undefined;
    if (renderPlain(new GroupData(notification)) !== expected)
      throw new Error(`${name} differs from Go's output`);
    const cells = [renderPlain, set.compile("case", TYPES.group, escaped)].flatMap((render) => {
      // Computing the byte length flattens the rope, so that the result is comparable to a Go string.
      const operation = () => void Buffer.byteLength(render(new GroupData(notification)));
      const durationUs =
        computeMedian(Array.from({ length: ROUNDS + 1 }, () => measureCpuUs(operation, repeats)).slice(1)) /
        repeats;
      return [formatMicroseconds(durationUs), `${(goUs / durationUs).toFixed(1)}×`];
    });
    console.log(`| ${[name, formatCount(size), formatMicroseconds(goUs), ...cells].join(" | ")} |`);
  }
}

function formatMicroseconds(durationUs: number): string {
  return `${durationUs < 100 ? durationUs.toFixed(1) : formatCount(durationUs)} µs`;
}
