import { createDiv, h } from "../../dom.ts";
import { asObject, asObjects, asString, type JsonObject } from "../../json.ts";
import { renderCardHtml } from "./card-html.ts";
import { renderChatText } from "./chat-text.ts";
import { renderCollapsible, renderWidgets } from "./widgets.ts";

function renderSection({ header, widgets, collapsible, uncollapsibleWidgetsCount }: JsonObject): HTMLElement {
  const visibleWidgets = renderWidgets(widgets);
  const collapsedWidgets =
    collapsible === true ? visibleWidgets.splice(Number(uncollapsibleWidgetsCount) || 0) : [];
  return createDiv(
    "chat-section",
    asString(header) && createDiv("chat-section-header", renderCardHtml(asString(header))),
    visibleWidgets,
    collapsedWidgets.length > 0 && renderCollapsible(createDiv("chat-collapsible", collapsedWidgets)),
  );
}

function renderCard({ header, sections }: JsonObject): HTMLElement {
  const title = asString(asObject(header).title);
  const subtitle = asString(asObject(header).subtitle);
  return createDiv(
    "chat-card",
    // Google Chat truncates both to one line, and ignores a subtitle without a title.
    title &&
      createDiv(
        "chat-header",
        h("div", { class: "chat-title is-truncated", title }, title),
        subtitle && h("div", { class: "chat-subtitle is-truncated", title: subtitle }, subtitle),
      ),
    asObjects(sections).map(renderSection),
  );
}

/** Approximates how Google Chat displays the request body `body`. */
export function renderChatMessage(body: unknown, sentAt: Date): HTMLElement {
  const { text, cardsV2, cards } = asObject(body);
  const time = sentAt.toLocaleTimeString([], { timeStyle: "medium" });
  return h(
    "article",
    { class: "chat-message" },
    h("div", { class: "chat-avatar", "aria-hidden": "true" }),
    createDiv(
      "chat-content",
      createDiv("chat-sender", h("b", {}, "alertyG"), h("span", { class: "chat-app" }, "App"), time),
      asString(text) && createDiv("chat-paragraph", renderChatText(asString(text))),
      [...asObjects(cardsV2).map(({ card }) => asObject(card)), ...asObjects(cards)].map(renderCard),
    ),
  );
}
