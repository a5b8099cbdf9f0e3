import { isObject, type JsonObject } from "../../common/json.ts";
import { sanitizeUrl } from "../../markup/url.ts";
import { InvalidPayloadError } from "../../render/format.ts";
import { asString, filterObjects, isBlank } from "../json-body.ts";
import { createLinkWidget } from "./link-widget.ts";

/**
 * Removes the elements that Chat accepts but then displays incorrectly or not at all. They usually result
 * from a missing annotation, which start-up validation cannot detect.
 */
export function sanitizeCards(cards: unknown): { cards: JsonObject[]; maxWidgetCount: number } {
  let maxWidgetCount = 0;
  const retained = filterObjects(cards).filter(({ card }) => {
    if (!isObject(card))
      throw new InvalidPayloadError('each of cardsV2 must be an object like {"card": {…}}');
    sanitizeHeader(card);
    const sections = sanitizeContainers(card.sections);
    card.sections = sections;
    const widgetCount = sections.reduce((sum, { widgets }) => sum + widgets.length, 0);
    maxWidgetCount = Math.max(maxWidgetCount, widgetCount);
    return widgetCount > 0 || card.header !== undefined;
  });
  const cardIds = new Set(retained.map(({ cardId }) => cardId).filter(Boolean));
  if (retained.length > 1 && cardIds.size < retained.length) {
    for (const [index, card] of retained.entries()) card.cardId = `card-${index + 1}`;
  }
  return { cards: retained, maxWidgetCount };
}

/** Sanitizes the widgets of each section or column, and drops those that have none left. */
function sanitizeContainers(containers: unknown): { widgets: JsonObject[] }[] {
  return filterObjects(containers)
    .map((container) => ({ ...container, widgets: filterObjects(container.widgets).flatMap(sanitizeWidget) }))
    .filter(({ widgets }) => widgets.length > 0);
}

function sanitizeHeader(card: JsonObject): void {
  const { header } = card;
  if (!isObject(header)) return;
  if (!isHttps(header.imageUrl)) header.imageUrl = undefined;
  if (!isBlank(header.title)) return;
  card.header = isBlank(header.subtitle)
    ? undefined
    : { ...header, title: header.subtitle, subtitle: undefined };
}

function isHttps(url: unknown): boolean {
  return sanitizeUrl(asString(url)).startsWith("https:");
}

/** Returns the widget if it is still valid, and a text widget for its `http://` links if it has any. */
function sanitizeWidget(widget: JsonObject): JsonObject[] {
  const links: { label: string; url: string }[] = [];
  const checkClickTarget = ({ onClick, text, label }: JsonObject): boolean => {
    if (!isObject(onClick)) return false;
    if (onClick.overflowMenu !== undefined) return true;
    const url = isObject(onClick.openLink) ? sanitizeUrl(asString(onClick.openLink.url)) : "";
    if (url.startsWith("http:")) links.push({ label: String(text || label || "Open"), url });
    return url.startsWith("https:");
  };
  const sanitizeList = (container: JsonObject, key: string): boolean => {
    const retained = filterObjects(container[key]).filter(checkClickTarget);
    container[key] = retained;
    return retained.length > 0;
  };

  const { textParagraph, decoratedText, buttonList, chipList, image, columns } = widget;
  let isValid = true;
  if (isObject(textParagraph)) isValid = !isBlank(textParagraph.text);
  if (isObject(buttonList)) isValid = sanitizeList(buttonList, "buttons");
  if (isObject(chipList))
    isValid = filterObjects(chipList.chips).every((chip) => !chip.onClick) || sanitizeList(chipList, "chips");
  if (isObject(image)) isValid = isHttps(image.imageUrl);
  if (isObject(decoratedText)) {
    isValid = !isBlank(decoratedText.text) || decoratedText.contentText !== undefined;
    for (const key of ["startIcon", "endIcon"]) {
      const icon = decoratedText[key];
      if (isObject(icon) && "iconUrl" in icon && !isHttps(icon.iconUrl)) decoratedText[key] = undefined;
    }
    if (isObject(decoratedText.button) && !checkClickTarget(decoratedText.button))
      decoratedText.button = undefined;
  }
  for (const part of [decoratedText, image]) {
    if (isObject(part) && part.onClick && !checkClickTarget({ onClick: part.onClick }))
      part.onClick = undefined;
  }
  if (isObject(columns)) {
    const retained = sanitizeContainers(columns.columnItems);
    columns.columnItems = retained;
    isValid = retained.length > 0;
  }
  return [...(isValid ? [widget] : []), ...(links.length > 0 ? [createLinkWidget(links)] : [])];
}
