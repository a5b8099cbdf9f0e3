import type { SeverityResolver } from "../model/severity.ts";
import { type BuiltInTemplates, compileBuiltInTemplates } from "./built-in/built-in-templates.ts";
import { TimeFormatter } from "./built-in/time-formatter.ts";
import { DestinationRenderer } from "./destination-renderer.ts";
import type { Format } from "./format.ts";
import type { Renderer } from "./renderer.ts";
import { adaptCustomFunctions } from "./templates/custom-functions.ts";
import { createDataTypes } from "./templates/template-data.ts";
import type { TemplateFunctions, TemplateProblem, TemplateSettings } from "./templates/template-settings.ts";
import { type CompiledTemplates, compileUserTemplates } from "./templates/user-templates.ts";

export interface RendererOptions {
  readonly destination: { readonly format: Format; readonly messageBytes: number };
  readonly templates: TemplateSettings;
  /** The destination's `data`, which templates read as `.CustomData`. */
  readonly data?: Readonly<Record<string, unknown>>;
}

export type RendererResult =
  | { readonly renderer: Renderer; readonly problems?: undefined }
  | { readonly renderer?: undefined; readonly problems: readonly TemplateProblem[] };

export interface RendererFactoryOptions {
  /** A valid IANA zone, or "" to keep each time's own zone. */
  readonly timezone: string;
  readonly getSeverity: SeverityResolver;
  readonly functions?: TemplateFunctions;
}

/** Destinations with equal templates share one compilation and its problem objects, which a `Set` deduplicates. */
export function createRendererFactory({ timezone, getSeverity, functions = {} }: RendererFactoryOptions) {
  const standard = createDataTypes(timezone);
  const types = { ...standard, functions: { ...standard.functions, ...adaptCustomFunctions(functions) } };
  const timeFormatter = new TimeFormatter(timezone);
  const builtInByFormat = new Map<Format, BuiltInTemplates>();
  const compiledByFormat = new Map<Format, Map<string, CompiledTemplates>>();
  const problemsByJson = new Map<string, TemplateProblem>();

  return ({ destination, templates, data: customData = {} }: RendererOptions): RendererResult => {
    const { format, messageBytes } = destination;
    const compiled = compiledByFormat
      .getOrInsert(format, new Map())
      .getOrInsertComputed(JSON.stringify(templates), () => compileUserTemplates(templates, format, types));
    const problems = compiled.problems.map((each) => problemsByJson.getOrInsert(JSON.stringify(each), each));
    if (problems.length > 0) return { problems: [...new Set(problems)] };
    const builtIn = builtInByFormat.getOrInsertComputed(format, () => compileBuiltInTemplates(format.markup));
    const context = { format, messageBytes, builtIn, customData, getSeverity, timeFormatter };
    return { renderer: new DestinationRenderer(compiled, context) };
  };
}
