import { basename } from "node:path";
import { type GoType, type TemplateError, TemplateSet } from "../../template/engine.ts";
import { ALERTMANAGER_TEMPLATES, getUndefinedTemplateHint } from "./alertmanager-templates.ts";
import type { DataTypes } from "./template-data.ts";
import type { TemplateProblem, TemplateSettings, TemplateText } from "./template-settings.ts";

const PROMETHEUS_VARIABLES = ["$labels", "$value"];
const PROMETHEUS_HINT =
  ": it exists only in Prometheus rules; use .CommonLabels, or an alert's .Labels and .Annotations";

export function toTemplateProblem(error: TemplateError, hint = ""): TemplateProblem {
  return { source: error.origin, line: error.line, column: error.column, message: error.reason + hint };
}

/** Templates that can call each other, and the problems that have been found in them. */
export class ParsedTemplates {
  readonly set: TemplateSet;
  readonly problems: TemplateProblem[] = [];
  readonly #types: DataTypes;
  readonly #hasInvalidFile: boolean;

  constructor({ files = [], missingKey }: Pick<TemplateSettings, "files" | "missingKey">, types: DataTypes) {
    this.#types = types;
    this.set = new TemplateSet({ functions: types.functions, timezone: types.timezone, missingKey });
    for (const source of ALERTMANAGER_TEMPLATES) this.set.parse(source);
    // As in Go, a file's top-level text is a template with the file's name.
    for (const { path, text } of files) this.#parse(basename(path), text, path);
    this.#hasInvalidFile = this.problems.length > 0;
  }

  /** Adds a template from the config. Its name is its config key. */
  add({ key, text }: TemplateText): void {
    this.#parse(key, text, key);
  }

  #parse(name: string, text: string, origin: string): void {
    // Editors can add a byte order mark and CRLF line endings, which must not reach messages.
    const normalizedText = text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
    for (const error of this.set.parse({ name, text: normalizedText, origin })) {
      const hint = PROMETHEUS_VARIABLES.includes(error.variableName ?? "") ? PROMETHEUS_HINT : "";
      this.problems.push(toTemplateProblem(error, hint));
    }
  }

  /** Records the errors that every alert would cause. */
  check(name: string, scope: "group" | "alert", types = this.#types): void {
    // A file with a syntax error defines nothing, so each call to one of its templates would add an error.
    if (this.#hasInvalidFile) return;
    const findErrors = (dot: GoType): TemplateError[] => this.set.check(name, dot, getUndefinedTemplateHint);
    const otherScope = scope === "group" ? "alert" : "group";
    const errors = findErrors(types[scope]);
    const needsOtherScope = errors.length > 0 && findErrors(types[otherScope]).length === 0;
    const hint = needsOtherScope ? `; the template is valid with per = "${otherScope}"` : "";
    this.problems.push(...errors.map((error) => toTemplateProblem(error, hint)));
  }
}
