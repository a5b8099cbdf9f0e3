import { type Child, h } from "../dom.ts";
import { renderExternalLink } from "../external-link.ts";
import { asObject, asObjects, asString, type JsonObject } from "../json.ts";
import { renderAccentBar, renderParagraph } from "./blocks.ts";
import { renderMarkdown } from "./markdown.ts";

function renderText(text: unknown, className?: string): Child {
  return asString(text) && renderParagraph(renderMarkdown(asString(text)), className);
}

function renderEmbed({ author, title, url, description, fields, footer, color }: JsonObject): HTMLElement {
  return renderAccentBar(
    typeof color === "number" ? `#${color.toString(16).padStart(6, "0")}` : "",
    renderText(asObject(author).name, "chat-label"),
    asString(title) && renderExternalLink(asString(url), renderMarkdown(asString(title)), "chat-title"),
    renderText(description),
    asObjects(fields).map(({ name, value }) => h("div", {}, h("b", {}, renderText(name)), renderText(value))),
    renderText(asObject(footer).text, "chat-label"),
  );
}

export function renderDiscordMessage({ content, embeds }: JsonObject): Child {
  return [renderText(content), asObjects(embeds).map(renderEmbed)];
}
