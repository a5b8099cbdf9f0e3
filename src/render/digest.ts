import { truncateLine } from "../markup/split-markup.ts";
import { type Notification, replaceAlerts } from "../model/notification.ts";
import { escapeText } from "../template/engine.ts";
import { createDigestSections } from "./built-in/digest-view-model.ts";
import {
  formatCount,
  formatDeliveryNote,
  formatStatusCounts,
  getAlertName,
  getDisplayLevel,
  ICONS,
  joinParts,
} from "./built-in/text-format.ts";
import {
  createTemplateData,
  MAX_PREVIEW_LENGTH,
  type RenderContext,
  renderCardContent,
  splitIntoSections,
} from "./card-content.ts";
import type { Section, SerializedMessage } from "./format.ts";
import { takeAlerts } from "./group-paginator.ts";
import type { DigestOptions, RenderedMessage, RenderInput } from "./renderer.ts";
import { findLargestFittingCount } from "./size-search.ts";
import type { UserTemplates } from "./templates/user-templates.ts";

const INITIAL_ALERT_COUNT = 64;
const MAX_NAMES_IN_SUBTITLE = 4;
// A longer list is collapsible, so that the next alert name is also visible on a phone.
const MAX_EXPANDED_LINES = 10;

type TemplateSelector = (notification: Notification) => UserTemplates;

/** Returns undefined if the first alert does not fit. Throws if a template fails. */
export function renderDigest(
  options: DigestOptions,
  selectTemplates: TemplateSelector,
  context: RenderContext,
): RenderedMessage | undefined {
  const { format } = context;
  const inputs = options.full.concat(options.compact);
  const totalAlertCount = inputs.reduce((sum, input) => sum + input.notification.alerts.length, 0);

  const renderAlerts = (alertCount: number): SerializedMessage => {
    const notifications: Notification[] = [];
    let truncatedAlertCount = 0;
    for (let remainingCount = alertCount; remainingCount > 0;) {
      const { notification } = inputs[notifications.length] as RenderInput;
      notifications.push(takeAlerts(notification, remainingCount));
      remainingCount -= notification.alerts.length;
      if (remainingCount >= 0) truncatedAlertCount += notification.truncatedAlerts;
    }
    const included = inputs.slice(0, notifications.length);
    const texts = notifications
      .slice(0, options.full.length)
      .flatMap((group): Section[] => renderFullSections(group, selectTemplates(group), context))
      .concat(renderCompactSections(notifications.slice(options.full.length), selectTemplates, context));
    const note = formatDeliveryNote({
      waitedMs: included.reduce((max, input) => Math.max(max, input.waitedMs), 0),
      isContinued: included.some((input) => input.isContinued),
      remainingAlertCount: totalAlertCount - alertCount + options.remainingAlertCount,
      truncatedAlertCount,
    });
    const mentions = [...new Set(included.flatMap((input) => input.mentions))];
    const sections = splitIntoSections(note, texts, format);
    const card = { ...renderDigestHeading(notifications, context), sections, links: [] };
    const thread = options.getThreadKey(included.length);
    return format.serializeCard(card, { thread, mentions, notifications });
  };

  const best = findLargestFittingCount(totalAlertCount, INITIAL_ALERT_COUNT, renderAlerts);
  return best && { body: best.result.body, alertCount: best.count };
}

/** The title has the counts by status, and the subtitle has the most frequent alert names. */
function renderDigestHeading(groups: readonly Notification[], { getSeverity, format }: RenderContext) {
  const alerts = groups.flatMap((group) => (group.event ? [] : group.alerts));
  const eventTypes = groups.flatMap((group) => group.event?.type ?? []);
  const displayLevel = alerts.length > 0 ? getDisplayLevel(alerts, getSeverity) : "info";
  const countText = joinParts([formatStatusCounts(alerts), formatCount(eventTypes.length, "event")], ", ");
  const title = `${ICONS[displayLevel]} ${countText}`;

  const namedAlerts = alerts.filter(({ status }) => status === "firing" || displayLevel === "resolved");
  const allNames = namedAlerts.length > 0 ? namedAlerts.map(getAlertName) : eventTypes;
  const occurrences = Map.groupBy(allNames, (name) => name);
  // The first name has the highest priority, so it stays first even if it is rare.
  const [first, ...others] = occurrences;
  const names = [first ?? ["", []], ...others.sort((a, b) => b[1].length - a[1].length)]
    .slice(0, MAX_NAMES_IN_SUBTITLE)
    .map(([name, { length }]) => truncateLine(name, 40) + (length > 1 ? ` ×${length}` : ""))
    .join(", ");
  const summary = occurrences.size > MAX_NAMES_IN_SUBTITLE ? `${occurrences.size} names: ${names}, …` : names;
  const subtitle = format.titleMarkup.escape(truncateLine(summary, format.maxTitleLength));
  const preview = truncateLine(`${title} — ${summary}`, MAX_PREVIEW_LENGTH);
  return { title, subtitle, displayLevel, preview };
}

function splitByTemplateScope(group: Notification, { isPerAlert }: UserTemplates): Notification[] {
  return isPerAlert ? group.alerts.map((alert) => replaceAlerts(group, [alert])) : [group];
}

/** Renders the content of the group's own card as digest sections. */
function renderFullSections(group: Notification, templates: UserTemplates, context: RenderContext) {
  const { markup } = context.format;
  return splitByTemplateScope(group, templates).map((subgroup) => {
    const content = renderCardContent(subgroup, templates, context);
    const title = escapeText(content.title, { kind: "markup", markup }).trim();
    const heading = joinParts([
      title && markup.bold(title),
      content.subtitle && markup.escape(content.subtitle),
    ]);
    const links = context.builtIn.renderLinks(content.links);
    return { text: joinParts([heading, content.text, links], markup.lineBreak) };
  });
}

function renderCompactSections(
  groups: readonly Notification[],
  selectTemplates: TemplateSelector,
  context: RenderContext,
): Section[] {
  const { markup } = context.format;
  const templateOutputs: string[] = [];
  for (const group of groups) {
    const templates = selectTemplates(group);
    if (templates.digest === undefined) continue;
    for (const subgroup of splitByTemplateScope(group, templates)) {
      const text = markup.sanitize(templates.digest(createTemplateData(subgroup, templates, context))).trim();
      if (markup.toText(text).trim() === "") throw new Error("the digest template wrote nothing");
      templateOutputs.push(text);
    }
  }

  const sections: Section[] = [{ text: templateOutputs.join(markup.lineBreak) }];
  // Consecutive short entries share one section, because services limit the number of sections.
  const shortTexts: string[] = [];
  const flushShortTexts = () =>
    sections.push({ text: shortTexts.splice(0).join(markup.lineBreak.repeat(2)) });
  const builtInGroups = groups.filter((group) => selectTemplates(group).digest === undefined);
  for (const section of createDigestSections(builtInGroups, context)) {
    const text = context.builtIn.renderDigestSection(section);
    if (section.lines.length <= MAX_EXPANDED_LINES) {
      shortTexts.push(text);
    } else {
      flushShortTexts();
      sections.push({ text, isCollapsible: true });
    }
  }
  flushShortTexts();
  return sections;
}
