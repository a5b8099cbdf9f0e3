import { truncateLine } from "../../markup/split-markup.ts";
import { sanitizeUrl } from "../../markup/url.ts";
import { type Alert, getLabel, intersectLabels, type Notification } from "../../model/notification.ts";
import type { Link } from "../format.ts";
import { createAnnotationLink, createLink, getDetailsUrl, RUNBOOK_ANNOTATIONS } from "../links.ts";
import { type FormatContext, formatLabels, getEventStyle, MAX_SEVERITY_LENGTH } from "./card-view-model.ts";
import { sortLabelsForDisplay } from "./label-order.ts";
import {
  formatCount,
  formatStatusCounts,
  getAlertName,
  getDisplayLevel,
  ICONS,
  joinParts,
} from "./text-format.ts";

const MAX_COMMON_SUMMARY_LENGTH = 240;
const MAX_LINE_SUMMARY_LENGTH = 90;
// Finding a label's value in a summary takes one pass for each label.
const MAX_LABELS_IN_PATTERN = 8;

export interface DigestLine {
  readonly text: string;
  /** Set only for events. */
  readonly url: string;
}

/** The alerts of one message that have the same name, status and severity. Not escaped. */
export interface DigestSection {
  readonly icon: string;
  readonly name: string;
  readonly countText: string;
  readonly summary: string;
  /** The labels and times that the alerts share. */
  readonly commonText: string;
  /** The names of the labels whose values are in `lines`, if every line has the same labels. */
  readonly legend: string;
  readonly lines: readonly DigestLine[];
  readonly links: readonly Link[];
}

interface SectionMember {
  readonly alert: Alert;
  readonly notification: Notification;
}

/** Keeps the order in which each name first appears, which is the priority order. */
export function createDigestSections(groups: readonly Notification[], context: FormatContext) {
  const allMembers = groups.flatMap((notification) =>
    notification.alerts.map((alert) => ({ alert, notification })),
  );
  const getKey = ({ alert, notification: { event } }: SectionMember): string =>
    event
      ? `event ${event.type}`
      : `${alert.status} ${getDisplayLevel([alert], context.getSeverity)} ${getAlertName(alert)}`;
  return Array.from(Map.groupBy(allMembers, getKey).values(), (members) =>
    (members[0]?.notification.event ? createEventSection : createAlertSection)(members, context),
  );
}

function createAlertSection(members: readonly SectionMember[], context: FormatContext): DigestSection {
  const { alert: first, notification } = members[0] as SectionMember;
  const isResolved = first.status === "resolved";
  const alerts = members.map((member) => member.alert);
  const commonLabels = intersectLabels(alerts.map((alert) => alert.labels));
  const labelNames = alerts.map((alert) =>
    sortLabelsForDisplay(Object.keys(alert.labels).filter((name) => !Object.hasOwn(commonLabels, name))),
  );
  const columns = labelNames[0] as string[];
  const isTable = labelNames.every(
    (names) => names.length === columns.length && names.every((name, index) => name === columns[index]),
  );

  const summaries = members.map(getSummary);
  const commonSummary = findCommonSummary(summaries, alerts, isTable ? columns : []);
  const timedAlerts = isResolved ? alerts : [findEarliestAlert(alerts)];
  const ranges = timedAlerts.map((alert) => context.timeFormatter.formatTimeRange(alert));
  const commonRange = ranges.every((range) => range === ranges[0]) ? ranges[0] : undefined;

  const texts = alerts.map((alert, index) => {
    const labels = isTable
      ? joinParts(columns.map((name) => alert.labels[name] || '""'))
      : formatLabels(alert.labels, commonLabels);
    const summary = commonSummary === undefined ? (summaries[index] as string) : "";
    const range = commonRange === undefined ? (ranges[index] as string) : "";
    return joinParts([labels, truncateLine(summary, MAX_LINE_SUMMARY_LENGTH), range], " — ");
  });
  const severity = truncateLine(getLabel(commonLabels, "severity") ?? "", MAX_SEVERITY_LENGTH);
  const name = getAlertName(first);
  const links = [createLink("Details", getDetailsUrl(first, notification)), findRunbookLink(alerts)];
  return {
    icon: ICONS[getDisplayLevel([first], context.getSeverity)],
    name,
    countText: joinParts([formatStatusCounts(alerts), severity && isResolved ? `was ${severity}` : severity]),
    summary: truncateLine(commonSummary ?? "", MAX_COMMON_SUMMARY_LENGTH),
    commonText: joinParts([formatLabels(commonLabels, { alertname: name, severity }), commonRange ?? ""]),
    legend: isTable ? joinParts(columns) : "",
    // Sorted, so that a reader can find one host among hundreds.
    lines:
      texts.length === 1 ? [] : texts.sort().map((text) => ({ text: text || "no other labels", url: "" })),
    links: links.filter((link) => link !== undefined),
  };
}

function getSummary({ alert, notification }: SectionMember): string {
  for (const pairs of [alert.annotations, notification.common?.annotations ?? {}]) {
    const summary =
      getLabel(pairs, "summary") || getLabel(pairs, "description") || getLabel(pairs, "message");
    if (summary) return summary;
  }
  return "";
}

/** Summaries that differ only in their alerts' label values become one, such as `Disk full on {instance}`. */
function findCommonSummary(summaries: string[], alerts: Alert[], columns: string[]): string | undefined {
  const [first = ""] = summaries;
  if (summaries.every((summary) => summary === first)) return first;
  if (first.length > MAX_COMMON_SUMMARY_LENGTH || columns.length > MAX_LABELS_IN_PATTERN) return undefined;
  const { labels } = alerts[0] as Alert;
  const nameByValue = new Map(columns.map((name) => [labels[name] as string, name]));
  const values = [...nameByValue.keys()].filter((value) => value !== "" && first.includes(value));
  if (values.length === 0) return undefined;
  const alternatives = values.sort((a, b) => b.length - a.length).map(RegExp.escape);
  // The parts at odd indexes are label values.
  const parts = first.split(new RegExp(`(?<!\\w)(${alternatives.join("|")})(?!\\w)`));
  const substitute = (getValue: (name: string) => string | undefined): string =>
    parts.map((part, index) => (index % 2 ? getValue(nameByValue.get(part) as string) : part)).join("");
  const matchesAll = alerts.every(
    ({ labels }, index) => substitute((name) => labels[name]) === summaries[index],
  );
  return matchesAll ? substitute((name) => `{${name}}`) : undefined;
}

function findEarliestAlert(alerts: readonly Alert[]): Alert {
  const starts = alerts.map((alert) => Date.parse(alert.startsAt));
  const earliest = starts.reduce((min, start) => (start > 0 && start < min ? start : min));
  return alerts[Math.max(0, starts.indexOf(earliest))] as Alert;
}

function findRunbookLink(alerts: readonly Alert[]): Link | undefined {
  return Object.entries(intersectLabels(alerts.map((alert) => alert.annotations)))
    .map(([name, value]) => (RUNBOOK_ANNOTATIONS.has(name) ? createAnnotationLink(name, value) : undefined))
    .find((link) => link !== undefined);
}

function createEventSection(members: readonly SectionMember[], context: FormatContext): DigestSection {
  const lines = members.flatMap(({ alert, notification: { event } }) => {
    if (event === undefined) return [];
    const { icon } = getEventStyle(alert, context.getSeverity);
    const title = joinParts([icon, truncateLine(event.title, MAX_COMMON_SUMMARY_LENGTH)], " ");
    const url = sanitizeUrl(event.url);
    // Without a link, the reader has no other access to the event's text.
    const text = url === "" ? truncateLine(event.text, MAX_COMMON_SUMMARY_LENGTH) : "";
    return { text: joinParts([title, text, truncateLine(event.author, 40)], " — ") || event.type, url };
  });
  const name = members[0]?.notification.event?.type ?? "";
  const countText = formatCount(lines.length, "event");
  return { icon: ICONS.info, name, countText, summary: "", commonText: "", legend: "", lines, links: [] };
}
