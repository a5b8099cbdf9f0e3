import { isDeepStrictEqual } from "node:util";
import { ALERT_TYPE, type Alert, getLabel, type Notification } from "../model/notification.ts";
import { type CompiledRule, compileRules } from "./conditions.ts";
import { createMatchInputFactory, getReceiverNames } from "./match-input.ts";
import { lowercaseAttributes, matchesSource, matchesType, type Rule } from "./rule.ts";
import { RuleIndex } from "./rule-index.ts";

// Sources produce few types, but a dry run can name any type.
const MAX_INDEXES = 256;
const NO_RULES: readonly CompiledRule[] = [];

export interface RoutingSettings {
  readonly routes: ReadonlyMap<string, readonly string[]>;
  readonly rules: readonly Rule[];
  readonly application: { readonly routeLabel: string; readonly fallbackRoute: string | undefined };
}

/** The route name that an alert requests. The route may not exist. */
export interface RouteSelector {
  readonly name: string;
  readonly origin: "parameter" | "group label" | "label" | "receiver";
}

/** The route and the rules that match one alert. */
export interface RouteMatch {
  /** Undefined for an event without a `route` parameter. */
  readonly selector: RouteSelector | undefined;
  /** The requested route, or the fallback route if `isUnrouted`. */
  readonly route: string | undefined;
  readonly rules: readonly CompiledRule[];
  readonly isUnrouted: boolean;
}

/** Matches single alerts. Both the router and the dry run aggregate these matches. */
export class RouteMatcher {
  readonly settings: RoutingSettings;
  readonly #alertRules: readonly CompiledRule[];
  readonly #eventRules: readonly CompiledRule[];
  readonly #indexes = new Map<string, RuleIndex | undefined>();

  constructor(settings: RoutingSettings) {
    this.settings = settings;
    this.#alertRules = compileRules(settings.rules);
    const lowercased = settings.rules.map(lowercaseAttributes);
    this.#eventRules = isDeepStrictEqual(lowercased, settings.rules)
      ? this.#alertRules
      : compileRules(lowercased);
  }

  /** Returns every rule, compiled for notifications of `type`. */
  getRules(type: string): readonly CompiledRule[] {
    return type === ALERT_TYPE ? this.#alertRules : this.#eventRules;
  }

  /** Returns the rules whose `sources` and `types` match. */
  getApplicableRules(source: string, type: string): CompiledRule[] {
    return this.getRules(type).filter(({ rule }) => matchesSource(rule, source) && matchesType(rule, type));
  }

  /** `routeName` is the request's `route` parameter. */
  createAlertMatcher(notification: Notification, routeName?: string): (alert: Alert) => RouteMatch {
    const { routes, application } = this.settings;
    const getSelector = this.#createSelectorResolver(notification, routeName);
    const index = this.settings.rules.length > 0 ? this.#getRuleIndex(notification) : undefined;
    const createInput = index && createMatchInputFactory(notification);
    return (alert) => {
      const selector = getSelector(alert);
      const rules = createInput ? index.findMatchingRules(createInput(alert)) : NO_RULES;
      if (selector && routes.has(selector.name))
        return { selector, route: selector.name, rules, isUnrouted: false };
      // Every alert has a receiver, so its name is not necessarily intended as a route name.
      const isUnrouted = selector !== undefined && (selector.origin !== "receiver" || rules.length === 0);
      return { selector, route: isUnrouted ? application.fallbackRoute : undefined, rules, isUnrouted };
    };
  }

  #createSelectorResolver(
    { event, groupLabels, receiver }: Notification,
    routeName: string | undefined,
  ): (alert: Alert) => RouteSelector | undefined {
    const { routes, application } = this.settings;
    const groupSelector: RouteSelector = routeName
      ? { name: routeName, origin: "parameter" }
      : { name: getLabel(groupLabels, application.routeLabel) ?? "", origin: "group label" };
    if (groupSelector.name) return () => groupSelector;
    if (event) return () => undefined;
    const receiverNames = getReceiverNames(receiver);
    const receiverName = receiverNames.find((name) => routes.has(name)) ?? receiverNames.at(-1) ?? "";
    return ({ labels }) => {
      const name = getLabel(labels, application.routeLabel);
      return name ? { name, origin: "label" } : { name: receiverName, origin: "receiver" };
    };
  }

  /** Returns undefined if no rule applies to the notification's source and type. */
  #getRuleIndex({ source, event }: Notification): RuleIndex | undefined {
    const type = event?.type ?? ALERT_TYPE;
    if (this.#indexes.size > MAX_INDEXES) this.#indexes.clear();
    return this.#indexes.getOrInsertComputed(`${source} ${type}`, () => {
      const rules = this.getApplicableRules(source, type);
      return rules.length > 0 ? new RuleIndex(rules) : undefined;
    });
  }
}
