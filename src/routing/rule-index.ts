import {
  type CompiledRule,
  type ConditionMatcher,
  findFailedCondition,
  normalizeValue,
} from "./conditions.ts";
import { getAttributeValues, type MatchInput } from "./match-input.ts";
import type { PatternSet } from "./patterns.ts";

interface AttributeIndex {
  readonly byValue: Map<string, CompiledRule[]>;
  readonly byPattern: Map<string, CompiledRule[]>;
  patternSet?: PatternSet;
}

function getIndexKeys({ normalizedValues, condition: { attribute, patterns } }: ConditionMatcher): string[] {
  return [...normalizedValues, ...patterns].map((value) => `${attribute}=${value}`);
}

/**
 * An inverted index of rules. Each rule is indexed by its most selective `where` condition, which is the one
 * that the fewest rules share. A rule is evaluated only for the inputs that can match that condition.
 */
export class RuleIndex {
  readonly #attributeIndexes = new Map<string, AttributeIndex>();
  readonly #unindexedRules: CompiledRule[] = [];

  constructor(rules: readonly CompiledRule[]) {
    // Lookups use the attributes that are present, so they cannot find a condition that matches a missing one.
    const getIndexable = ({ where }: CompiledRule) => where.filter((each) => !each.matchesValue("", true));
    const occurrences = Map.groupBy(rules.flatMap(getIndexable).flatMap(getIndexKeys), (key) => key);
    const getFrequency = (matcher: ConditionMatcher) =>
      getIndexKeys(matcher).reduce((max, key) => Math.max(max, occurrences.get(key)?.length ?? 0), 0);
    for (const rule of rules) {
      const [mostSelective] = getIndexable(rule).sort((a, b) => getFrequency(a) - getFrequency(b));
      if (mostSelective) this.#addRule(rule, mostSelective);
      else this.#unindexedRules.push(rule);
    }
  }

  /** Returns the rules in configuration order. */
  findMatchingRules(input: MatchInput): CompiledRule[] {
    const candidates = new Set(this.#unindexedRules);
    for (const name of Object.keys(input.labels)) this.#collectCandidates(name, input, candidates);
    for (const name of input.builtInAttributes.keys()) this.#collectCandidates(name, input, candidates);
    const matches: CompiledRule[] = [];
    for (const rule of candidates) if (!findFailedCondition(rule, input)) matches.push(rule);
    return matches.length > 1 ? matches.sort((a, b) => a.index - b.index) : matches;
  }

  #collectCandidates(attribute: string, input: MatchInput, candidates: Set<CompiledRule>): void {
    const index = this.#attributeIndexes.get(attribute);
    if (index === undefined) return;
    for (const value of getAttributeValues(input, attribute)) {
      for (const rule of index.byValue.get(normalizeValue(value)) ?? []) candidates.add(rule);
      for (const pattern of index.patternSet?.findMatches(value) ?? []) {
        for (const rule of index.byPattern.get(pattern) ?? []) candidates.add(rule);
      }
    }
  }

  #addRule(rule: CompiledRule, { condition, normalizedValues, patternSet }: ConditionMatcher): void {
    const emptyIndex = { byValue: new Map(), byPattern: new Map() };
    const index = this.#attributeIndexes.getOrInsert(condition.attribute, emptyIndex);
    index.patternSet ??= patternSet;
    for (const value of normalizedValues) index.byValue.getOrInsert(value, []).push(rule);
    for (const pattern of condition.patterns) index.byPattern.getOrInsert(pattern, []).push(rule);
  }
}
