import { ALERT_TYPE, type Alert, type Notification } from "../../model/notification.ts";
import { type CompiledRule, findFailedCondition } from "../conditions.ts";
import { createMatchInputFactory, getAttributeValues, type MatchInput } from "../match-input.ts";
import type { RouteMatch, RouteSelector } from "../route-matcher.ts";
import { FALLBACK_KEY, type Router } from "../router.ts";
import { matchesSource, matchesType } from "../rule.ts";
import { formatAlternatives, quoteValue } from "./messages.ts";

/** The result of one route or rule for one notification. */
export interface RuleEvaluation {
  /** The config key, such as `rules.my-reviews`. */
  readonly key: string;
  readonly to: readonly string[];
  /** The indexes of the matching alerts. */
  readonly alerts: readonly number[];
  /** The reason for the first match. Absent if no alert matches. */
  readonly why?: string;
  /** The reason for the first mismatch. Absent if every alert matches. */
  readonly whyNot?: string;
}

/** Serialized by the admin API and by `-json`. Every `alerts` field contains indexes into the notification. */
export interface RoutingExplanation {
  readonly source: string;
  readonly type: string;
  readonly alertCount: number;
  readonly destinations: readonly { name: string; alerts: readonly number[]; via: readonly string[] }[];
  /** The unrouted alerts and their unknown route names. Absent if there is a fallback route. */
  readonly unrouted?: { readonly alerts: readonly number[]; readonly names: readonly string[] };
  /** One entry for each route, for the fallback route if there is one, and for each rule. */
  readonly verdicts: readonly RuleEvaluation[];
}

type ReasonFormatter = (alertIndex: number) => string;

/** A dry run: returns the destinations of `notification`, and why each route and rule matches or not. */
export function explainRouting(
  router: Router,
  notification: Notification,
  routeName?: string,
): RoutingExplanation {
  const { routes, application } = router.matcher.settings;
  const { alerts, source, event } = notification;
  const type = event?.type ?? ALERT_TYPE;
  const matches = alerts.map(router.matcher.createAlertMatcher(notification, routeName));

  const alertIndexesByKey = new Map<string, number[]>();
  for (const [index, { route, rules, isUnrouted }] of matches.entries()) {
    const keys = rules.map(({ rule }) => `rules.${rule.name}`);
    if (route !== undefined) keys.push(isUnrouted ? FALLBACK_KEY : `routes.${route}`);
    for (const key of keys) alertIndexesByKey.getOrInsert(key, []).push(index);
  }

  const verdicts: RuleEvaluation[] = [];
  function addEvaluation(key: string, to: readonly string[], why: ReasonFormatter, whyNot = why): void {
    const indexes = alertIndexesByKey.get(key) ?? [];
    const firstMismatch = alerts.findIndex((_, index) => indexes[index] !== index);
    const matchReason = indexes[0] !== undefined && { why: why(indexes[0]) };
    const mismatchReason = firstMismatch !== -1 && { whyNot: whyNot(firstMismatch) };
    verdicts.push({ key, to, alerts: indexes, ...matchReason, ...mismatchReason });
  }

  const explainRoute: ReasonFormatter = (index) =>
    formatSelector(matches[index]?.selector, application.routeLabel);
  for (const [name, to] of routes) addEvaluation(`routes.${name}`, to, explainRoute);
  if (application.fallbackRoute !== undefined) {
    const why: ReasonFormatter = (index) => `${explainRoute(index)}, and there is no such route`;
    addEvaluation(FALLBACK_KEY, routes.get(application.fallbackRoute) ?? [], why, (index) => {
      const { route, selector } = matches[index] as RouteMatch;
      if (selector === undefined) return explainRoute(index);
      return route === undefined ? "a rule matches it" : `the route ${quoteValue(route)} matches it`;
    });
  }
  const createInput = createMatchInputFactory(notification);
  for (const compiled of router.matcher.getRules(type)) {
    addEvaluation(`rules.${compiled.rule.name}`, compiled.rule.to, (index) =>
      formatRuleReason(compiled, source, type, createInput(alerts[index] as Alert)),
    );
  }

  const { targets, unrouted } = router.route(notification, routeName);
  const indexByAlert = new Map(alerts.map((alert, index) => [alert, index]));
  const getIndexes = (subset: Notification) =>
    subset.alerts.map((alert) => indexByAlert.get(alert) as number);
  return {
    source,
    type,
    alertCount: alerts.length,
    destinations: targets.map(({ destination, notification, via }) => ({
      name: destination,
      alerts: getIndexes(notification),
      via,
    })),
    ...(unrouted && { unrouted: { alerts: getIndexes(unrouted.notification), names: unrouted.names } }),
    verdicts,
  };
}

function formatSelector(selector: RouteSelector | undefined, routeLabel: string): string {
  if (selector === undefined) return "an event selects a route only with the route parameter";
  const name = quoteValue(selector.name);
  if (selector.origin === "parameter") return `the route parameter is ${name}`;
  if (selector.origin !== "receiver") return `the ${selector.origin} ${routeLabel} is ${name}`;
  return `there is no ${routeLabel} label${selector.name ? ` and the receiver is ${name}` : ""}`;
}

function formatRuleReason(compiled: CompiledRule, source: string, type: string, input: MatchInput): string {
  const { rule } = compiled;
  if (!matchesSource(rule, source)) return `the source is ${source}, not ${formatAlternatives(rule.sources)}`;
  if (!matchesType(rule, type)) return `the type is ${type}, not ${formatAlternatives(rule.types)}`;
  const formatAttribute = (attribute: string): string => {
    const [value] = getAttributeValues(input, attribute);
    return `${attribute} is ${value ? quoteValue(value) : "missing"}`;
  };
  const failed = findFailedCondition(compiled, input);
  if (failed) {
    const { attribute, values, patterns } = failed.condition;
    if (compiled.unless.includes(failed)) return `${formatAttribute(attribute)}, which unless excludes`;
    const expected = [...values.map(quoteValue), ...patterns.map((pattern) => `/${pattern}/`)];
    return `${formatAttribute(attribute)}, but where requires ${formatAlternatives(expected)}`;
  }
  const reasons = [
    ...(rule.sources.length > 0 ? [`the source is ${source}`] : []),
    ...(rule.types.length > 0 ? [`the type is ${type}`] : []),
    ...rule.where.map(({ attribute }) => formatAttribute(attribute)),
    ...(rule.unless.length > 0 ? ["unless does not apply"] : []),
  ];
  return reasons.join("; ") || "it has no conditions";
}
