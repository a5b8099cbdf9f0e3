import { TemplateError, type TemplateSource } from "../error.ts";
import { type Control, type Definition, isBlank, type Statement } from "./ast.ts";
import { parseString } from "./literals.ts";
import { PipelineParser } from "./pipeline-parser.ts";
import { Scanner } from "./scanner.ts";
import { Scope } from "./scope.ts";

interface ParseResult {
  /** The definitions that were parsed before the first fatal error. */
  readonly definitions: readonly Definition[];
  readonly errors: TemplateError[];
}

/** The action that opened a statement list. The top level has none. */
interface BlockStart {
  readonly kind: string;
  readonly offset: number;
}

export class Parser {
  private readonly scanner: Scanner;
  private readonly pipelineParser: PipelineParser;
  private readonly definitions = new Map<string, Definition>();

  constructor(source: TemplateSource, isFunction: (name: string) => boolean) {
    this.scanner = new Scanner(source);
    this.pipelineParser = new PipelineParser(this.scanner, isFunction);
  }

  parse(): ParseResult {
    const { errors } = this.pipelineParser;
    try {
      this.parseDefinition(this.scanner.source.name, undefined);
    } catch (error) {
      const { message } = error as Error;
      errors.push(error instanceof TemplateError ? error : this.scanner.createError(0, message));
    }
    return { definitions: [...this.definitions.values()], errors };
  }

  private parseDefinition(name: string, blockStart: BlockStart | undefined): void {
    const outerScope = this.pipelineParser.scope;
    const scope = new Scope();
    this.pipelineParser.scope = scope;
    const body = this.parseStatements(blockStart);
    if (blockStart) this.expectEnd(blockStart);
    this.pipelineParser.scope = outerScope;
    const { source } = this.scanner;
    const definition = { name, source, body, root: scope.root, slotCount: scope.slotCount };
    const existing = this.definitions.get(name);
    if (!existing || isBlank(existing)) this.definitions.set(name, definition);
    else if (!isBlank(definition))
      this.pipelineParser.reportError(
        this.scanner.createError(blockStart?.offset ?? 0, `multiple definition of template "${name}"`),
      );
  }

  /** Parses until the next token is `else` or `end`, or until the end of the input at the top level. */
  private parseStatements(blockStart: BlockStart | undefined): Statement[] {
    const { scanner } = this;
    const statements: Statement[] = [];
    for (;;) {
      const { kind, text, offset } = scanner.next();
      if (kind === "eof") {
        if (blockStart) throw scanner.createError(blockStart.offset, `{{${blockStart.kind}}} has no {{end}}`);
        return statements;
      }
      if (kind === "text") {
        statements.push({ kind, text, offset });
        continue;
      }
      const word = scanner.peek().text;
      if (word === "end" || word === "else") {
        if (!blockStart) throw scanner.createError(offset, `unexpected {{${word}}}`);
        return statements;
      }
      if (!blockStart && scanner.accept("define")) {
        const name = this.parseName("define");
        scanner.expect("}}", "define");
        this.parseDefinition(name, { kind: "define", offset });
      } else statements.push(this.parseAction(offset));
    }
  }

  private parseAction(offset: number): Statement {
    const { scanner, pipelineParser } = this;
    const { text: kind, offset: keywordOffset } = scanner.peek();
    switch (kind) {
      case "if":
      case "with":
      case "range":
        scanner.next();
        return pipelineParser.parseNested(offset, () => this.parseControl(kind, offset));
      case "break":
      case "continue":
        scanner.next();
        scanner.expect("}}", kind);
        if (pipelineParser.scope.loopDepth === 0)
          throw scanner.createError(offset, `{{${kind}}} outside {{range}}`);
        return { kind, offset };
      case "template":
      case "block": {
        scanner.next();
        const nameOffset = scanner.peek().offset;
        const name = this.parseName(kind);
        const pipeline =
          kind === "template" && scanner.accept("}}") ? undefined : pipelineParser.parsePipeline(kind);
        if (kind === "block")
          pipelineParser.parseNested(offset, () => this.parseDefinition(name, { kind, offset }));
        return { kind: "template", offset: nameOffset, name, pipeline };
      }
      default:
        return { kind: "action", offset: keywordOffset, pipeline: pipelineParser.parsePipeline("command") };
    }
  }

  private parseControl(kind: Control["kind"], offset: number): Control {
    const { scope } = this.pipelineParser;
    const blockStart = { kind, offset };
    const sizeOutside = scope.size;
    const pipeline = this.pipelineParser.parsePipeline(kind);
    const sizeBeforeBody = scope.size;
    const loopIncrement = kind === "range" ? 1 : 0;
    scope.loopDepth += loopIncrement;
    const body = this.parseStatements(blockStart);
    scope.loopDepth -= loopIncrement;
    scope.unbindFrom(sizeBeforeBody);
    let elseBody: Statement[] = [];
    if (!this.scanner.accept("else")) this.expectEnd(blockStart);
    else if (kind !== "range" && this.scanner.peek().text === kind) elseBody = [this.parseAction(offset)];
    else {
      this.scanner.expect("}}", "else");
      elseBody = this.parseStatements(blockStart);
      this.expectEnd(blockStart);
    }
    scope.removeFrom(sizeOutside);
    return { kind, offset, pipeline, body, elseBody };
  }

  private parseName(context: string): string {
    const token = this.scanner.next();
    if (token.kind !== "string")
      throw this.scanner.createUnexpectedTokenError(token, `${context}, which needs a quoted name`);
    return this.pipelineParser.parseLiteral(token, parseString);
  }

  private expectEnd({ kind }: BlockStart): void {
    this.scanner.expect("end", kind);
    this.scanner.expect("}}", "end");
  }
}
