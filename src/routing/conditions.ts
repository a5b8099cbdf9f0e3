import { getAttributeValues, type MatchInput } from "./match-input.ts";
import { PatternSet } from "./patterns.ts";
import type { Condition, Rule } from "./rule.ts";

/** Normalizes a value for case-insensitive comparison. */
export function normalizeValue(value: string): string {
  return value.trim().toLowerCase();
}

export class ConditionMatcher {
  readonly condition: Condition;
  readonly normalizedValues: ReadonlySet<string>;
  readonly patternSet: PatternSet | undefined;
  readonly #values: ReadonlySet<string>;

  constructor(condition: Condition, patternSet: PatternSet | undefined) {
    this.condition = condition;
    this.#values = new Set(condition.values);
    this.normalizedValues = new Set(condition.values.map(normalizeValue));
    this.patternSet = condition.patterns.length > 0 ? patternSet : undefined;
  }

  /** Ignores case for events, as GitHub and homerun do, and for `severity`. Prometheus labels are case-sensitive. */
  matchesValue(value: string, isEvent: boolean): boolean {
    if (this.#values.has(value)) return true;
    const ignoresCase = isEvent || this.condition.attribute === "severity";
    if (ignoresCase && this.#values.size > 0 && this.normalizedValues.has(normalizeValue(value))) return true;
    const matches = this.patternSet?.findMatches(value);
    return matches !== undefined && this.condition.patterns.some((pattern) => matches.has(pattern));
  }

  matchesInput(input: MatchInput): boolean {
    const values = getAttributeValues(input, this.condition.attribute);
    return values.some((value) => this.matchesValue(value, input.isEvent));
  }
}

export interface CompiledRule {
  readonly rule: Rule;
  /** The rule's index in the configuration. */
  readonly index: number;
  readonly where: readonly ConditionMatcher[];
  readonly unless: readonly ConditionMatcher[];
}

export function compileRules(rules: readonly Rule[]): CompiledRule[] {
  const conditions = rules.flatMap(({ where, unless }) => [...where, ...unless]);
  const patternSets = new Map<string, PatternSet>();
  for (const [attribute, group] of Map.groupBy(conditions, ({ attribute }) => attribute)) {
    const patterns = new Set(group.flatMap(({ patterns }) => patterns));
    if (patterns.size > 0) patternSets.set(attribute, new PatternSet([...patterns]));
  }
  const compile = (conditions: readonly Condition[]) =>
    conditions.map((condition) => new ConditionMatcher(condition, patternSets.get(condition.attribute)));
  return rules.map((rule, index) => ({
    rule,
    index,
    where: compile(rule.where),
    unless: compile(rule.unless),
  }));
}

/** Returns the first condition that rejects `input`, if any. Ignores the rule's `sources` and `types`. */
export function findFailedCondition(rule: CompiledRule, input: MatchInput): ConditionMatcher | undefined {
  for (const matcher of rule.where) if (!matcher.matchesInput(input)) return matcher;
  for (const matcher of rule.unless) if (matcher.matchesInput(input)) return matcher;
  return undefined;
}
