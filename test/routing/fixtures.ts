import { buildConfig } from "../../src/config/build.ts";
import { createRouter } from "../../src/routing/router.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { parseMessage } from "../../src/sources/message/parser.ts";

const createStdoutDestinations = (names) =>
  Object.fromEntries(names.map((name) => [name, { webhook_url: "stdout:" }]));

export const SOURCES = {
  github: { secret: "github-secret" },
  ci: { type: "message", secret: "message-secret" },
};

/** Builds a config and its router. `routes` and `destinations` are lists of names. */
export function createRoutingFixture({
  routes = [],
  destinations = [],
  rules = {},
  sources = {},
  application = {},
}) {
  const config = buildConfig(
    {
      application: { open_dispatch: true, ...application },
      routes: createStdoutDestinations(routes),
      destinations: createStdoutDestinations(destinations),
      rules,
      sources,
    },
    { env: {} },
  );
  return { config, router: createRouter(config) };
}

/** Creates a group with one alert for each label set. The key `status` sets the alert's status. */
export function createGroup(labelSets, fields = {}) {
  const alerts = labelSets.map(({ status, ...labels }) => ({ status, labels }));
  return parseAlertmanagerPayload({ receiver: "alertyg", alerts, ...fields }, "dispatch");
}

export const createMessage = (fields) => parseMessage(fields, "ci");

/** Returns the alert indexes for each destination. The key "" has the unrouted alerts. */
export function getAlertIndexesByDestination(router, notification, routeName?) {
  const { targets, unrouted } = router.route(notification, routeName);
  const parts = [...targets, ...(unrouted ? [{ destination: "", ...unrouted }] : [])];
  return Object.fromEntries(
    parts.map((part) => [
      part.destination,
      part.notification.alerts.map((alert) => notification.alerts.indexOf(alert)),
    ]),
  );
}
