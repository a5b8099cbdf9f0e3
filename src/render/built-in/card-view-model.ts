import { truncateLine } from "../../markup/split-markup.ts";
import { sanitizeUrl } from "../../markup/url.ts";
import {
  type Alert,
  getLabel,
  intersectLabels,
  type Labels,
  type Notification,
  type NotificationEvent,
} from "../../model/notification.ts";
import type { SeverityResolver } from "../../model/severity.ts";
import type { DisplayLevel, Link } from "../format.ts";
import {
  buildSilenceUrl,
  createAnnotationLink,
  createLink,
  createSourceLinks,
  getAlertSilenceUrl,
  RUNBOOK_ANNOTATIONS,
} from "../links.ts";
import { type Pair, sortLabelNames } from "../templates/label-types.ts";
import { getLocationLabel, sortLabelsForDisplay } from "./label-order.ts";
import {
  DEFAULT_ALERT_NAME,
  formatStatusCounts,
  getAlertName,
  getDisplayLevel,
  ICONS,
  joinParts,
} from "./text-format.ts";
import type { TimeFormatter } from "./time-formatter.ts";

const MAX_NAMES_IN_TITLE = 3;
export const MAX_SEVERITY_LENGTH = 24;

/** The content of one alert, or the content that a group's alerts share. Not escaped. */
export interface AlertViewModel {
  readonly icon: string;
  readonly summary: string;
  readonly description: string;
  /** The annotations that are not the summary, the description or a link. */
  readonly facts: readonly Pair[];
  readonly labels: string;
  readonly timeRange: string;
  readonly links: readonly Link[];
}

/** A group in the built-in card and the plain message: the shared content, then each alert's own content. */
export interface CardViewModel extends AlertViewModel {
  readonly displayLevel: DisplayLevel;
  /** Empty for an event. */
  readonly status: string;
  readonly name: string;
  readonly subtitle: string;
  /** The host or pod, unless the summary contains it. Also part of `subtitle`. */
  readonly location: string;
  /** Empty for a group with one alert. */
  readonly alerts: readonly AlertViewModel[];
}

export interface FormatContext {
  readonly getSeverity: SeverityResolver;
  readonly timeFormatter: TimeFormatter;
}

/** With `hasHeader`, the name and the subtitle are displayed, so `labels` does not repeat them. */
export function createCardViewModel(
  group: Notification,
  context: FormatContext,
  hasHeader = true,
): CardViewModel {
  const { alerts, common } = group;
  const { getSeverity, timeFormatter } = context;
  const first = alerts[0] as Alert;
  if (group.event) return createEventViewModel(group.event, first, context, hasHeader);

  const displayLevel = getDisplayLevel(alerts, getSeverity);
  const isResolved = displayLevel === "resolved";
  const annotations = alerts.map(getAnnotations);
  const labelSets = alerts.map((alert) => alert.labels);
  const commonLabels = findCommonPairs(labelSets, common?.labels, first.labels);
  const commonAnnotations = findCommonPairs(annotations, common?.annotations, first.annotations);
  const alertname = getLabel(commonLabels, "alertname")?.trim();
  const severity = getLabel(commonLabels, "severity") ?? "";
  const headerLabels: Record<string, string> = {};
  if (hasHeader && alertname) headerLabels.alertname = alertname;
  if (hasHeader && severity.length <= MAX_SEVERITY_LENGTH) headerLabels.severity = severity;

  // Without `alertname` in the common labels, one silence for the group would also match other alerts.
  const hasGroupSilence = Boolean(alertname) && first.grafana === undefined;
  const links = alerts.map((alert) => createAlertLinks(alert, group, !hasGroupSilence));
  const commonLinks = (links[0] as Link[]).filter((link) => links.every((list) => containsUrl(list, link)));
  const isMixed = alerts.some(({ status }) => status !== first.status);
  const ranges = alerts.map((alert) =>
    joinParts([isMixed ? "" : alert.status, timeFormatter.formatTimeRange(alert)], " "),
  );
  const timeRange = !isMixed && ranges.every((range) => range === ranges[0]) ? (ranges[0] as string) : "";

  const content = classifyAnnotations(commonAnnotations, {}, commonLinks);
  const silenceUrl = hasGroupSilence && !isResolved ? buildSilenceUrl(commonLabels, group) : "";
  if (silenceUrl !== "") content.links.push({ label: "Silence", url: silenceUrl });
  const createAlertViewModel = (index: number): AlertViewModel => {
    const alert = alerts[index] as Alert;
    const ownLinks = (links[index] as Link[]).filter((link) => !containsUrl(commonLinks, link));
    const own = classifyAnnotations(annotations[index] as Labels, commonAnnotations, ownLinks);
    return {
      summary: own.summary,
      description: own.description,
      facts: own.facts,
      links: own.links,
      icon: ICONS[getDisplayLevel([alert], getSeverity)],
      // In a mixed group, the icon's color must not be the only difference between firing and resolved.
      labels: joinParts([isMixed ? alert.status : "", formatLabels(alert.labels, commonLabels)]),
      timeRange: timeRange === "" ? (ranges[index] as string) : "",
    };
  };
  const maxSeverity = getLabel(first.labels, "severity") === undefined || isResolved ? "" : displayLevel;
  const level = headerLabels.severity || maxSeverity;
  const countText = alerts.length > 1 ? formatStatusCounts(alerts) : "";
  const location = getLocationLabel(commonLabels, content.summary);
  // Spreading or assigning `content` is measurably slower than listing its fields.
  return {
    summary: content.summary,
    description: content.description,
    facts: content.facts,
    links: content.links,
    icon: ICONS[displayLevel],
    labels: formatLabels(commonLabels, headerLabels),
    timeRange,
    displayLevel,
    status: isResolved ? "Resolved" : "Firing",
    name: alertname || formatAlertNames(group, content.summary),
    subtitle: joinParts([level && isResolved ? `was ${level}` : level, countText, location]),
    location,
    alerts: alerts.length === 1 ? [] : sortIndexesBySeverity(alerts, getSeverity).map(createAlertViewModel),
  };
}

/** Also includes the pairs that a script sent only in `commonLabels` or `commonAnnotations`. */
function findCommonPairs(maps: readonly Labels[], groupPairs: Labels | undefined, firstPairs: Labels) {
  const intersection = intersectLabels(maps);
  if (groupPairs === undefined) return intersection;
  const groupOnly = Object.entries(groupPairs).filter(([name]) => !Object.hasOwn(firstPairs, name));
  return groupOnly.length === 0 ? intersection : { ...Object.fromEntries(groupOnly), ...intersection };
}

function getAnnotations({ annotations, grafana }: Alert): Labels {
  if (grafana === undefined) return annotations;
  const values = Object.entries(grafana.values).map(([name, value]) => `${name}=${value}`);
  return { values: values.join(", ") || grafana.valueString, ...annotations };
}

function createAlertLinks(alert: Alert, group: Notification, includesSilence: boolean): Link[] {
  const silenceUrl = includesSilence && alert.status === "firing" ? getAlertSilenceUrl(alert, group) : "";
  const links = createSourceLinks(alert);
  links.push(createLink("Silence", silenceUrl));
  return links.filter((link) => link !== undefined);
}

function containsUrl(links: readonly Link[], { url }: Link): boolean {
  return links.some((link) => link.url === url);
}

/** Formats `labels` as `name=value` pairs, without the pairs in `excluded`. */
export function formatLabels(labels: Labels, excluded: Labels): string {
  const names = Object.keys(labels).filter((name) => excluded[name] !== labels[name]);
  return joinParts(sortLabelsForDisplay(names).map((name) => `${name}=${labels[name]}`));
}

/** Skips the pairs in `excluded`. The runbook is the first link, and `otherLinks` are the last. */
function classifyAnnotations(annotations: Labels, excluded: Labels, otherLinks: readonly Link[]) {
  let summary = "";
  let description = "";
  const facts: Pair[] = [];
  const links: Link[] = [];
  for (const name of sortLabelNames(annotations)) {
    const value = (annotations[name] as string).trim();
    if (value === "" || excluded[name] === annotations[name]) continue;
    const link = createAnnotationLink(name, value);
    if (name === "summary") summary = value;
    else if (name === "description") description = value;
    else if (link === undefined) facts.push([name, value]);
    else if (RUNBOOK_ANNOTATIONS.has(name)) links.unshift(link);
    else links.push(link);
  }
  for (const link of otherLinks) if (!containsUrl(links, link)) links.push(link);
  return { summary, description: description === summary ? "" : description, facts, links };
}

function formatAlertNames({ alerts, groupLabels }: Notification, summary: string): string {
  const names = [...new Set(alerts.map(getAlertName))];
  if (names.length === 1 && names[0] === DEFAULT_ALERT_NAME) {
    return truncateLine(getLabel(groupLabels, "alertname") ?? summary, 60) || DEFAULT_ALERT_NAME;
  }
  const listed = names.slice(0, MAX_NAMES_IN_TITLE).map((name) => truncateLine(name, 32));
  return listed.join(", ") + (names.length > listed.length ? ", …" : "");
}

function sortIndexesBySeverity(alerts: readonly Alert[], getSeverity: SeverityResolver): number[] {
  const byLevel: Record<DisplayLevel, number[]> = { critical: [], warning: [], info: [], resolved: [] };
  for (const [index, alert] of alerts.entries()) byLevel[getDisplayLevel([alert], getSeverity)].push(index);
  return byLevel.critical.concat(byLevel.warning, byLevel.info, byLevel.resolved);
}

/** An event is informational, and has no icon, unless its sender set a severity. */
export function getEventStyle(alert: Alert, getSeverity: SeverityResolver) {
  const severity = getLabel(alert.labels, "severity")?.trim().toLowerCase();
  let displayLevel: DisplayLevel = "info";
  if (severity) displayLevel = severity === "success" ? "resolved" : getSeverity(alert);
  return { displayLevel, icon: displayLevel === "info" ? "" : ICONS[displayLevel] };
}

function createEventViewModel(
  event: NotificationEvent,
  alert: Alert,
  context: FormatContext,
  hasHeader: boolean,
) {
  const { displayLevel, icon } = getEventStyle(alert, context.getSeverity);
  const url = sanitizeUrl(event.url);
  const name = event.title.trim() || event.type;
  const byline = event.author.trim() && `by ${event.author.trim()}`;
  const facts = Object.entries(event.facts).filter(([, value]) => value.trim() !== "");
  if (url === "" && event.url.trim() !== "") facts.push(["URL", event.url]);
  return {
    displayLevel,
    icon,
    status: "",
    name,
    subtitle: "",
    location: "",
    summary: hasHeader ? "" : name,
    description: event.text.trim(),
    facts,
    labels: "",
    timeRange: joinParts([byline, context.timeFormatter.formatTime(alert.startsAt)]),
    links: url === "" ? [] : [{ label: "Open", url, isPrimary: true }],
    alerts: [],
  };
}
