// https://developers.google.com/workspace/chat/api/reference/rest/v1/cards
import { type Child, createDiv, h } from "../../dom.ts";
import { renderExternalLink } from "../../external-link.ts";
import { asObject, asObjects, asString, type JsonObject } from "../../json.ts";
import { renderUnsupported } from "../blocks.ts";
import { renderCardHtml } from "./card-html.ts";

const NON_WIDGET_KEYS = new Set(["horizontalAlignment", "id", "visibility", "eventActions"]);

/** Adds a button that toggles the class `is-collapsed` on `content`, which starts collapsed. */
export function renderCollapsible(content: HTMLElement): HTMLElement {
  const button = h("button", { type: "button", class: "chat-toggle" });
  const toggleContent = (): void => {
    const isCollapsed = content.classList.toggle("is-collapsed");
    button.textContent = isCollapsed ? "Show more" : "Show less";
    button.ariaExpanded = String(!isCollapsed);
  };
  button.addEventListener("click", toggleContent);
  toggleContent();
  return h("div", {}, content, button);
}

function renderTextParagraph({ text, maxLines }: JsonObject): HTMLElement {
  const paragraph = createDiv("chat-paragraph", renderCardHtml(asString(text)));
  if (typeof maxLines !== "number" || maxLines <= 0) return paragraph;
  paragraph.style.setProperty("--max-lines", String(maxLines));
  return renderCollapsible(paragraph);
}

function renderButton(button: JsonObject): HTMLElement {
  // Cards v1 wrap each button in `textButton`.
  const { text, label, altText, onClick } = asObject(button.textButton ?? button);
  const url = asString(asObject(asObject(onClick).openLink).url);
  return renderExternalLink(url, asString(text ?? label ?? altText) || "•", "chat-button");
}

function renderButtons(buttons: unknown): HTMLElement {
  return createDiv("chat-buttons", asObjects(buttons).map(renderButton));
}

function renderDecoratedText(fields: JsonObject): HTMLElement {
  const renderLabel = (plain: unknown, formatted: unknown): Child => {
    if (formatted) return createDiv("chat-label", renderTextParagraph(asObject(formatted)));
    return asString(plain) && createDiv("chat-label is-truncated", asString(plain));
  };
  const text = fields.text ?? fields.content ?? asObject(fields.contentText).text;
  const isWrapped = fields.wrapText ?? fields.contentMultiline ?? fields.contentText;
  return createDiv(
    "chat-decorated",
    h(
      "div",
      {},
      renderLabel(fields.topLabel, fields.topLabelText),
      createDiv(isWrapped ? "chat-paragraph" : "is-truncated", renderCardHtml(asString(text))),
      renderLabel(fields.bottomLabel, fields.bottomLabelText),
    ),
    Boolean(fields.button) && renderButton(asObject(fields.button)),
  );
}

function renderWidget(kind: string, value: unknown): HTMLElement {
  const fields = asObject(value);
  switch (kind) {
    case "textParagraph":
      return renderTextParagraph(fields);
    case "decoratedText":
    case "keyValue":
      return renderDecoratedText(fields);
    case "buttonList":
      return renderButtons(fields.buttons);
    case "chipList":
      return renderButtons(fields.chips);
    case "buttons":
      return renderButtons(value);
    case "divider":
      return h("hr");
    case "columns": {
      const columns = asObjects(fields.columnItems).map(({ widgets }) =>
        h("div", {}, renderWidgets(widgets)),
      );
      return createDiv("chat-columns", columns);
    }
    // Loading the image would let an alert make the user's browser send a request to any host.
    case "image":
      return createDiv("chat-placeholder", `Image: ${asString(fields.altText) || asString(fields.imageUrl)}`);
    default:
      return renderUnsupported(`${kind} widget`);
  }
}

export function renderWidgets(widgets: unknown): HTMLElement[] {
  return asObjects(widgets).flatMap((widget) =>
    Object.entries(widget)
      .filter(([kind]) => !NON_WIDGET_KEYS.has(kind))
      .map(([kind, value]) => renderWidget(kind, value)),
  );
}
