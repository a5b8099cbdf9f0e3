import { encodeQueryValue, sanitizeUrl } from "../markup/url.ts";
import { type Alert, getLabel, type Labels, type Notification } from "../model/notification.ts";
import type { Link } from "./format.ts";

// These annotations become links if they contain a valid URL, and are displayed as text otherwise.
export const RUNBOOK_ANNOTATIONS = new Set(["runbook_url", "runbook", "runbookURL", "runbookUrl"]);
const DASHBOARD_ANNOTATIONS = new Set(["dashboard_url", "dashboard", "dashboardURL", "dashboardUrl"]);

export function createAnnotationLink(name: string, value: string): Link | undefined {
  const label = RUNBOOK_ANNOTATIONS.has(name) ? "Runbook" : DASHBOARD_ANNOTATIONS.has(name) && "Dashboard";
  return label && !/\s/.test(value.trim()) ? createLink(label, sanitizeUrl(value)) : undefined;
}

export function createLink(label: string, url: string): Link | undefined {
  return url === "" ? undefined : { label, url };
}

/** Returns the links from the alert's own fields, except the silence link. */
export function createSourceLinks({ generatorURL, grafana }: Alert): (Link | undefined)[] {
  const source = createLink("Source", sanitizeUrl(generatorURL));
  if (grafana === undefined) return [source];
  return [
    source,
    createLink("Dashboard", sanitizeUrl(grafana.dashboardURL)),
    createLink("Panel", sanitizeUrl(grafana.panelURL)),
    createLink("Image", sanitizeUrl(grafana.imageURL)),
  ];
}

function quoteMatcherString(text: string): string {
  return `"${/["\\\n]/.test(text) ? text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n") : text}"`;
}

/** Returns the URL of a page of Alertmanager's UI, filtered by `labels`, or "". Grafana has no such pages. */
function buildAlertmanagerUrl(page: string, labels: Labels, notification: Notification): string {
  const { externalURL, grafana, event } = notification;
  if (grafana !== undefined || event !== undefined) return "";
  let filter = "";
  for (const name of Object.keys(labels)) {
    const matcher = `${/^[a-z_]\w*$/i.test(name) ? name : quoteMatcherString(name)}=${quoteMatcherString(labels[name] as string)}`;
    filter += filter === "" ? matcher : `,${matcher}`;
  }
  if (filter === "" || /[?#]/.test(externalURL)) return "";
  const base = externalURL.endsWith("/") ? externalURL : `${externalURL}/`;
  return sanitizeUrl(`${base}#/${page}?filter=${encodeQueryValue(`{${filter}}`)}`);
}

/** Returns the URL of the form for a new silence that matches `labels`, or "". */
export function buildSilenceUrl(labels: Labels, notification: Notification): string {
  return buildAlertmanagerUrl("silences/new", labels, notification);
}

export function getAlertSilenceUrl({ grafana, labels }: Alert, notification: Notification): string {
  return grafana ? sanitizeUrl(grafana.silenceURL) : buildSilenceUrl(labels, notification);
}

/** Returns the URL of a page about the alerts with this alert's name. Alertmanager lists only firing alerts. */
export function getDetailsUrl(alert: Alert, notification: Notification): string {
  const alertname = getLabel(alert.labels, "alertname");
  const alertListUrl = buildAlertmanagerUrl("alerts", alertname ? { alertname } : alert.labels, notification);
  if (alert.status === "firing" && alertListUrl !== "") return alertListUrl;
  return sanitizeUrl(alert.generatorURL) || alertListUrl || sanitizeUrl(notification.externalURL);
}
