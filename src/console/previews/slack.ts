import { type Child, createDiv, h } from "../dom.ts";
import { renderExternalLink } from "../external-link.ts";
import { asObject, asObjects, asString, type JsonObject } from "../json.ts";
import { renderAccentBar, renderParagraph, renderUnsupported } from "./blocks.ts";
import { decodeEntities } from "./google-chat/card-html.ts";
import { renderChatText } from "./google-chat/chat-text.ts";

/** Slack's mrkdwn has the syntax of Google Chat's text markup, plus HTML entities for `&`, `<` and `>`. */
function renderMrkdwn(text: unknown, className?: string): Child {
  return asString(text) && renderParagraph(renderChatText(asString(text), decodeEntities), className);
}

function renderElement({ type, text, url }: JsonObject, className?: string): Child {
  if (type === "mrkdwn") return renderMrkdwn(text, className);
  if (type === "plain_text") return renderParagraph(decodeEntities(asString(text)), className);
  if (type === "button")
    return renderExternalLink(asString(url), decodeEntities(asString(asObject(text).text)), "chat-button");
  return asString(type) && renderUnsupported(`${asString(type)} element`);
}

function renderBlock({ type, text, fields, accessory, elements }: JsonObject): Child {
  switch (type) {
    case "header":
      return renderElement(asObject(text), "chat-title");
    case "section":
      return asObjects([text, ...asObjects(fields), accessory]).map((element) => renderElement(element));
    case "context":
    case "actions":
      return createDiv(
        "chat-buttons",
        asObjects(elements).map((element) => renderElement(element, "chat-label")),
      );
    case "divider":
      return h("hr");
    default:
      return renderUnsupported(`${asString(type)} block`);
  }
}

function renderAttachment(attachment: JsonObject): HTMLElement {
  const { color, title, title_link: url, text, fields, blocks, footer } = attachment;
  return renderAccentBar(
    asString(color),
    asString(title) && renderExternalLink(asString(url), decodeEntities(asString(title)), "chat-title"),
    renderMrkdwn(text),
    asObjects(fields).map((field) =>
      h("div", {}, h("b", {}, renderMrkdwn(field.title)), renderMrkdwn(field.value)),
    ),
    asObjects(blocks).map(renderBlock),
    renderMrkdwn(footer, "chat-label"),
  );
}

export function renderSlackMessage({ text, blocks, attachments }: JsonObject): Child {
  // If the message has blocks, Slack uses `text` only for push notifications.
  return [
    asObjects(blocks).length > 0 ? asObjects(blocks).map(renderBlock) : renderMrkdwn(text),
    asObjects(attachments).map(renderAttachment),
  ];
}
