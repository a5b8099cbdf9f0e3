import { createLocatedError, createUndefinedVariableError, type TemplateSource } from "../error.ts";
import { consumeSteps, consumeTextSteps } from "../limits.ts";
import type { OutputContext, Writer } from "../output/writer.ts";
import type { Command, Operand, Pipeline, VariableReference } from "../syntax/ast.ts";
import type { Zone } from "../time/zone.ts";
import { ANY, type GoFunction, type GoType, TypedValue, type Value } from "../values/go-type.ts";
import { formatUnknownField, getType, getZeroValue, isTruthy } from "../values/inspect.ts";
import { TaggedString, type Text, tagAsLiteral } from "../values/text.ts";
import { checkArity, convertConstant, getParamType, isConstant, toRaw } from "./arguments.ts";

export type MissingKeyMode = "zero" | "default" | "error";

/** The stack frame of one template call. */
export interface Frame {
  readonly variables: Value[];
  readonly writer: Writer<Text>;
  /** The raw root data of the rendering. */
  readonly root: unknown;
  readonly depth: number;
  /** The construct that was open at the call. The callee's quotes are escaped so that they cannot terminate it. */
  readonly outputContext?: OutputContext | undefined;
}

export type Expression<Result = Value> = (frame: Frame, dot: Value) => Result;

export interface Environment {
  readonly functions: ReadonlyMap<string, GoFunction>;
  readonly missingKey: MissingKeyMode;
  /** Whether string literals are tagged to distinguish them from data. Plain output does not need this. */
  readonly tagsLiterals: boolean;
  readonly localZone: Zone | undefined;
}

/** `piped` is the previous command of the pipeline. Its value is the last argument. */
interface CallInputs {
  readonly args: readonly Operand[];
  readonly piped: Expression | undefined;
}

type Accessor = (frame: Frame, dot: Value, receiver: TypedValue) => Value;
type Invocation = (frame: Frame, dot: Value, implicitArgument?: unknown) => Value;

const NO_INPUTS: CallInputs = { args: [], piped: undefined };

function consumeValueSteps(raw: unknown): void {
  if (typeof raw === "string") consumeTextSteps(raw.length);
  else if (raw instanceof TaggedString) consumeTextSteps(raw.text.length);
  else if (Array.isArray(raw)) consumeSteps(raw.length >> 6);
}

/** Compiles pipelines into closures. As in Go, an invalid expression throws only when it is executed. */
export class ExpressionCompiler {
  readonly source: TemplateSource;
  private readonly environment: Environment;

  constructor(source: TemplateSource, environment: Environment) {
    this.source = source;
    this.environment = environment;
  }

  createError(offset: number, cause: unknown, prefix?: string): Error {
    return createLocatedError(this.source, offset, cause, prefix);
  }

  compilePipeline({ commands, targets }: Pipeline): Expression {
    let piped: Expression | undefined;
    for (const command of commands) piped = this.compileCommand(command, piped);
    const evaluate = piped as Expression;
    if (targets.length === 0) return evaluate;
    return this.deferErrors(targets[0]?.offset ?? 0, () => {
      const slots = targets.map((target) => this.getSlot(target));
      return (frame, dot) => {
        const value = evaluate(frame, dot);
        for (const slot of slots) frame.variables[slot] = value;
        return value;
      };
    });
  }

  /** If `compile` throws, returns an expression that throws that error. */
  private deferErrors<Result>(offset: number, compile: () => Expression<Result>): Expression<Result> {
    try {
      return compile();
    } catch (cause) {
      return () => {
        throw this.createError(offset, cause);
      };
    }
  }

  private getSlot({ variable, name, offset }: VariableReference): number {
    if (!variable) throw createUndefinedVariableError(this.source, offset, name);
    return variable.slot;
  }

  private compileCommand({ head, args }: Command, piped: Expression | undefined): Expression {
    const evaluate = this.deferErrors(head.offset, () => {
      if (head.kind === "nil") throw new Error("nil is not a command");
      return this.compileOperand(head, { args, piped });
    });
    if (isConstant(head)) return evaluate;
    // A command converts a nil interface to "no value".
    return (frame, dot) => evaluate(frame, dot) ?? undefined;
  }

  private compileOperand(operand: Operand, inputs = NO_INPUTS, param: GoType = ANY): Expression {
    if (operand.kind === "function") return this.compileFunctionCall(operand.name, operand.offset, inputs);
    if (operand.kind === "field") return this.compileField(operand, inputs);
    if (inputs.args.length > 0 || inputs.piped) throw new Error("can't give argument to non-function");
    if (operand.kind === "pipeline") return this.compilePipeline(operand);
    if (operand.kind === "variable") {
      const slot = this.getSlot(operand);
      return (frame) => frame.variables[slot];
    }
    if (!isConstant(operand)) return (_frame, dot) => dot;
    const constant = convertConstant(operand, param);
    const value =
      typeof constant === "string" && this.environment.tagsLiterals ? tagAsLiteral(constant) : constant;
    return () => value;
  }

  private compileArgument(operand: Operand, param: GoType): Expression<unknown> {
    const evaluate = this.deferErrors(operand.offset, () => this.compileOperand(operand, NO_INPUTS, param));
    if (param.kind === "any") return evaluate;
    return (frame, dot) => this.convertArgument(evaluate(frame, dot), param, operand.offset);
  }

  private convertArgument(value: Value, param: GoType, offset: number): unknown {
    try {
      return toRaw(value, param);
    } catch (cause) {
      throw this.createError(offset, cause);
    }
  }

  private compileFunctionCall(name: string, offset: number, inputs: CallInputs): Expression {
    const callee = this.environment.functions.get(name);
    if (!callee) throw this.createError(offset, `function "${name}" is not defined`);
    if (callee.shortCircuitsOn !== undefined) {
      checkArity(name, callee, inputs.args.length + (inputs.piped ? 1 : 0));
      return this.compileShortCircuit(callee.shortCircuitsOn, inputs);
    }
    const invoke = this.compileInvocation(name, offset, callee, inputs, callee.takesRoot === true);
    return callee.takesRoot ? (frame, dot) => invoke(frame, dot, frame.root) : invoke;
  }

  private compileShortCircuit(shortCircuitsOn: boolean, { args, piped }: CallInputs): Expression {
    const operands = args.map((arg) => this.compileArgument(arg, ANY) as Expression);
    return (frame, dot) => {
      const pipedValue = piped?.(frame, dot);
      let value: Value;
      for (const operand of operands) {
        value = operand(frame, dot);
        if (isTruthy(value) === shortCircuitsOn) return value;
      }
      return piped ? pipedValue : value;
    };
  }

  /** If `hasImplicitArgument` is set, the callee receives a receiver or the root data before its arguments. */
  private compileInvocation(
    name: string,
    offset: number,
    callee: GoFunction,
    { args, piped }: CallInputs,
    hasImplicitArgument: boolean,
  ): Invocation {
    checkArity(name, callee, args.length + (piped ? 1 : 0));
    const operands = args.map((arg, index) => this.compileArgument(arg, getParamType(callee, index)));
    const lastParam = getParamType(callee, args.length);
    const { call, unmetered } = callee;
    const { wrap } = callee.result;
    return (frame, dot, implicitArgument) => {
      const pipedValue = piped?.(frame, dot);
      const rawArguments = hasImplicitArgument ? [implicitArgument] : [];
      for (const operand of operands) rawArguments.push(operand(frame, dot));
      if (piped) rawArguments.push(this.convertArgument(pipedValue, lastParam, offset));
      try {
        if (unmetered) return wrap(call(...rawArguments));
        for (const raw of rawArguments) consumeValueSteps(raw);
        const result = call(...rawArguments);
        consumeValueSteps(result);
        return wrap(result);
      } catch (cause) {
        throw this.createError(offset, cause, `error calling ${name}: `);
      }
    };
  }

  private compileField(field: Operand & { kind: "field" }, inputs: CallInputs): Expression {
    const { name, offset } = field;
    const evaluateReceiver = field.receiver.kind === "dot" ? undefined : this.compileOperand(field.receiver);
    const { piped } = inputs;
    // An inline cache: most field accesses see only one receiver type.
    let cachedType: GoType | undefined;
    let access: Accessor;
    return (frame, dot) => {
      const receiver = evaluateReceiver ? evaluateReceiver(frame, dot) : dot;
      if (receiver instanceof TypedValue) {
        if (receiver.type !== cachedType) {
          access = this.compileAccessor(receiver.type, name, offset, inputs);
          cachedType = receiver.type;
        }
        return access(frame, dot, receiver);
      }
      if (receiver === null) throw this.createError(offset, `nil pointer evaluating interface {}.${name}`);
      if (receiver !== undefined) throw this.createError(offset, formatUnknownField(name, getType(receiver)));
      if (this.environment.missingKey === "error")
        throw this.createError(offset, `nil data; no entry for key "${name}"`);
      piped?.(frame, dot);
      return undefined;
    };
  }

  private compileAccessor(type: GoType, name: string, offset: number, inputs: CallInputs): Accessor {
    const method = type.methods.get(name);
    if (method) {
      const invoke: Invocation = this.deferErrors(offset, () =>
        this.compileInvocation(name, offset, method, inputs, true),
      );
      return (frame, dot, receiver) => invoke(frame, dot, receiver.raw);
    }
    const field = type.fields.get(name);
    if (!field && type.kind !== "map") throw this.createError(offset, formatUnknownField(name, type));
    if (inputs.args.length > 0 || inputs.piped)
      throw this.createError(offset, `${name} is not a method but has arguments`);
    if (field) {
      const { get } = field;
      const { wrap } = field.type;
      return (_frame, _dot, receiver) => wrap(get(receiver.raw));
    }
    const { missingKey } = this.environment;
    return (_frame, _dot, map) => {
      const value = map.getMapValue(name);
      if (value !== undefined || missingKey === "default") return value;
      if (missingKey === "zero") return getZeroValue(map.elementType);
      throw this.createError(offset, `map has no entry for key "${name}"`);
    };
  }
}
