export const TEMPLATE_SCOPES = ["group", "alert"] as const;
export const MISSING_KEY_MODES = ["zero", "default", "error"] as const;

export interface TemplateText {
  /** The config key of the template, such as `routes.devops.templates.message`. */
  readonly key: string;
  readonly text: string;
}

export interface TemplateFile {
  readonly path: string;
  readonly text: string;
}

/** One destination's templates, with its own settings merged over `[templates]`. */
export interface TemplateSettings {
  readonly header?: TemplateText;
  readonly message?: TemplateText;
  readonly digest?: TemplateText;
  readonly payload?: TemplateText;
  readonly files?: readonly TemplateFile[];
  /** The default is `alert` for a calert file that is valid with it, and `group` otherwise. */
  readonly per?: (typeof TEMPLATE_SCOPES)[number];
  /** The default is `zero`. */
  readonly missingKey?: (typeof MISSING_KEY_MODES)[number];
}

export interface TemplateProblem {
  /** A config key or a file path. */
  readonly source: string;
  /** Starts at 1, and is relative to the template's text. */
  readonly line?: number;
  readonly column?: number;
  readonly message: string;
}

/** A custom template function. Its arguments are strings, numbers, booleans, null, arrays and plain objects. */
export type TemplateFunction = (...args: never[]) => unknown;

export type TemplateFunctions = Readonly<Record<string, TemplateFunction>>;
