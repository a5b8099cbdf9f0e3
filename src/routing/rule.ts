/** Matches if the attribute equals one of `values`, or if one of `patterns` matches the whole attribute. */
export interface Condition {
  readonly attribute: string;
  readonly values: readonly string[];
  /** In RE2 syntax. */
  readonly patterns: readonly string[];
}

export interface Rule {
  readonly name: string;
  /** An empty list matches every source. */
  readonly sources: readonly string[];
  /** An empty list matches every type. */
  readonly types: readonly string[];
  /** All of these must match. */
  readonly where: readonly Condition[];
  /** None of these may match. */
  readonly unless: readonly Condition[];
  readonly to: readonly string[];
}

/** Adapts a rule to events, whose attribute names are always in lower case. */
export function lowercaseAttributes(rule: Rule): Rule {
  const toLowerCase = (each: Condition) => ({ ...each, attribute: each.attribute.toLowerCase() });
  return { ...rule, where: rule.where.map(toLowerCase), unless: rule.unless.map(toLowerCase) };
}

export function matchesSource({ sources }: Rule, source: string): boolean {
  return sources.length === 0 || sources.includes(source);
}

export function matchesType({ types }: Rule, type: string): boolean {
  return types.length === 0 || types.some((pattern) => matchesTypePattern(pattern, type));
}

/** `pull_request` and `pull_request.*` both match every type that starts with `pull_request.`. */
export function matchesTypePattern(pattern: string, type: string): boolean {
  return pattern === type || type.startsWith(`${pattern.replace(/\.\*$/, "")}.`);
}
