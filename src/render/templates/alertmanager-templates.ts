/** Returns a template that lists alerts, with `headingPrefix` before each heading and `bullet` before each pair. */
function createAlertListTemplate(headingPrefix: string, bullet: string): string {
  const listPairs = (field: string): string =>
    `${headingPrefix}${field}:\n{{range $pair := $alert.${field}.SortedPairs}}${bullet}{{$pair.Name}} = {{$pair.Value}}\n{{end}}`;
  const source = `${headingPrefix}Source: {{$alert.GeneratorURL}}\n`;
  return `{{range $alert := .}}${listPairs("Labels")}${listPairs("Annotations")}${source}{{end}}${headingPrefix}`;
}

const DEFINITIONS = {
  __alertmanager: "Alertmanager",
  __alertmanagerURL: "{{.ExternalURL}}/#/alerts?receiver={{urlquery .Receiver}}",
  __subject: [
    "{{$grouped := .GroupLabels}}{{$count := len (firing .Alerts)}}",
    "[{{toUpper .Status}}{{if $count}}:{{$count}}{{end}}] ",
    '{{join " " $grouped.Values}} ',
    '{{if lt (len $grouped) (len .CommonLabels)}}({{join " " (.CommonLabels.Remove $grouped.Names).Values}}){{end}}',
  ].join(""),
  __text_alert_list: createAlertListTemplate("", " - "),
  __text_alert_list_markdown: createAlertListTemplate("\n", "  - "),
};

/** The predefined templates of Alertmanager that user templates commonly call. The output is identical. */
export const ALERTMANAGER_TEMPLATES = Object.entries(DEFINITIONS).map(([name, text]) => ({ name, text }));

const GRAFANA_REPLACEMENTS = new Map([
  ["default.title", ".GrafanaTitle"],
  ["default.message", ".Message"],
  ["__text_values_list", ".ValueString"],
]);

/** Returns a hint for an undefined template that Alertmanager or Grafana may define. */
export function getUndefinedTemplateHint(name: string): string | undefined {
  const replacement = GRAFANA_REPLACEMENTS.get(name);
  if (replacement)
    return `Grafana defines it; use ${replacement}, which contains the text that Grafana rendered`;
  if (!/^__|^\w+\.default\./.test(name)) return undefined;
  return "if Alertmanager defines it, add its file (default.tmpl or email.tmpl) to templates.files";
}
