import { type Alert, type Notification, replaceAlerts } from "../model/notification.ts";
import { RouteMatcher, type RoutingSettings } from "./route-matcher.ts";

export const FALLBACK_KEY = "application.fallback_route";

export interface RoutingTarget {
  readonly destination: string;
  /** Contains only the alerts that were selected for this destination, in their original order. */
  readonly notification: Notification;
  /** The config keys of the routes and rules that selected them, such as `routes.devops`. */
  readonly via: readonly string[];
}

export interface UnroutedAlerts {
  /** The requested route names that do not exist. */
  readonly names: readonly string[];
  readonly notification: Notification;
}

export interface RoutingResult {
  /** An event that matches nothing has no targets and is not unrouted. */
  readonly targets: readonly RoutingTarget[];
  /** Set only if there is no `fallback_route`. These alerts may still have matched a rule. */
  readonly unrouted: UnroutedAlerts | undefined;
}

export interface Router {
  readonly matcher: RouteMatcher;
  /** `routeName` is the request's `route` parameter. */
  route(notification: Notification, routeName?: string): RoutingResult;
}

export function createRouter(settings: RoutingSettings): Router {
  const matcher = new RouteMatcher(settings);
  const routeKeys = new Map(settings.routes.keys().map((name) => [name, `routes.${name}`]));
  const ruleKeys = settings.rules.map(({ name }) => `rules.${name}`);
  const createSelection = () => ({ alerts: [] as Alert[], via: new Set<string>() });

  function route(notification: Notification, routeName?: string): RoutingResult {
    const matchAlert = matcher.createAlertMatcher(notification, routeName);
    const selections = new Map<string, ReturnType<typeof createSelection>>();
    const addAlert = (alert: Alert, destinations: readonly string[], key: string): void => {
      for (const destination of destinations) {
        const { alerts, via } = selections.getOrInsertComputed(destination, createSelection);
        if (alerts.at(-1) !== alert) alerts.push(alert);
        via.add(key);
      }
    };
    const unroutedAlerts: Alert[] = [];
    const unknownNames: string[] = [];
    for (const alert of notification.alerts) {
      const { selector, route, rules, isUnrouted } = matchAlert(alert);
      if (route !== undefined) {
        const key = isUnrouted ? FALLBACK_KEY : (routeKeys.get(route) as string);
        addAlert(alert, settings.routes.get(route) ?? [], key);
      } else if (isUnrouted) {
        unroutedAlerts.push(alert);
        unknownNames.push(selector?.name ?? "");
      }
      for (const { rule, index } of rules) addAlert(alert, rule.to, ruleKeys[index] as string);
    }

    const targets: RoutingTarget[] = [];
    for (const [destination, { alerts, via }] of selections) {
      targets.push({ destination, notification: replaceAlerts(notification, alerts), via: [...via] });
    }
    if (unroutedAlerts.length === 0) return { targets, unrouted: undefined };
    const names = [...new Set(unknownNames)];
    return { targets, unrouted: { names, notification: replaceAlerts(notification, unroutedAlerts) } };
  }

  return { matcher, route };
}
