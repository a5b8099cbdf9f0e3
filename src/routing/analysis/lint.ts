import { formatKey, formatSuggestion } from "../../common/diagnostics.ts";
import { ALERT_TYPE, DISPATCH_SOURCE } from "../../model/notification.ts";
import { allowsAttribute, type ConfiguredSource } from "../../sources/source-type.ts";
import type { CompiledRule } from "../conditions.ts";
import type { Router } from "../router.ts";
import { matchesSource, matchesType, matchesTypePattern, type Rule } from "../rule.ts";
import { findIneffectiveConditions, findUnsatisfiableReason } from "./lint-conditions.ts";
import { quoteValue } from "./messages.ts";
import { createSampleNotification } from "./sample.ts";

/** A probable error in a valid configuration. */
export interface LintWarning {
  readonly key: string;
  readonly message: string;
}

export interface LintTargets {
  readonly destinations: ReadonlyMap<string, unknown>;
  readonly sources: ReadonlyMap<string, ConfiguredSource>;
}

export function lintRouting(router: Router, { destinations, sources }: LintTargets): LintWarning[] {
  const { routes, rules } = router.matcher.settings;
  const warnings: LintWarning[] = [];
  const warn = (path: string[], message: string) => warnings.push({ key: formatKey(path), message });
  const reachableDestinations = new Set([...routes.values()].flat());
  const usedSources = new Set<string>();

  for (const [index, rule] of rules.entries()) {
    const getCompiledRule = (type: string) => router.matcher.getRules(type)[index] as CompiledRule;
    const { matchedSources, messages } = lintRule(rule, getCompiledRule, [...sources.values()]);
    for (const source of matchedSources) usedSources.add(source);
    if (matchedSources.length > 0) for (const name of rule.to) reachableDestinations.add(name);
    for (const message of messages) warn(["rules", rule.name], message);
  }

  for (const source of sources.values()) {
    const hasAlerts = source.type.schemas.some(({ type }) => type === ALERT_TYPE);
    const path =
      source.name === DISPATCH_SOURCE ? ["application", "fallback_route"] : ["sources", source.name];
    if (usedSources.has(source.name) || (hasAlerts && routes.size > 0)) {
      for (const message of findUnroutedCriticalAlerts(router, source)) warn(path, message);
    } else if (source.name !== DISPATCH_SOURCE) {
      const exception = source.webhook && routes.size > 0 ? ", unless the request has ?route=" : "";
      warn(path, `no rule matches this source, so its notifications are not delivered${exception}`);
    }
  }

  for (const name of new Set(destinations.keys()).difference(reachableDestinations)) {
    warn(["destinations", name], "no route or rule sends anything to this destination");
  }
  return warnings;
}

/** Returns the sources that the rule can match, and the rule's warnings. */
function lintRule(
  rule: Rule,
  getCompiledRule: (type: string) => CompiledRule,
  sources: readonly ConfiguredSource[],
): { matchedSources: string[]; messages: string[] } {
  const candidates = sources
    .filter(({ name }) => matchesSource(rule, name))
    .flatMap(({ name, type }) => type.schemas.map((schema) => ({ source: name, schema })));
  const types = [...new Set(candidates.map(({ schema }) => schema.type))];
  const typeWarnings = rule.types
    .filter((name) => !types.some((type) => matchesTypePattern(name, type)))
    .map((name) => `none of its sources has the type ${quoteValue(name)}${formatSuggestion(name, types)}`);
  const results = candidates.flatMap(({ source, schema }) => {
    if (!matchesType(rule, schema.type)) return [];
    return { source, schema, reason: findUnsatisfiableReason(getCompiledRule(schema.type), schema) };
  });
  const matchedSources = results.filter(({ reason }) => reason === undefined).map(({ source }) => source);
  if (matchedSources.length > 0) {
    const schemas = [...new Set(results.map(({ schema }) => schema))];
    return { matchedSources, messages: [...typeWarnings, ...findIneffectiveConditions(rule, schemas)] };
  }
  // The type that has all the rule's attributes is probably the intended one.
  const intended = results.find(({ schema }) =>
    getCompiledRule(schema.type).rule.where.every(({ attribute }) => allowsAttribute(schema, attribute)),
  );
  const reason = (intended ?? results[0])?.reason ?? typeWarnings[0];
  return { matchedSources, messages: [`can never match: ${reason}`] };
}

function findUnroutedCriticalAlerts(router: Router, { name, type }: ConfiguredSource): string[] {
  return type.schemas.flatMap((schema) => {
    if (schema.attributes.severity?.includes("critical") === false) return [];
    const sample = createSampleNotification(name, schema, { severity: "critical" });
    if (router.route(sample).targets.length > 0) return [];
    return schema.type === ALERT_TYPE
      ? "a critical alert that names no route has no destination; set fallback_route, or add a rule for it"
      : `a critical ${schema.type} may have no destination; add a rule with where = { severity = "critical" }`;
  });
}
