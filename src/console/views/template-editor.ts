import type { TemplateProblem, TemplateTexts } from "../../http/admin/api-types.ts";
import { tabStorage } from "../api-client.ts";
import { NO_AUTOCORRECT, renderField, renderSelect } from "../controls.ts";
import { createDiv, h } from "../dom.ts";
import { renderNote } from "../elements.ts";
import { tryParseJson } from "../json.ts";

const TEMPLATE_FIELDS = {
  header: { rows: 2, hint: "The title. If it is empty, the built-in title is used, unless message is set." },
  message: { rows: 7, hint: "The text. If it is empty, the built-in text is used." },
  digest: { rows: 4, hint: "One compact entry in a digest." },
  payload: { rows: 8, hint: "The whole request body. It replaces header and message." },
} as const;

type TemplateName = keyof typeof TEMPLATE_FIELDS;

const TEMPLATE_NAMES = Object.keys(TEMPLATE_FIELDS) as TemplateName[];

const EXAMPLE_TEMPLATES: TemplateTexts = {
  header: "{{ .Status | toUpper }}: {{ .CommonLabels.alertname }}",
  message: "{{ range .Alerts -}}\n{{ .Labels.instance }}: {{ .Annotations.description }}\n{{ end }}",
  digest: "{{ .CommonLabels.alertname }} is {{ .Status }} ({{ len .Alerts }})",
};

const TOML_HINT =
  "[templates] applies to all destinations. For a single destination, use " +
  "[routes.NAME.templates] or [destinations.NAME.templates].";

const renderDetails = (title: string, content: Node) => h("details", {}, h("summary", {}, title), content);

function formatToml({ per, missingKey, ...texts }: TemplateTexts): string {
  // TOML ignores the line break after the opening quotes. A literal string cannot contain escapes.
  const formatString = (text: string): string =>
    /'''|'$|[^\P{Cc}\n\t]/u.test(text)
      ? JSON.stringify(text).replaceAll("\x7f", "\\u007f")
      : `'''\n${text}'''`;
  const lines = Object.entries(texts).map(([name, text]) => text && `${name} = ${formatString(text)}`);
  return ["[templates]", ...lines, per && `per = "${per}"`, missingKey && `missing_key = "${missingKey}"`]
    .filter(Boolean)
    .join("\n");
}

export interface TemplateEditor {
  readonly element: HTMLElement;
  getTemplates(): TemplateTexts;
  /** Returns a function that moves the cursor to `problem`, or undefined if `problem` is in another file. */
  createFocusHandler(problem: TemplateProblem): (() => void) | undefined;
}

/** Edits a draft of a destination's templates. The draft is stored until the tab is closed. */
export function createTemplateEditor(
  destination: string,
  configured: TemplateTexts,
  onChange: (templateName?: string) => void,
): TemplateEditor {
  const draftKey = `draft:${encodeURIComponent(destination)}`;
  const textareas = new Map(
    TEMPLATE_NAMES.map((name) => [
      name as string,
      h("textarea", { rows: String(TEMPLATE_FIELDS[name].rows), "aria-label": name, ...NO_AUTOCORRECT }),
    ]),
  );
  const perSelect = renderSelect("per", [
    ["", "Default"],
    ["group", "The group"],
    ["alert", "Each alert"],
  ]);
  const toml = h("pre", { class: "code select-all", tabindex: "0" });
  const getTemplates = (): TemplateTexts => ({
    ...Object.fromEntries([...textareas].map(([name, textarea]) => [name, textarea.value])),
    per: (perSelect.value || undefined) as TemplateTexts["per"],
    missingKey: configured.missingKey,
  });
  const renderTemplateField = (name: TemplateName): HTMLElement =>
    renderField(name, textareas.get(name) as HTMLElement, TEMPLATE_FIELDS[name].hint);
  const advancedSection = renderDetails(
    "Digest, payload and scope",
    createDiv(
      "stack",
      renderTemplateField("digest"),
      renderTemplateField("payload"),
      renderField("per", perSelect, "Selects the data of the template, which is the value of the dot."),
    ),
  );

  function setTemplates(next: TemplateTexts): void {
    for (const [name, textarea] of textareas) textarea.value = next[name as TemplateName] ?? "";
    perSelect.value = next.per ?? "";
    advancedSection.open ||= Boolean(next.payload);
    toml.textContent = formatToml(getTemplates());
  }

  function saveDraft(templateName?: string): void {
    tabStorage.set(draftKey, JSON.stringify(getTemplates()));
    toml.textContent = formatToml(getTemplates());
    onChange(templateName);
  }

  function insertExample(): void {
    // Fills only the empty fields.
    const nonEmpty = Object.entries(getTemplates()).filter(([, text]) => text);
    setTemplates({ ...EXAMPLE_TEMPLATES, ...Object.fromEntries(nonEmpty) });
    saveDraft();
  }

  function discardDraft(): void {
    setTemplates(configured);
    tabStorage.set(draftKey, "");
    onChange();
  }

  for (const [name, textarea] of textareas) textarea.addEventListener("input", () => saveDraft(name));
  perSelect.addEventListener("change", () => saveDraft());
  setTemplates((tryParseJson(tabStorage.get(draftKey) ?? "") as TemplateTexts | undefined) ?? configured);

  const element = h(
    "section",
    { class: "panel stack", "aria-label": "Editor" },
    renderTemplateField("header"),
    renderTemplateField("message"),
    advancedSection,
    renderDetails("TOML for your configuration", createDiv("stack compact", toml, renderNote(TOML_HINT))),
    createDiv(
      "row",
      h("button", { class: "button", onclick: insertExample }, "Insert an example"),
      h("button", { class: "button subtle", onclick: discardDraft }, "Revert"),
    ),
  );

  function createFocusHandler({ source, line = 1, column = 1 }: TemplateProblem): (() => void) | undefined {
    const textarea = textareas.get(source);
    if (!textarea) return undefined;
    return () => {
      const offset = textarea.value
        .split("\n")
        .slice(0, line - 1)
        .reduce((sum, text) => sum + text.length + 1, column - 1);
      advancedSection.open ||= advancedSection.contains(textarea);
      textarea.focus();
      textarea.setSelectionRange(offset, offset);
    };
  }
  return { element, getTemplates, createFocusHandler };
}
