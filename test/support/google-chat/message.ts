import type { MessageView } from "../mock-server.ts";
import { isAbsoluteUrl, parseCardHtml } from "./card-html.ts";
import { type FieldViolation, type Visitor, walkMessage } from "./fields.ts";

// https://developers.google.com/workspace/chat/api/reference/rest/v1/spaces.messages
const MAX_MESSAGE_BYTES = 32_000;
const MAX_WIDGETS_PER_CARD = 100;
const MAX_COLUMNS = 2;
const MAX_THREAD_KEY_LENGTH = 4000;
// No longer documented, but 400 is reported for longer text.
const TEXT_LENGTH_LIMIT = 4096;

// Chat omits an unknown icon. Add names from https://fonts.google.com/icons as needed.
const MATERIAL_ICONS = new Set(
  `alarm bar_chart book bug_report check check_circle code dashboard description done error help history info
  label link menu_book monitoring notifications notifications_active notifications_off open_in_new
  query_stats report schedule search show_chart timer volume_off warning`.split(/\s+/),
);
const WIDGET_SETTINGS = new Set(["horizontalAlignment", "id", "visibility", "eventActions"]);

export interface ChatView extends MessageView {
  /** The first card's title. */
  readonly title: string | undefined;
  /** The push notification text. It is not part of `text`. */
  readonly fallbackText: string | undefined;
  readonly threadKey: string | undefined;
  readonly hasCard: boolean;
}

export interface ParsedChatMessage {
  readonly view: ChatView;
  /** Set if Chat would respond 400. */
  readonly rejection?: { readonly message: string; readonly fieldViolations?: FieldViolation[] };
  /** The rejection message, or everything that Chat would accept but display incorrectly. */
  readonly problems: string[];
}

const EMPTY_VIEW: ChatView = {
  text: "",
  mentions: [],
  links: [],
  title: undefined,
  fallbackText: undefined,
  threadKey: undefined,
  hasCard: false,
};

function createRejection(message: string, fieldViolations?: FieldViolation[]): ParsedChatMessage {
  return { view: EMPTY_VIEW, rejection: { message, fieldViolations }, problems: [message] };
}

/** Returns an empty list for a valid request body. */
export function findChatProblems(body: string): string[] {
  return parseChatMessage(body).problems;
}

/** Returns the visible content of a request body. Throws if the body has any problem. */
export function getChatView(body: string): ChatView {
  const { view, problems } = parseChatMessage(body);
  if (problems.length > 0) throw new Error(`Invalid Google Chat message:\n${problems.join("\n")}`);
  return view;
}

export function parseChatMessage(body: string): ParsedChatMessage {
  const bytes = Buffer.byteLength(body);
  if (bytes > MAX_MESSAGE_BYTES)
    return createRejection(`The message has ${bytes} bytes, over ${MAX_MESSAGE_BYTES}.`);
  let message: unknown;
  try {
    message = JSON.parse(body);
  } catch (error) {
    return createRejection(`Invalid JSON payload received. ${(error as Error).message}`);
  }
  const violations = walkMessage(message);
  if (violations[0])
    return createRejection(`Invalid JSON payload received. ${violations[0].description}`, violations);

  const renderer = new MessageRenderer();
  walkMessage(message, renderer.visit);
  if (renderer.rejections[0]) return createRejection(renderer.rejections[0]);
  return { view: { ...renderer.view, text: renderer.lines.join("\n") }, problems: renderer.problems };
}

const getLength = (list: unknown) => (Array.isArray(list) ? list.length : 0);
const asString = (value: unknown) => (value as string | undefined) ?? "";

/** Renders a message whose field types are already validated. */
class MessageRenderer {
  readonly view = { ...EMPTY_VIEW, mentions: [] as string[], links: [] as string[] };
  readonly lines: string[] = [];
  readonly rejections: string[] = [];
  readonly problems: string[] = [];
  #widgetCount = 0;
  #cardIds = new Set<unknown>();
  #cardCount = 0;

  readonly visit: Visitor = (type, value, path) => {
    const addProblem = (problem: string) => this.problems.push(`${path}: ${problem}`);
    const requireField = (field: string, symptom: string) => {
      const fieldValue = value[field];
      const isEmpty =
        typeof fieldValue === "string" ? !fieldValue.trim() : !fieldValue || (fieldValue as []).length === 0;
      if (isEmpty) addProblem(`no ${field}, so ${symptom}`);
    };
    const requireHttps = (field: string) => {
      if (field in value && !/^https:\/\/\S+$/.test(asString(value[field])))
        addProblem(`${field} must be HTTPS`);
    };
    const renderHtml = (html: unknown) => {
      const { text, links, problems } = parseCardHtml(asString(html));
      problems.forEach(addProblem);
      this.#addText(text);
      this.#addLinks(...links);
    };

    switch (type) {
      case "Message":
        if (value.cards) addProblem("cards is deprecated, and not rendered here");
        return this.#renderMessage(value);
      case "Thread":
        this.view.threadKey = value.threadKey as string | undefined;
        if (asString(value.threadKey).length > MAX_THREAD_KEY_LENGTH)
          this.rejections.push("threadKey is too long.");
        return;
      case "CardWithId":
        if (this.#cardCount > 1 && (!value.cardId || this.#cardIds.has(value.cardId))) {
          this.rejections.push("Each of several cards needs a cardId of its own.");
        }
        this.#cardIds.add(value.cardId);
        return requireField("card", "nothing is rendered");
      case "V1Card":
        this.#widgetCount = 0;
        if (!value.header) requireField("sections", "the card is blank");
        return;
      case "V1CardHeader":
        requireField("title", "the header is blank");
        requireHttps("imageUrl");
        this.view.title ??= value.title as string | undefined;
        return this.#addText(value.title, value.subtitle);
      case "V1Section":
        requireField("widgets", "the section is not allowed");
        this.#widgetCount += getLength(value.widgets);
        if (this.#widgetCount > MAX_WIDGETS_PER_CARD)
          addProblem(`past ${MAX_WIDGETS_PER_CARD} widgets, so not rendered`);
        return renderHtml(value.header);
      case "V1Widget":
      case "V1Widgets":
        if (Object.keys(value).filter((key) => !WIDGET_SETTINGS.has(key)).length !== 1) {
          addProblem("a widget must be exactly one thing");
        }
        return;
      case "V1TextParagraph":
        requireField("text", "the paragraph is not accepted");
        return value.textSyntax === "MARKDOWN" ? this.#addText(value.text) : renderHtml(value.text);
      case "V1DecoratedText":
        if (!value.contentText) requireField("text", "the widget is not accepted");
        this.#addText(value.topLabel);
        renderHtml(value.text);
        return this.#addText(value.bottomLabel);
      case "V1Columns":
        if (getLength(value.columnItems) > MAX_COLUMNS) addProblem(`more than ${MAX_COLUMNS} columns`);
        return;
      case "V1ButtonList":
        return requireField("buttons", "the card is not rendered");
      case "V1Button":
        requireField("onClick", "the card is not rendered");
        if (!value.icon) requireField("text", "the button is blank");
        return this.#addText(value.text);
      case "V1Chip":
        return this.#addText(value.label);
      case "V1OnClick":
        // A webhook is one-way, so no other action can work.
        if (!value.overflowMenu) requireField("openLink", "the card is not rendered");
        return;
      case "V1OpenLink":
        if (!isAbsoluteUrl(asString(value.url)))
          addProblem(`${JSON.stringify(value.url)} blanks the message`);
        // Chat silently rewrites the scheme, which breaks a button to a plain-HTTP Prometheus.
        return this.#addLinks(asString(value.url).replace(/^http:/i, "https:"));
      case "V1Image":
        requireField("imageUrl", "the image is not rendered");
        return requireHttps("imageUrl");
      case "V1Icon":
        return requireHttps("iconUrl");
      case "V1MaterialIcon":
        if (!MATERIAL_ICONS.has(asString(value.name))) addProblem(`the icon "${value.name}" is not known`);
        return;
    }
  };

  #renderMessage(message: Record<string, unknown>): void {
    const text = asString(message.text);
    this.#cardCount = getLength(message.cardsV2);
    this.view.hasCard = this.#cardCount > 0;
    this.view.fallbackText = message.fallbackText as string | undefined;
    if (!text.trim() && !this.view.hasCard && !message.cards)
      this.rejections.push("Message cannot be empty.");
    if (text.length >= TEXT_LENGTH_LIMIT) this.rejections.push(`text has ${text.length} characters.`);

    const mention = /<users\/([^>\s]+)>|<chat-user\s+data-\w+="(?:users\/)?([^"]+)"[^>]*>/g;
    const rendered = text
      .replace(mention, (_, id, markdownId) => {
        this.view.mentions.push(id ?? markdownId);
        return `@${id ?? markdownId}`;
      })
      .replace(/<(\w+:[^|>\s]+)\|([^>]*)>|https?:\/\/\S+/g, (bare, url, label) => {
        this.#addLinks(url ?? bare);
        return label ?? bare;
      });
    this.#addText(rendered);
  }

  #addText(...texts: unknown[]): void {
    if (this.#widgetCount <= MAX_WIDGETS_PER_CARD) this.lines.push(...texts.map(asString).filter(Boolean));
  }

  #addLinks(...urls: string[]): void {
    if (this.#widgetCount <= MAX_WIDGETS_PER_CARD) this.view.links.push(...urls);
  }
}
