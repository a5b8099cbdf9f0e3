import { createLocatedError, TemplateError } from "../error.ts";
import { toJson } from "../format/json.ts";
import { printResult } from "../format/print.ts";
import { consumeSteps, MAX_DEPTH, runWithBudget } from "../limits.ts";
import { LiteralText, type Writer } from "../output/writer.ts";
import type { Command, Control, Definition, Pipeline, Statement, TemplateCall } from "../syntax/ast.ts";
import { runWithLocalZone } from "../time/zone.ts";
import { type GoType, TypedValue, type Value } from "../values/go-type.ts";
import { getInteger, getType, getTypeName, isTruthy } from "../values/inspect.ts";
import { isText, type Text } from "../values/text.ts";
import { isConstant } from "./arguments.ts";
import { type Environment, type Expression, ExpressionCompiler, type Frame } from "./expressions.ts";

type LoopSignal = "break" | "continue" | undefined;
type CompiledStatement = Expression<LoopSignal>;
type CompiledTemplate = (caller: Omit<Frame, "variables">, dot: Value) => void;

/** Compiles a template, and those that it calls, into closures. */
export class Program {
  private readonly definitions: ReadonlyMap<string, Definition>;
  private readonly environment: Environment;
  private readonly compiledTemplates = new Map<Definition, CompiledTemplate>();

  constructor(definitions: ReadonlyMap<string, Definition>, environment: Environment) {
    this.definitions = definitions;
    this.environment = environment;
  }

  createRenderer<Raw, Result extends Text>(
    definition: Definition,
    dot: GoType<Raw>,
    createWriter: () => Writer<Result>,
  ): (raw: Raw) => Result {
    const execute = this.compileTemplate(definition);
    const render = (root: Raw): Result => {
      const writer = createWriter();
      try {
        execute({ writer, root, depth: 0 }, dot.wrap(root) ?? undefined);
        return writer.finish();
      } catch (cause) {
        throw createLocatedError(definition.source, 0, cause);
      }
    };
    const { localZone } = this.environment;
    if (localZone) return (raw) => runWithLocalZone(localZone, () => runWithBudget(render, raw));
    return (raw) => runWithBudget(render, raw);
  }

  private compileTemplate(definition: Definition): CompiledTemplate {
    return this.compiledTemplates.getOrInsertComputed(definition, ({ source, body, slotCount }) => {
      const executeBody = this.compileBlock(body, new ExpressionCompiler(source, this.environment));
      return ({ writer, root, depth, outputContext: outerContext }, dot) => {
        const variables = new Array<Value>(slotCount);
        variables[0] = dot;
        const outputContext =
          outerContext === "url" || depth === 0 ? outerContext : writer.getOutputContext?.();
        executeBody({ variables, writer, root, depth: depth + 1, outputContext }, dot);
      };
    });
  }

  private compileBlock(statements: readonly Statement[], compiler: ExpressionCompiler): CompiledStatement {
    const compiled = statements.map((statement) => this.compileStatement(statement, compiler));
    const stepCount = statements.reduce(
      (sum, statement) => sum + (("pipeline" in statement && statement.pipeline?.operandCount) || 1),
      0,
    );
    if (compiled.length === 0) return () => undefined;
    return (frame, dot) => {
      let index = 0;
      try {
        consumeSteps(stepCount);
        for (; index < compiled.length; index++) {
          const signal = (compiled[index] as CompiledStatement)(frame, dot);
          if (signal !== undefined) return signal;
        }
        return undefined;
      } catch (cause) {
        throw compiler.createError(statements[index]?.offset ?? 0, cause);
      }
    };
  }

  private compileStatement(statement: Statement, compiler: ExpressionCompiler): CompiledStatement {
    switch (statement.kind) {
      case "text": {
        const literal = new LiteralText(statement.text);
        return ({ writer, outputContext }) =>
          void writer.writeLiteral(outputContext ? literal.escapeQuotes(outputContext) : literal);
      }
      case "action": {
        const json = this.compileJsonAction(statement.pipeline, compiler);
        if (json) return json;
        const evaluate = compiler.compilePipeline(statement.pipeline);
        if (statement.pipeline.targets.length > 0) return (frame, dot) => void evaluate(frame, dot);
        return (frame, dot) => void frame.writer.writeValue(printResult(evaluate(frame, dot)));
      }
      case "if":
      case "with":
        return this.compileBranch(statement, compiler);
      case "range":
        return this.compileRange(statement, compiler);
      case "template":
        return this.compileTemplateCall(statement, compiler);
      default: {
        const signal = statement.kind;
        return () => signal;
      }
    }
  }

  /** Fast path for `{{ json X }}` and `{{ X | json }}`, which avoids escaping that the writer would undo. */
  private compileJsonAction(pipeline: Pipeline, compiler: ExpressionCompiler): CompiledStatement | undefined {
    const { head, args } = pipeline.commands.at(-1) as Command;
    if (head.kind !== "function" || !this.environment.functions.get(head.name)?.isJson) return undefined;
    const piped = pipeline.commands.slice(0, -1);
    const isSimple = args.length === (piped.length > 0 ? 0 : 1) && !args.some(isConstant);
    if (!isSimple || pipeline.targets.length > 0) return undefined;
    const commands = [...piped, ...args.map((arg) => ({ head: arg, args: [] }))];
    const evaluate = compiler.compilePipeline({ ...pipeline, commands });
    return (frame, dot) => {
      const value = evaluate(frame, dot);
      try {
        if (!(isText(value) && frame.writer.tryWriteJsonString?.(value)))
          frame.writer.writeValue(toJson(value));
        return undefined;
      } catch (cause) {
        throw compiler.createError(head.offset, cause, `error calling ${head.name}: `);
      }
    };
  }

  private compileBranch(control: Control, compiler: ExpressionCompiler): CompiledStatement {
    const evaluate = compiler.compilePipeline(control.pipeline);
    const body = this.compileBlock(control.body, compiler);
    const elseBody = this.compileBlock(control.elseBody, compiler);
    const rebindsDot = control.kind === "with";
    return (frame, dot) => {
      const value = evaluate(frame, dot);
      return isTruthy(value) ? body(frame, rebindsDot ? value : dot) : elseBody(frame, dot);
    };
  }

  private compileRange(control: Control, compiler: ExpressionCompiler): CompiledStatement {
    const evaluate = compiler.compilePipeline(control.pipeline);
    const body = this.compileBlock(control.body, compiler);
    const elseBody = this.compileBlock(control.elseBody, compiler);
    const [itemSlot, keySlot] = control.pipeline.targets.map(({ variable }) => variable?.slot).reverse();
    const runIteration = (frame: Frame, key: Value, item: Value): boolean => {
      consumeSteps(1);
      if (keySlot !== undefined) frame.variables[keySlot] = key;
      if (itemSlot !== undefined) frame.variables[itemSlot] = item;
      return body(frame, item) !== "break";
    };
    /** Returns whether `value` had at least one item. */
    const runLoop = (frame: Frame, value: Value): boolean => {
      if (value instanceof TypedValue && value.type.kind === "slice") {
        const { items } = value;
        const { wrap } = value.elementType;
        for (let index = 0; index < items.length; index++)
          if (!runIteration(frame, index, wrap(items[index]))) break;
        return items.length > 0;
      }
      if (value instanceof TypedValue && value.type.kind === "map") {
        const entries = value.getEntries();
        for (const [key, item] of entries) if (!runIteration(frame, key, item)) break;
        return entries.length > 0;
      }
      if (value === undefined) return false;
      const count = getInteger(value);
      if (count === undefined) throw new Error(`range can't iterate over ${getTypeName(value)}`);
      if (keySlot !== undefined) throw new Error("range over an integer takes one variable, not two");
      const { wrap } = getType(value);
      for (let index = 0; index < count; index++) if (!runIteration(frame, undefined, wrap(index))) break;
      return count > 0;
    };
    return (frame, dot) => {
      if (runLoop(frame, evaluate(frame, dot))) return undefined;
      // In Go's else branch, `break` ends this range and `continue` applies to the enclosing range.
      return elseBody(frame, dot) === "continue" ? "continue" : undefined;
    };
  }

  private compileTemplateCall(call: TemplateCall, compiler: ExpressionCompiler): CompiledStatement {
    const { name, offset, pipeline } = call;
    const definition = this.definitions.get(name);
    const evaluate = pipeline && compiler.compilePipeline(pipeline);
    // Lazy compilation allows recursive templates.
    let execute: CompiledTemplate | undefined;
    return (frame, dot) => {
      if (!definition) throw new Error(`template "${name}" is not defined`);
      if (frame.depth >= MAX_DEPTH) {
        const reason = `template call depth exceeds ${MAX_DEPTH}`;
        throw new TemplateError(compiler.source, offset, "call_depth_exceeded", reason);
      }
      execute ??= this.compileTemplate(definition);
      return void execute(frame, evaluate?.(frame, dot));
    };
  }
}
