import type { TemplateError, TemplateSource } from "./error.ts";
import type { MissingKeyMode } from "./exec/expressions.ts";
import { Program } from "./exec/statements.ts";
import { checkTemplate, type GetUndefinedTemplateHint } from "./exec/type-checker.ts";
import { STANDARD_FUNCTIONS } from "./functions/standard.ts";
import type { OutputMode } from "./output/markup-context.ts";
import { createWriterFactory, TagPreservingWriter } from "./output/writer.ts";
import { type Definition, isBlank } from "./syntax/ast.ts";
import { Parser } from "./syntax/parser.ts";
import { loadConfiguredZone } from "./time/zone.ts";
import type { GoFunction, GoType } from "./values/go-type.ts";
import type { Text } from "./values/text.ts";

export interface TemplateOptions {
  /** Additional functions. They override standard functions of the same name. */
  readonly functions?: Readonly<Record<string, GoFunction>>;
  /** The result of a lookup of a missing map key. The default is "zero". */
  readonly missingKey?: MissingKeyMode;
  /** The IANA time zone of `now` and `.Local`. The default is the time zone of the process. */
  readonly timezone?: string;
}

/** Named Go templates that can call each other. */
export class TemplateSet {
  private readonly options: TemplateOptions;
  private readonly functions: ReadonlyMap<string, GoFunction>;
  private readonly definitions = new Map<string, Definition>();
  private readonly reportedMessages = new Set<string>();

  constructor(options: TemplateOptions = {}) {
    this.options = options;
    this.functions = new Map(Object.entries({ ...STANDARD_FUNCTIONS, ...options.functions }));
  }

  /**
   * Adds the top-level template and the definitions of a source, and returns its parse errors. As in Go, a
   * later definition replaces an earlier one unless it is blank.
   */
  parse(input: TemplateSource): TemplateError[] {
    const source = { ...input, text: input.text.replace(/^\ufeff/, "") };
    const { definitions, errors } = new Parser(source, (name) => this.functions.has(name)).parse();
    for (const definition of definitions) {
      if (!this.has(definition.name) || !isBlank(definition))
        this.definitions.set(definition.name, definition);
    }
    // Define the name even after a syntax error, so that no "not defined" errors follow from that error.
    if (!this.has(source.name)) this.parse({ ...source, text: "" });
    for (const { message } of errors) this.reportedMessages.add(message);
    return errors;
  }

  has(name: string): boolean {
    return this.definitions.has(name);
  }

  /** Whether the template is undefined or contains only white space and comments. */
  isBlank(name: string): boolean {
    return !this.has(name) || isBlank(this.requireDefinition(name));
  }

  /** Whether the template is defined and contains at least one action. */
  hasActions(name: string): boolean {
    return this.has(name) && this.requireDefinition(name).body.some(({ kind }) => kind !== "text");
  }

  /**
   * Type-checks the template and those that it calls, and returns the errors that `parse` did not return.
   * `getHint` can add a hint to the error for an undefined template.
   */
  check(name: string, dot: GoType, getHint?: GetUndefinedTemplateHint): TemplateError[] {
    const { definitions, functions } = this;
    const errors = checkTemplate(this.requireDefinition(name), dot, { definitions, functions, getHint });
    return errors.filter(({ message }) => !this.reportedMessages.has(message));
  }

  /** The returned function throws a `TemplateError` if rendering fails. The default output is unescaped. */
  compile<Raw>(name: string, dot: GoType<Raw>, output: OutputMode = { kind: "plain" }): (dot: Raw) => string {
    const program = this.createProgram(output.kind !== "plain");
    return program.createRenderer(this.requireDefinition(name), dot, createWriterFactory(output));
  }

  /**
   * Like `compile`, but the result is unescaped and keeps its taint flags. If another template prints it from
   * a field of type `TEXT`, it is escaped exactly once, for that output context.
   */
  compileText<Raw>(name: string, dot: GoType<Raw>): (dot: Raw) => Text {
    const program = this.createProgram(true);
    return program.createRenderer(this.requireDefinition(name), dot, () => new TagPreservingWriter());
  }

  private requireDefinition(name: string): Definition {
    const definition = this.definitions.get(name);
    if (!definition) throw new Error(`template "${name}" is not defined`);
    return definition;
  }

  private createProgram(tagsLiterals: boolean): Program {
    const { functions, options } = this;
    return new Program(new Map(this.definitions), {
      functions,
      missingKey: options.missingKey ?? "zero",
      tagsLiterals,
      localZone: options.timezone ? loadConfiguredZone(options.timezone) : undefined,
    });
  }
}
