// https://docs.slack.dev/reference/block-kit/blocks
import { z } from "zod";
import type { ReceivedRequest } from "../mock-server.ts";
import {
  assertRule,
  createEmptyView,
  MockWebhook,
  parseJsonBody,
  type StyledView,
  webUrlSchema,
} from "./mock-webhook.ts";

const createPlainTextSchema = (maxLength: number) =>
  z.strictObject({
    type: z.literal("plain_text"),
    text: z.string().min(1).max(maxLength),
    emoji: z.boolean().optional(),
  });
const TEXT = z.union([
  createPlainTextSchema(3000),
  z.strictObject({ type: z.literal("mrkdwn"), text: z.string().min(1).max(3000), verbatim: z.literal(true) }),
]);
const BLOCKS = z
  .array(
    z.discriminatedUnion("type", [
      z.strictObject({ type: z.literal("header"), text: createPlainTextSchema(150) }),
      z.strictObject({ type: z.literal("section"), text: TEXT }),
      z.strictObject({ type: z.literal("context"), elements: z.array(TEXT).min(1).max(10) }),
    ]),
  )
  .min(1)
  .optional();
const MESSAGE = z.strictObject({
  text: z.string().max(4000).optional(),
  blocks: BLOCKS,
  attachments: z
    .array(z.strictObject({ color: z.string().regex(/^#[\da-f]{6}$/), fallback: z.string(), blocks: BLOCKS }))
    .max(100)
    .default([]),
  unfurl_links: z.boolean().optional(),
  unfurl_media: z.boolean().optional(),
});

const decodeEntities = (text: string) =>
  text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

function parseMrkdwn(mrkdwn: string, view: ReturnType<typeof createEmptyView>): string {
  const markup = /<([^<>|]*)(?:\|([^<>]*))?>|([*~`]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^(?:>|&gt;))|</gmu;
  const text = mrkdwn.replace(markup, (match, target, label, style) => {
    assertRule(match !== "<", 'a bare "<"');
    if (style) view.styles.push(style);
    else if (/^[!@#]/.test(target)) view.mentions.push(target);
    else view.links.push(webUrlSchema.parse(decodeEntities(target)));
    return label ?? target ?? "";
  });
  return decodeEntities(text);
}

export class Slack extends MockWebhook {
  protected readonly successResponse = { status: 200, body: "ok" };

  get settings() {
    return { type: "slack", webhook_url: `${this.origin}/services/T0001/B0001/${this.token}` };
  }

  protected isAuthorized({ url }: ReceivedRequest): boolean {
    return url.pathname === `/services/T0001/B0001/${this.token}`;
  }

  protected parseMessage(request: ReceivedRequest): StyledView {
    const message = MESSAGE.parse(parseJsonBody(request));
    const blocks = [message, ...message.attachments].flatMap((container) => container.blocks ?? []);
    const texts = blocks.flatMap((block) => (block.type === "context" ? block.elements : block.text));
    assertRule(message.text || blocks.length > 0, "no_text");
    assertRule(blocks.length <= 50 && JSON.stringify(blocks).length <= 13_000, "msg_blocks_too_long");

    const view = createEmptyView();
    // With `blocks`, `text` is not displayed, but its mentions still notify.
    const hidden = createEmptyView();
    const top = parseMrkdwn(message.text ?? "", message.blocks ? hidden : view);
    const lines = texts.map(({ type, text }) => (type === "mrkdwn" ? parseMrkdwn(text, view) : text));
    view.text = [message.blocks ? "" : top, ...lines].filter(Boolean).join("\n");
    return { ...view, mentions: [...new Set([...view.mentions, ...hidden.mentions])] };
  }
}
