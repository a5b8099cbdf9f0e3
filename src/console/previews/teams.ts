import { type Child, createDiv, h } from "../dom.ts";
import { renderExternalLink } from "../external-link.ts";
import { asObject, asObjects, asString, type JsonObject } from "../json.ts";
import { renderAccentBar, renderParagraph, renderUnsupported } from "./blocks.ts";
import { decodeEntities } from "./google-chat/card-html.ts";
import { renderMarkdown } from "./markdown.ts";

const CSS_COLOR_BY_STYLE = new Map(
  Object.entries({ attention: "error", warning: "warning", good: "success", accent: "accent" }),
);

function renderStyledText({ weight, size, isSubtle, selectAction }: JsonObject, text: Child): HTMLElement {
  const className = /medium|large/i.test(asString(size)) ? "chat-title" : isSubtle === true ? "muted" : "";
  const content = /bolder/i.test(asString(weight)) ? h("b", {}, text) : text;
  return renderExternalLink(asString(asObject(selectAction).url), content, className);
}

function renderText(text: unknown): Child {
  return renderMarkdown(decodeEntities(asString(text)));
}

function renderActions(actions: unknown): Child {
  const buttons = asObjects(actions).map(({ title, url }) =>
    renderExternalLink(asString(url), asString(title), "chat-button"),
  );
  return buttons.length > 0 && createDiv("chat-buttons", buttons);
}

function renderElement(element: JsonObject): Child {
  const { type, text, inlines, items, columns, facts, actions, style, spacing } = element;
  const spacingClass = /none/i.test(asString(spacing)) ? "no-spacing" : "";
  switch (type) {
    case "TextBlock":
      return renderParagraph(renderStyledText(element, renderText(text)), spacingClass);
    case "RichTextBlock": {
      // Each item of `inlines` is a TextRun object or a string.
      const runs = [inlines]
        .flat()
        .map((run) => renderStyledText(asObject(run), asString(asObject(run).text ?? run)));
      return renderParagraph(runs, spacingClass);
    }
    case "Container": {
      const color = CSS_COLOR_BY_STYLE.get(asString(style).toLowerCase());
      const content = asObjects(items).map(renderElement);
      return color ? renderAccentBar(`var(--${color})`, content) : content;
    }
    case "ColumnSet":
      return createDiv(
        "chat-columns",
        asObjects(columns).map((column) => h("div", {}, asObjects(column.items).map(renderElement))),
      );
    case "FactSet":
      return asObjects(facts).map(({ title, value }) =>
        renderParagraph([h("b", {}, renderText(title)), " ", renderText(value)]),
      );
    case "ActionSet":
      return renderActions(actions);
    default:
      return renderUnsupported(`${asString(type)} element`);
  }
}

export function renderTeamsMessage({ attachments }: JsonObject): Child {
  return asObjects(attachments).map(({ content }) => {
    const { body, actions } = asObject(content);
    const elements = asObjects(body).map(renderElement);
    return createDiv("chat-card", createDiv("chat-section", elements, renderActions(actions)));
  });
}
