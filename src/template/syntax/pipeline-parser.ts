import { createUndefinedVariableError, type TemplateError } from "../error.ts";
import { MAX_ERRORS, MAX_NESTING } from "../limits.ts";
import type { Command, Operand, Pipeline, VariableReference } from "./ast.ts";
import { parseCharacter, parseNumber, parseString } from "./literals.ts";
import type { Scanner, Token } from "./scanner.ts";
import { Scope } from "./scope.ts";

const KEYWORDS = new Set("block break continue define else end if range template with".split(" "));
const CONSTANTS = new Set(["bool", "dot", "nil", "number", "string"]);

/** Parses the pipelines inside actions. */
export class PipelineParser {
  scope = new Scope();
  /** Recoverable errors. Fatal errors are thrown. */
  readonly errors: TemplateError[] = [];
  private readonly scanner: Scanner;
  private readonly isFunction: (name: string) => boolean;
  private nestingDepth = 0;
  private operandCount = 0;

  constructor(scanner: Scanner, isFunction: (name: string) => boolean) {
    this.scanner = scanner;
    this.isFunction = isFunction;
  }

  reportError(error: TemplateError): void {
    if (this.errors.length >= MAX_ERRORS) throw error;
    this.errors.push(error);
  }

  parseNested<Result>(offset: number, parse: () => Result): Result {
    if (++this.nestingDepth > MAX_NESTING)
      throw this.scanner.createError(offset, `nested more than ${MAX_NESTING} deep`);
    const result = parse();
    this.nestingDepth--;
    return result;
  }

  parseLiteral<Result>(token: Token, parse: (text: string) => Result): Result {
    try {
      return parse(token.text);
    } catch (error) {
      throw this.scanner.createError(token.offset, (error as Error).message);
    }
  }

  /** Parses up to and including `terminator`. */
  parsePipeline(context: string, terminator: "}}" | ")" = "}}"): Pipeline {
    const { scanner } = this;
    const { offset } = scanner.peek();
    const initialOperandCount = this.operandCount;
    const { names, isAssignment } = this.parseDeclarations(context);
    const commands: Command[] = [];
    while (!scanner.accept(terminator)) {
      if (scanner.peek().kind === "close") throw scanner.createError(offset - 1, "unclosed left paren");
      const command = this.parseCommand(context);
      if (commands.length > 0 && CONSTANTS.has(command.head.kind)) {
        const reason = `non executable command in pipeline stage ${commands.length + 1}`;
        throw scanner.createError(command.head.offset, reason);
      }
      if (commands.push(command) > MAX_NESTING)
        throw scanner.createError(offset, `more than ${MAX_NESTING} commands`);
    }
    if (commands.length === 0) throw scanner.createError(offset, `missing value for ${context}`);
    const targets = names.map(({ text: name, offset }): VariableReference => {
      const variable = isAssignment ? this.scope.resolveVariable(name) : this.scope.declareVariable(name);
      if (variable && isAssignment) variable.reassigned = true;
      return { kind: "variable", offset, name, variable };
    });
    const operandCount = this.operandCount - initialOperandCount;
    return { kind: "pipeline", offset, targets, commands, operandCount };
  }

  private parseDeclarations(context: string): { names: Token[]; isAssignment: boolean } {
    const { scanner } = this;
    const names: Token[] = [];
    while (scanner.peek().kind === "variable" && [":=", "=", ","].includes(scanner.peek(1).text)) {
      const name = scanner.next();
      names.push(name);
      this.scope.reserveName(name.text);
      const symbol = scanner.next();
      if (symbol.text !== ",") return { names, isAssignment: symbol.text === "=" };
      if (context !== "range" || names.length > 1)
        throw scanner.createError(symbol.offset, `too many declarations in ${context}`);
      if (scanner.peek().kind !== "variable")
        throw scanner.createError(symbol.offset, "range can only initialize variables");
    }
    return { names, isAssignment: false };
  }

  private parseCommand(context: string): Command {
    const { scanner } = this;
    const head = this.parseOperand(context);
    const args: Operand[] = [];
    while (!scanner.accept("|")) {
      const token = scanner.peek();
      if (token.kind === "close" || token.text === ")") break;
      if (!token.followsSpace) throw scanner.createUnexpectedTokenError(token, "operand");
      args.push(this.parseOperand("operand"));
    }
    return { head, args };
  }

  private parseOperand(context: string): Operand {
    this.operandCount++;
    return this.parseFieldChain(this.parseTerm(context));
  }

  private parseFieldChain(receiver: Operand): Operand {
    const { kind, text, offset, followsSpace } = this.scanner.peek();
    if (kind !== "field" || followsSpace || text === ".") return receiver;
    if (CONSTANTS.has(receiver.kind))
      throw this.scanner.createError(offset, `unexpected ${text} after a constant or dot`);
    this.scanner.next();
    return this.parseNested(offset, () =>
      this.parseFieldChain({ kind: "field", offset, name: text.slice(1), receiver }),
    );
  }

  private parseTerm(context: string): Operand {
    const token = this.scanner.next();
    const { offset, text } = token;
    switch (token.kind) {
      case "string":
        return { kind: "string", offset, value: this.parseLiteral(token, parseString) };
      case "number":
        return { kind: "number", offset, value: this.parseLiteral(token, parseNumber) };
      case "char":
        return { kind: "number", offset, value: this.parseLiteral(token, parseCharacter) };
      case "field":
        if (text === ".") return { kind: "dot", offset };
        return { kind: "field", offset, name: text.slice(1), receiver: { kind: "dot", offset } };
      case "variable":
        if (!this.scope.hasName(text))
          this.reportError(createUndefinedVariableError(this.scanner.source, offset, text));
        return { kind: "variable", offset, name: text, variable: this.scope.resolveVariable(text) };
      case "word":
        if (text === "true" || text === "false") return { kind: "bool", offset, value: text === "true" };
        if (text === "nil") return { kind: "nil", offset };
        if (KEYWORDS.has(text)) break;
        if (!this.isFunction(text))
          this.reportError(this.scanner.createError(offset, `function "${text}" is not defined`));
        return { kind: "function", offset, name: text };
      default:
        if (text === "(")
          return this.parseNested(offset, () => this.parsePipeline("parenthesized pipeline", ")"));
    }
    throw this.scanner.createUnexpectedTokenError(token, context);
  }
}
