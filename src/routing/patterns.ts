import type { RE2JS, RE2Set } from "re2js";
import { loadRe2 } from "../common/re2.ts";
import { findRequiredLiterals, foldCase } from "./required-literals.ts";

/** A literal that occurs in more patterns than this is not selective enough for the prefilter. */
const MAX_PATTERNS_PER_LITERAL = 16;
/** Only this prefix of a literal is indexed, which limits the work for each character of a value. */
const MAX_LITERAL_LENGTH = 64;
const MAX_CACHED_VALUES = 1000;
/** The cache contains at most one value that is longer than this. */
const LONG_VALUE_LENGTH = 256;

class TrieNode {
  readonly children = new Map<string, TrieNode>();
  /** The patterns that require the literal that ends at this node. */
  readonly regexes: RE2JS[] = [];
}

/**
 * All the regular expressions that the rules apply to one attribute. A pattern that requires a literal, such as
 * the `db` of `.*db.*`, is tested only on values that contain it. The other patterns run as one `RE2Set`.
 * Sets alone are 10 to 500 times slower on patterns that start with `.*`, because their DFA caches overflow.
 */
export class PatternSet {
  readonly #trie = new TrieNode();
  readonly #unfilteredPatterns: string[] = [];
  readonly #unfilteredSet: RE2Set;
  readonly #cache = new Map<string, ReadonlySet<string>>();
  #cachedLongValue: string | undefined;

  constructor(patterns: readonly string[]) {
    const { RE2JS, RE2Set } = loadRe2();
    this.#unfilteredSet = new RE2Set(RE2Set.ANCHOR_BOTH, RE2JS.DOTALL);
    const parsed = patterns.map((pattern) => ({ pattern, branches: findRequiredLiterals(pattern) }));
    const allLiterals = parsed.flatMap(({ branches }) => [...new Set(branches.flat())]);
    const occurrences = Map.groupBy(allLiterals, String);
    const countPatterns = (literal: string) => occurrences.get(literal)?.length ?? Number.POSITIVE_INFINITY;
    const compareLiterals = (a: string, b: string) =>
      countPatterns(a) - countPatterns(b) || b.length - a.length;
    for (const { pattern, branches } of parsed) {
      const rarestLiterals = branches.map((literals) => literals.sort(compareLiterals)[0] ?? "");
      if (rarestLiterals.every((literal) => countPatterns(literal) <= MAX_PATTERNS_PER_LITERAL)) {
        const regex = RE2JS.compile(pattern, RE2JS.DOTALL);
        for (const literal of new Set(rarestLiterals)) this.#addLiteral(literal, regex);
      } else {
        this.#unfilteredPatterns[this.#unfilteredSet.add(pattern)] = pattern;
      }
    }
    this.#unfilteredSet.compile();
  }

  /** Returns the patterns that match all of `value`. Cached, because many rules test the same value. */
  findMatches(value: string): ReadonlySet<string> {
    const cached = this.#cache.get(value);
    if (cached) return cached;
    const matches = new Set<string>();
    for (const regex of this.#findCandidates(foldCase(value))) {
      if (regex.testExact(value)) matches.add(regex.pattern());
    }
    for (const index of this.#unfilteredSet.match(value))
      matches.add(this.#unfilteredPatterns[index] as string);
    if (this.#cache.size >= MAX_CACHED_VALUES) this.#cache.clear();
    if (value.length > LONG_VALUE_LENGTH) {
      if (this.#cachedLongValue !== undefined) this.#cache.delete(this.#cachedLongValue);
      this.#cachedLongValue = value;
    }
    this.#cache.set(value, matches);
    return matches;
  }

  #addLiteral(literal: string, regex: RE2JS): void {
    let node = this.#trie;
    for (const codeUnit of literal.split("", MAX_LITERAL_LENGTH)) {
      node = node.children.getOrInsertComputed(codeUnit, () => new TrieNode());
    }
    node.regexes.push(regex);
  }

  #findCandidates(text: string): Set<RE2JS> {
    const candidates = new Set<RE2JS>();
    for (let start = 0; start < text.length; start++) {
      let node: TrieNode | undefined = this.#trie;
      for (let offset = start; node; node = node.children.get(text.charAt(offset++))) {
        for (const regex of node.regexes) candidates.add(regex);
      }
    }
    return candidates;
  }
}
