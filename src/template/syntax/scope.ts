import type { Variable } from "./ast.ts";

interface Binding {
  readonly name: string;
  readonly variable: Variable | undefined;
  /** The binding of the same name that this one shadows. */
  readonly shadowed: Binding | undefined;
}

/**
 * Resolves the variables of one definition to slots during parsing. Go's parser accepts some names that have
 * no value at run time, such as a variable from the other branch of an `if`. Their bindings have no variable.
 */
export class Scope {
  slotCount = 0;
  loopDepth = 0;
  private readonly bindings: Binding[] = [];
  private readonly visible = new Map<string, Binding | undefined>();
  readonly root = this.declareVariable("$");

  get size(): number {
    return this.bindings.length;
  }

  reserveName(name: string): void {
    if (!this.hasName(name)) this.addBinding(name, undefined);
  }

  declareVariable(name: string): Variable {
    const variable = { slot: this.slotCount++, reassigned: false };
    this.addBinding(name, variable);
    return variable;
  }

  hasName(name: string): boolean {
    return this.visible.get(name) !== undefined;
  }

  resolveVariable(name: string): Variable | undefined {
    return this.visible.get(name)?.variable;
  }

  /** Keeps the names from `startIndex` onwards in scope, but removes their variables. */
  unbindFrom(startIndex: number): void {
    for (const { name } of this.removeFrom(startIndex)) this.reserveName(name);
  }

  removeFrom(startIndex: number): Binding[] {
    const removed = this.bindings.splice(startIndex).reverse();
    for (const { name, shadowed } of removed) this.visible.set(name, shadowed);
    return removed;
  }

  private addBinding(name: string, variable: Variable | undefined): void {
    const binding = { name, variable, shadowed: this.visible.get(name) };
    this.bindings.push(binding);
    this.visible.set(name, binding);
  }
}
