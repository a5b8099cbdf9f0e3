import { type Child, createDiv, h } from "../dom.ts";
import { renderKeyValueList } from "../elements.ts";
import { renderAutolinkedText } from "../external-link.ts";
import { capitalize, formatCount } from "../format.ts";
import { asObject, asString, type JsonObject, tryParseJson } from "../json.ts";
import { renderParagraph } from "./blocks.ts";
import { renderDiscordMessage } from "./discord.ts";
import { renderChatMessage } from "./google-chat/chat-message.ts";
import { renderSlackMessage } from "./slack.ts";
import { renderTeamsMessage } from "./teams.ts";

const MAX_DEPTH = 16;

interface Preview {
  readonly render: (body: JsonObject) => Child;
  readonly displayName?: string;
  readonly disclaimer?: string;
}

/** Optional previews by destination type. A type without an entry gets a tree of its JSON fields. */
const PREVIEWS = new Map<string, Preview>([
  ["google_chat", { render: (body) => renderChatMessage(body, new Date()) }],
  ["slack", { render: renderSlackMessage }],
  ["teams", { render: renderTeamsMessage, displayName: "Microsoft Teams" }],
  ["discord", { render: renderDiscordMessage }],
  ["email", { render: renderEmail, disclaimer: "This is the subject and the plain text part." }],
]);

export function formatDestinationType(type: string): string {
  return PREVIEWS.get(type)?.displayName ?? type.split("_").map(capitalize).join(" ");
}

export function getPreviewDisclaimer(type: string): string {
  const preview = PREVIEWS.get(type);
  if (!preview) return "These are the fields of the request body.";
  return preview.disclaimer ?? `Messages may look different in ${formatDestinationType(type)}.`;
}

/** Renders strings without quotes or escapes, so that their line breaks are visible. */
function renderJsonTree(value: unknown, depth = 0): Child {
  if (typeof value === "string" && value !== "") return value;
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0 || depth > MAX_DEPTH)
    return h("code", {}, JSON.stringify(value));
  const renderChild = (child: unknown): Child => renderJsonTree(child, depth + 1);
  if (Array.isArray(value)) return value.map((item) => createDiv("array-item", renderChild(item)));
  return renderKeyValueList(Object.entries(value).map(([name, child]) => [name, renderChild(child)]));
}

function renderEmail({ subject, text }: JsonObject): Child {
  const title = renderParagraph(asString(subject), "chat-title");
  return createDiv("chat-card", title, renderParagraph(renderAutolinkedText(asString(text))));
}

export function renderRequestBody(body: string, destinationType: string): HTMLElement {
  const json = tryParseJson(body);
  const preview = PREVIEWS.get(destinationType);
  return createDiv(
    "stack compact",
    preview
      ? createDiv("chat-section chat-preview", preview.render(asObject(json)))
      : createDiv("json-tree", json === undefined ? h("pre", {}, body) : renderJsonTree(json)),
    h(
      "details",
      {},
      h("summary", { class: "muted small" }, `Request body, ${formatCount(new Blob([body]).size, "byte")}`),
      h("pre", { class: "code" }, json === undefined ? body : JSON.stringify(json, null, 2)),
    ),
  );
}
