import type { TemplateSource } from "../error.ts";
import type { NumberLiteral } from "./literals.ts";

/** One declaration of a variable. */
export interface Variable {
  readonly slot: number;
  reassigned: boolean;
}

/** `variable` is undefined if Go's parser accepts the name but it is not declared at run time. */
export interface VariableReference {
  readonly kind: "variable";
  readonly offset: number;
  readonly name: string;
  readonly variable: Variable | undefined;
}

/** `offset` is an offset into the source text. */
export type Operand =
  | VariableReference
  | Pipeline
  | ({ readonly offset: number } & (
      | { readonly kind: "dot" | "nil" }
      | { readonly kind: "bool"; readonly value: boolean }
      | { readonly kind: "string"; readonly value: string }
      | { readonly kind: "number"; readonly value: NumberLiteral }
      | { readonly kind: "function"; readonly name: string }
      | { readonly kind: "field"; readonly name: string; readonly receiver: Operand }
    ));

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

export interface Pipeline {
  readonly kind: "pipeline";
  readonly offset: number;
  /** The variables that it declares or assigns. */
  readonly targets: readonly VariableReference[];
  readonly commands: readonly Command[];
  /** The number of operands, including those of nested pipelines. */
  readonly operandCount: number;
}

/** An `if`, `with` or `range` statement. */
export interface Control {
  readonly kind: "if" | "with" | "range";
  readonly offset: number;
  readonly pipeline: Pipeline;
  readonly body: readonly Statement[];
  readonly elseBody: readonly Statement[];
}

export interface TemplateCall {
  readonly kind: "template";
  readonly offset: number;
  readonly name: string;
  readonly pipeline: Pipeline | undefined;
}

export type Statement =
  | Control
  | TemplateCall
  | { readonly kind: "text"; readonly offset: number; readonly text: string }
  | { readonly kind: "action"; readonly offset: number; readonly pipeline: Pipeline }
  | { readonly kind: "break" | "continue"; readonly offset: number };

export interface Definition {
  readonly name: string;
  readonly source: TemplateSource;
  readonly body: readonly Statement[];
  /** `$`, which has slot 0. */
  readonly root: Variable;
  readonly slotCount: number;
}

export function isBlank({ body }: Definition): boolean {
  return body.every((statement) => statement.kind === "text" && !/\P{White_Space}/u.test(statement.text));
}
