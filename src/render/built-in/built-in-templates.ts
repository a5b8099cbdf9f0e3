import type { RichMarkup } from "../../markup/markup.ts";
import {
  createSliceType,
  createStructType,
  type GoType,
  STRING,
  TemplateSet,
} from "../../template/engine.ts";
import type { Link } from "../format.ts";
import { PAIR } from "../templates/label-types.ts";
import type { AlertViewModel, CardViewModel } from "./card-view-model.ts";
import type { DigestLine, DigestSection } from "./digest-view-model.ts";
import { SEPARATOR } from "./text-format.ts";

/** Returns the layouts as Go templates. Each line starts with its line break, so an empty field leaves no gap. */
function createTemplateSources({ bold, muted, link }: RichMarkup): Record<string, string> {
  const createLine = (field: string, inner = "{{.}}"): string => `{{with .${field}}}\n${inner}{{end}}`;
  const facts = `{{range .Facts}}\n${bold("{{.Name}}:")} {{.Value}}{{end}}`;
  const links = `{{range $index, $_ := .}}{{if $index}}${SEPARATOR}{{end}}${link("{{.URL}}", "{{.Label}}")}{{end}}`;
  return {
    header: "{{with .Icon}}{{.}} {{end}}{{with .Status}}{{.}}: {{end}}{{.Name}}",
    message: [
      createLine("Summary", bold("{{.}}")),
      createLine("Description"),
      facts,
      createLine("Labels"),
      createLine("TimeRange", muted("{{.}}")),
      `{{range .Alerts}}\n\n{{.Icon}}{{with .Labels}} ${bold("{{.}}")}{{end}}`,
      createLine("Summary"),
      createLine("Description"),
      facts,
      createLine("TimeRange", muted("{{.}}")),
      createLine("Links", links),
      "{{end}}",
    ].join(""),
    links,
    digestSection: [
      `{{.Icon}} ${bold("{{.Name}}")}${SEPARATOR}{{.Count}}{{with .Links}}${SEPARATOR}${links}{{end}}`,
      createLine("Summary"),
      createLine("Common"),
      createLine("Legend", muted("{{.}}:")),
      `{{range .Lines}}\n• {{if .URL}}${link("{{.URL}}", "{{.Text}}")}{{else}}{{.Text}}{{end}}{{end}}`,
    ].join(""),
  };
}

export type BuiltInTemplates = ReturnType<typeof compileBuiltInTemplates>;

const LINKS = createSliceType(
  createStructType<Link>("Link")
    .addField("Label", STRING, (link) => link.label)
    .addField("URL", STRING, (link) => link.url),
);

const DIGEST_LINE = createStructType<DigestLine>("DigestLine")
  .addField("Text", STRING, (line) => line.text)
  .addField("URL", STRING, (line) => line.url);

const DIGEST_SECTION = createStructType<DigestSection>("DigestSection")
  .addField("Icon", STRING, (section) => section.icon)
  .addField("Name", STRING, (section) => section.name)
  .addField("Count", STRING, (section) => section.countText)
  .addField("Summary", STRING, (section) => section.summary)
  .addField("Common", STRING, (section) => section.commonText)
  .addField("Legend", STRING, (section) => section.legend)
  .addField("Lines", createSliceType(DIGEST_LINE), (section) => section.lines)
  .addField("Links", LINKS, (section) => section.links);

function createAlertType<Raw extends AlertViewModel>(name: string): GoType<Raw> {
  return createStructType<Raw>(name)
    .addField("Icon", STRING, (alert) => alert.icon)
    .addField("Summary", STRING, (alert) => alert.summary)
    .addField("Description", STRING, (alert) => alert.description)
    .addField("Facts", createSliceType(PAIR), (alert) => alert.facts)
    .addField("Labels", STRING, (alert) => alert.labels)
    .addField("TimeRange", STRING, (alert) => alert.timeRange)
    .addField("Links", LINKS, (alert) => alert.links);
}

const CARD = createAlertType<CardViewModel>("Card")
  .addField("Status", STRING, (card) => card.status)
  .addField("Name", STRING, (card) => card.name)
  .addField("Alerts", createSliceType(createAlertType("Alert")), (card) => card.alerts);

export function compileBuiltInTemplates(markup: RichMarkup) {
  const set = new TemplateSet();
  for (const [name, text] of Object.entries(createTemplateSources(markup))) {
    const [error] = set.parse({ name, text });
    if (error) throw error;
  }
  // One pass converts the line breaks of both the layout and the annotations.
  const compile = <Raw>(name: string, type: GoType<Raw>): ((data: Raw) => string) => {
    const render = set.compile(name, type, { kind: "markup", markup });
    return (data) => render(data).trimStart().replace(/\r?\n/g, markup.lineBreak);
  };
  return {
    renderHeader: set.compileText("header", CARD),
    renderMessage: compile("message", CARD),
    renderLinks: compile("links", LINKS),
    renderDigestSection: compile("digestSection", DIGEST_SECTION),
  };
}
