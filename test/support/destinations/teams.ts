// https://learn.microsoft.com/en-us/connectors/teams/#microsoft-teams-webhook
import { z } from "zod";
import type { MockResponse, ReceivedRequest } from "../mock-server.ts";
import {
  assertRule,
  createEmptyView,
  MockWebhook,
  parseJsonBody,
  type StyledView,
  webUrlSchema,
} from "./mock-webhook.ts";

const OPEN_URL = z.strictObject({
  type: z.literal("Action.OpenUrl"),
  url: webUrlSchema,
  title: z.string().optional(),
});
const RUN = z.strictObject({
  type: z.literal("TextRun"),
  text: z.string().min(1),
  weight: z.literal("Bolder").optional(),
  size: z.literal("Medium").optional(),
  color: z.enum(["Accent", "Good", "Warning", "Attention"]).optional(),
  isSubtle: z.boolean().optional(),
  italic: z.boolean().optional(),
  selectAction: OPEN_URL.optional(),
});
const TEXT = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("RichTextBlock"),
    spacing: z.literal("None").optional(),
    inlines: z.array(RUN).min(1),
  }),
  z.strictObject({ type: z.literal("TextBlock"), text: z.string().min(1), wrap: z.boolean().optional() }),
]);
const CONTAINER = z.strictObject({
  type: z.literal("Container"),
  style: z.enum(["accent", "good", "warning", "attention"]),
  bleed: z.boolean(),
  items: z.array(TEXT).min(1),
});
const MENTION = z.strictObject({
  type: z.literal("mention"),
  text: z.string(),
  mentioned: z.strictObject({ id: z.string(), name: z.string() }),
});
const CARD = z.strictObject({
  type: z.literal("AdaptiveCard"),
  version: z.enum(["1.2", "1.3", "1.4"]),
  fallbackText: z.string().optional(),
  body: z.array(z.union([TEXT, CONTAINER])).min(1),
  actions: z.array(OPEN_URL).max(6).default([]),
  msteams: z.strictObject({ width: z.literal("Full"), entities: z.array(MENTION).default([]) }),
});
const MESSAGE = z.strictObject({
  type: z.literal("message"),
  attachments: z.tuple([
    z.strictObject({
      contentType: z.literal("application/vnd.microsoft.card.adaptive"),
      contentUrl: z.null(),
      content: CARD,
    }),
  ]),
});

/** Rejects an invalid card with 400. The real service responds 202 and then fails silently. */
export class Teams extends MockWebhook {
  protected readonly successResponse = { status: 202 };

  get settings() {
    const path = "/powerautomate/automations/direct/workflows/0a1b2c3d/triggers/manual/paths/invoke";
    return { type: "teams", webhook_url: `${this.origin}${path}?api-version=1&sig=${this.token}` };
  }

  protected isAuthorized({ url }: ReceivedRequest): boolean {
    return url.searchParams.get("sig") === this.token;
  }

  protected override createErrorResponse(status: number): MockResponse {
    return { status, body: { error: { code: "InvalidRequestContent", message: "Rejected" } } };
  }

  protected parseMessage(request: ReceivedRequest): StyledView {
    assertRule(Buffer.byteLength(request.body) <= 28_000, "over 28 KB");
    const { body, actions, msteams } = MESSAGE.parse(parseJsonBody(request)).attachments[0].content;
    const view = { ...createEmptyView(), links: actions.map(({ url }) => url) };
    const lines = body
      .flatMap((element) => (element.type === "Container" ? element.items : element))
      .map((block) => {
        if (block.type === "TextBlock") {
          return block.text.replace(
            /\[([^\]]*)\]\(([^)]*)\)|\*|(?<![\p{L}\p{N}])_|^(?:[-+]|\d+\.) /gmu,
            (style, label, url) => {
              if (url === undefined) view.styles.push(style);
              else view.links.push(url);
              return label ?? "";
            },
          );
        }
        for (const { selectAction, type, text, ...style } of block.inlines) {
          if (selectAction) view.links.push(selectAction.url);
          view.styles.push(...Object.keys(style));
        }
        return block.inlines.map(({ text }) => text).join("");
      });
    view.text = lines.join("\n");
    assertRule(!/\{\{(?:DATE|TIME)\(/.test(view.text), "the card would evaluate a DATE or TIME function");
    const tags = view.text.match(/<at>.*?<\/at>/g) ?? [];
    assertRule(
      tags.join() === msteams.entities.map(({ text }) => text).join(),
      "mentions and entities differ",
    );
    return { ...view, mentions: msteams.entities.map(({ mentioned }) => mentioned.id) };
  }
}
