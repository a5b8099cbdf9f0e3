import { splitMarkup, truncateLine } from "../markup/split-markup.ts";
import type { Notification } from "../model/notification.ts";
import { escapeText, extendBudget, type Text, toPlainString } from "../template/engine.ts";
import type { BuiltInTemplates } from "./built-in/built-in-templates.ts";
import { createCardViewModel, type FormatContext } from "./built-in/card-view-model.ts";
import { getDisplayLevel, joinParts } from "./built-in/text-format.ts";
import type { DisplayLevel, Format, Link, Section } from "./format.ts";
import { ALERT_BUDGET } from "./templates/circuit-breaker.ts";
import { type CustomData, GroupData } from "./templates/template-data.ts";
import type { UserTemplates } from "./templates/user-templates.ts";

export const MAX_PREVIEW_LENGTH = 200;

/** The dependencies for rendering one destination's messages, except its user templates. */
export interface RenderContext extends FormatContext {
  readonly format: Format;
  readonly messageBytes: number;
  readonly builtIn: BuiltInTemplates;
  readonly customData: CustomData;
}

/** The content of a group's card, or of its full entry in a digest. */
export interface CardContent {
  readonly title: Text;
  /** Not escaped. */
  readonly subtitle: string;
  readonly preview: string;
  readonly displayLevel: DisplayLevel;
  /** In the format's `markup`. Its length is not limited. */
  readonly text: string;
  readonly links: readonly Link[];
}

/** Creates the dot of user templates. The header is rendered once, on first access. */
export function createTemplateData(group: Notification, { header }: UserTemplates, context: RenderContext) {
  extendBudget(ALERT_BUDGET, group.alerts.length);
  const data = new GroupData(group, context.customData);
  data.getTitle = () => {
    data.getTitle = () => "";
    const title = header ? header(data) : context.builtIn.renderHeader(createCardViewModel(group, context));
    data.getTitle = () => title;
    return title;
  };
  return data;
}

/** Throws if a template fails or writes no visible text. */
export function renderCardContent(
  group: Notification,
  templates: UserTemplates,
  context: RenderContext,
): CardContent {
  const { header, message } = templates;
  if (message) {
    const { markup } = context.format;
    const data = createTemplateData(group, templates, context);
    const title = header ? data.getTitle() : "";
    const text = markup.sanitize(message(data)).trim();
    const visibleText = markup.toText(text);
    if (visibleText.trim() === "") throw new Error("the message template wrote nothing");
    const displayLevel = getDisplayLevel(group.alerts, context.getSeverity);
    return { title, subtitle: "", preview: formatPreview(title, visibleText), displayLevel, text, links: [] };
  }
  const card = createCardViewModel(group, context, header === undefined);
  const title = header
    ? createTemplateData(group, templates, context).getTitle()
    : context.builtIn.renderHeader(card);
  const summary = card.summary || card.description || card.alerts[0]?.summary || card.alerts[0]?.description;
  return {
    title,
    subtitle: header ? "" : card.subtitle,
    preview: formatPreview(title, summary ? joinParts([card.location, summary], ": ") : card.labels),
    displayLevel: card.displayLevel,
    text: context.builtIn.renderMessage(card),
    links: card.links,
  };
}

function formatPreview(title: Text, text: string): string {
  const titleLine = truncateLine(toPlainString(title), MAX_PREVIEW_LENGTH);
  return joinParts([titleLine, truncateLine(text, MAX_PREVIEW_LENGTH)], " — ");
}

/** Escapes and truncates the title and the subtitle. A truncated title is repeated in full before `text`. */
export function renderHeading(content: CardContent, { titleMarkup, markup, maxTitleLength }: Format) {
  const subtitle = content.subtitle && titleMarkup.escape(truncateLine(content.subtitle, maxTitleLength));
  const escapedTitle = escapeText(content.title, { kind: "markup", markup: titleMarkup }).trim();
  const title = truncateLine(escapedTitle, maxTitleLength);
  if (escapedTitle.length <= maxTitleLength) return { title, subtitle, text: content.text };
  const fullTitle = markup.bold(escapeText(content.title, { kind: "markup", markup }));
  return { title, subtitle, text: joinParts([fullTitle, content.text], markup.lineBreak) };
}

/** Returns a section for `note`, followed by `texts` split into sections of at most `maxSectionLength`. */
export function splitIntoSections(note: string, texts: readonly Section[], format: Format): Section[] {
  const { markup, maxSectionLength } = format;
  const sections: Section[] = note === "" ? [] : [{ text: markup.muted(markup.escape(note)) }];
  for (const { text, isCollapsible } of texts) {
    for (const chunk of splitMarkup(text, maxSectionLength, markup)) {
      if (chunk.trim() !== "") sections.push({ text: chunk, isCollapsible });
    }
  }
  return sections;
}
