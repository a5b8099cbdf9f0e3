import { createLocatedError, createUndefinedVariableError, type TemplateError } from "../error.ts";
import { MAX_ERRORS } from "../limits.ts";
import type { Control, Definition, Operand, Pipeline, Statement, Variable } from "../syntax/ast.ts";
import { ANY, type GoFunction, type GoType, INT, TEXT } from "../values/go-type.ts";
import { formatUnknownField, getType } from "../values/inspect.ts";
import { checkArity, checkAssignable, convertConstant, getParamType, isConstant } from "./arguments.ts";

export type GetUndefinedTemplateHint = (undefinedName: string) => string | undefined;

interface CheckContext {
  readonly definitions: ReadonlyMap<string, Definition>;
  readonly functions: ReadonlyMap<string, GoFunction>;
  readonly getHint: GetUndefinedTemplateHint | undefined;
}

/**
 * Finds the errors that do not depend on data, by inferring types from `dot`. `ANY` means "unknown" and never
 * causes an error. A named template is checked once for each type that it is called with.
 */
export function checkTemplate(definition: Definition, dot: GoType, context: CheckContext): TemplateError[] {
  const errors = new Map<string, TemplateError>();
  const checkedTypes = new Map<Definition, Set<GoType>>();
  const calls: [Definition, GoType][] = [[definition, dot]];
  for (const [callee, type] of calls) {
    const types = checkedTypes.getOrInsert(callee, new Set());
    if (types.has(type)) continue;
    types.add(type);
    const checker = new TypeChecker(callee, type, context);
    checker.checkStatements(callee.body, type);
    for (const call of checker.calls) calls.push(call);
    for (const error of checker.errors) errors.set(error.message, error);
  }
  return [...errors.values()];
}

class TypeChecker {
  readonly errors: TemplateError[] = [];
  readonly calls: [Definition, GoType][] = [];
  private readonly definition: Definition;
  private readonly context: CheckContext;
  private readonly variables = new Map<Variable | undefined, GoType>();

  constructor(definition: Definition, dot: GoType, context: CheckContext) {
    this.definition = definition;
    this.context = context;
    this.variables.set(definition.root, dot);
  }

  checkStatements(statements: readonly Statement[], dot: GoType): void {
    for (const statement of statements) {
      if (!("pipeline" in statement)) continue;
      const type = statement.pipeline ? this.checkPipeline(statement.pipeline, dot) : ANY;
      if (statement.kind === "template") this.checkTemplateCall(statement.name, statement.offset, type);
      else if (statement.kind !== "action") {
        this.checkStatements(statement.elseBody, dot);
        const bodyDot = statement.kind === "range" ? this.inferRangeItemType(statement, type) : type;
        this.checkStatements(statement.body, statement.kind === "if" ? dot : bodyDot);
      }
    }
  }

  private reportError(offset: number, cause: unknown): GoType {
    if (this.errors.length < MAX_ERRORS)
      this.errors.push(createLocatedError(this.definition.source, offset, cause));
    return ANY;
  }

  private tryInferType(offset: number, infer: () => GoType): GoType {
    try {
      return infer();
    } catch (cause) {
      return this.reportError(offset, cause);
    }
  }

  private checkTemplateCall(name: string, offset: number, dot: GoType): void {
    const callee = this.context.definitions.get(name);
    if (callee) this.calls.push([callee, dot]);
    else {
      const hint = this.context.getHint?.(name);
      this.reportError(offset, `template "${name}" is not defined${hint ? `; ${hint}` : ""}`);
    }
  }

  private inferRangeItemType({ pipeline }: Control, type: GoType): GoType {
    const [item, key] = pipeline.targets.toReversed();
    const isInteger = type.kind === "int" || type.kind === "uint";
    let itemType = type.element ?? type;
    if (isInteger && key) this.reportError(key.offset, "range over an integer takes one variable, not two");
    if (!isInteger && !type.element && type.kind !== "any")
      itemType = this.reportError(pipeline.offset, `range can't iterate over ${type.name}`);
    if (item) this.variables.set(item.variable, itemType);
    if (key) this.variables.set(key.variable, type.kind === "slice" ? INT : type.kind === "map" ? TEXT : ANY);
    return itemType;
  }

  private checkPipeline({ commands, targets }: Pipeline, dot: GoType): GoType {
    let type: GoType | undefined;
    for (const { head, args } of commands) {
      if (head.kind === "nil") type = this.reportError(head.offset, "nil is not a command");
      else type = this.checkOperand(head, dot, args, type);
    }
    const { source } = this.definition;
    for (const { variable, name, offset } of targets) {
      if (variable) this.variables.set(variable, type ?? ANY);
      else
        this.reportError(offset, createUndefinedVariableError(source, offset, name, "; declare it with :="));
    }
    return type ?? ANY;
  }

  private checkOperand(operand: Operand, dot: GoType, args: readonly Operand[] = [], piped?: GoType): GoType {
    return this.tryInferType(operand.offset, () => {
      const hasArgs = args.length > 0 || piped !== undefined;
      if (operand.kind === "function" || operand.kind === "field") {
        const { name } = operand;
        const receiver = operand.kind === "field" ? this.checkOperand(operand.receiver, dot) : undefined;
        const callee = (receiver?.methods ?? this.context.functions).get(name);
        if (callee) return this.checkCall(operand, callee, dot, args, piped);
        for (const arg of args) this.checkOperand(arg, dot);
        // The parser has reported an unknown function.
        if (!receiver || receiver.kind === "any") return ANY;
        const type = receiver.kind === "map" ? receiver.element : receiver.fields.get(name)?.type;
        if (!type) throw new Error(formatUnknownField(name, receiver));
        if (hasArgs) throw new Error(`${name} is not a method but has arguments`);
        return type;
      }
      if (hasArgs) throw new Error("can't give argument to non-function");
      if (operand.kind === "pipeline") return this.checkPipeline(operand, dot);
      if (operand.kind !== "variable")
        return isConstant(operand) ? getType(convertConstant(operand, ANY)) : dot;
      const { variable, name, offset } = operand;
      if (!variable) throw createUndefinedVariableError(this.definition.source, offset, name);
      return variable.reassigned ? ANY : (this.variables.get(variable) ?? ANY);
    });
  }

  private checkCall(
    { name, offset }: { name: string; offset: number },
    callee: GoFunction,
    dot: GoType,
    args: readonly Operand[],
    piped: GoType | undefined,
  ): GoType {
    const inputs: { offset: number; arg?: Operand; type: GoType }[] = args.map((arg) => ({
      offset: arg.offset,
      arg,
      type: isConstant(arg) ? ANY : this.checkOperand(arg, dot),
    }));
    if (piped) inputs.push({ offset, type: piped });
    checkArity(name, callee, inputs.length);
    const types = inputs.map(({ offset, arg, type }, index) =>
      this.tryInferType(offset, () => {
        const param = getParamType(callee, index);
        if (arg?.kind === "string" && index === 0) callee.checkFirstLiteral?.(arg.value);
        if (arg && isConstant(arg)) return getType(convertConstant(arg, param));
        if (type.kind !== "any") checkAssignable(type, param);
        return type;
      }),
    );
    callee.checkTypes?.(types);
    return callee.inferResultType?.(types) ?? callee.result;
  }
}
