import type { SplitRules } from "../markup/markup.ts";
import type { Notification } from "../model/notification.ts";
import { toPlainString } from "../template/engine.ts";
import { type AlertViewModel, createCardViewModel } from "./built-in/card-view-model.ts";
import { joinParts } from "./built-in/text-format.ts";
import {
  createTemplateData,
  type RenderContext,
  renderCardContent,
  renderHeading,
  splitIntoSections,
} from "./card-content.ts";
import type { DataFormat, MessageContext, SerializedMessage } from "./format.ts";
import { NO_TEMPLATES, type UserTemplates } from "./templates/user-templates.ts";

export interface RenderedContent {
  /** The text that can be split over several messages, or "" if there is none. */
  readonly text: string;
  /** Builds a message that contains `chunk`, which is all or part of `text`. */
  serialize(chunk: string, message: MessageContext, note: string): SerializedMessage;
}

/** One way to render a group. Every strategy except `plain` can throw. */
export interface RenderStrategy {
  /** Stored as the prefix of `ChunkCursor.textHash`, so these values must not change. */
  readonly name: "card" | "payload" | "calert" | "data" | "plain";
  readonly splitRules: SplitRules;
  readonly isPerAlert: boolean;
  /** Whether the same alerts always produce the same text. A user template can print the current time. */
  readonly isDeterministic: boolean;
  render(group: Notification): RenderedContent;
}

export function selectStrategy(templates: UserTemplates, context: RenderContext): RenderStrategy {
  const { format } = context;
  const { payload, calert } = templates;
  const isPerAlert = templates.isPerAlert || format.data?.isPerAlert === true;
  if (payload) {
    const render = (group: Notification): RenderedContent => {
      const data = createTemplateData(group, templates, context);
      const output = payload(data);
      if (output.trim() === "") throw new Error("the payload template wrote nothing");
      const getTitle = (): string => toPlainString(data.getTitle());
      return { text: "", serialize: (_, ...args) => format.payload.serialize(output, ...args, getTitle) };
    };
    return { name: "payload", splitRules: {}, isPerAlert, isDeterministic: false, render };
  }
  if (format.data) return createDataStrategy(format.data, templates, context);
  if (calert && format.calert) {
    const { serialize } = format.calert;
    const render = (group: Notification): RenderedContent => {
      const data = createTemplateData(group, templates, context);
      const card = calert.card?.(data) ?? "";
      const text = calert.text?.(data).trim() ?? "";
      return { text, serialize: (chunk, ...args) => serialize(chunk, card, ...args) };
    };
    return { name: "calert", splitRules: format.plainMarkup, isPerAlert, isDeterministic: false, render };
  }
  const render = (group: Notification): RenderedContent => {
    const content = renderCardContent(group, templates, context);
    const { title, subtitle, text } = renderHeading(content, format);
    const { preview, displayLevel, links } = content;
    const serialize: RenderedContent["serialize"] = (chunk, message, note) => {
      const sections = splitIntoSections(note, [{ text: chunk }], format);
      return format.serializeCard({ title, subtitle, preview, displayLevel, sections, links }, message);
    };
    return { text, serialize };
  };
  const isDeterministic = !templates.header && !templates.message;
  return { name: "card", splitRules: format.markup, isPerAlert, isDeterministic, render };
}

function createDataStrategy(format: DataFormat, templates: UserTemplates, context: RenderContext) {
  const { header, message } = templates;
  const render = (group: Notification): RenderedContent => {
    const data = header || message ? createTemplateData(group, templates, context) : undefined;
    const title = data && header ? toPlainString(data.getTitle()).trim() : "";
    const text = (data && message?.(data).trim()) || format.getText(group);
    return { text, serialize: (chunk, ...args) => format.serialize({ title, text: chunk }, ...args) };
  };
  const isPerAlert = templates.isPerAlert || format.isPerAlert;
  return { name: "data" as const, splitRules: {}, isPerAlert, isDeterministic: !message, render };
}

/** Renders all the content of the alerts without templates or markup. Escapes one chunk at a time. */
export function createPlainStrategy(context: RenderContext): RenderStrategy {
  const { format } = context;
  if (format.data) return { ...createDataStrategy(format.data, NO_TEMPLATES, context), name: "plain" };
  const render = (group: Notification): RenderedContent => {
    const card = createCardViewModel(group, context);
    const heading = joinParts([card.icon, card.status && `${card.status}:`, card.name], " ");
    const paragraphs = [
      formatParagraph([heading, card.subtitle], card, card.labels),
      ...card.alerts.map((alert) => formatParagraph([`${alert.icon} ${alert.labels}`], alert, "")),
    ];
    const serialize: RenderedContent["serialize"] = (chunk, message, note) => {
      const text = joinParts([note, chunk && format.plainMarkup.escape(chunk)], "\n");
      return format.serializePlain(text, message, heading);
    };
    return { text: paragraphs.join("\n\n"), serialize };
  };
  // Unescaped text can be split anywhere except inside a URL.
  const splitRules = { tokenPattern: /https?:\/\/[\w\-.~%/?#=&+:,;!$]{1,1400}/g };
  return { name: "plain", splitRules, isPerAlert: false, isDeterministic: true, render };
}

function formatParagraph(headings: readonly string[], alert: AlertViewModel, labels: string): string {
  const facts = alert.facts.map(([name, value]) => `${name}: ${value}`);
  const links = alert.links.map(({ label, url }) => `${label}: ${url}`);
  const lines = [...headings, alert.summary, alert.description, ...facts, labels, alert.timeRange, ...links];
  return joinParts(lines, "\n");
}
