// https://discord.com/developers/docs/resources/webhook#execute-webhook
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

const createTextSchema = (maxLength: number) => z.string().regex(/\S/).max(maxLength);
const ID_LIST = z.array(z.string().regex(/^\d+$/)).max(100).default([]);
const EMBED = z.strictObject({
  title: createTextSchema(256).optional(),
  description: createTextSchema(4096).optional(),
  url: webUrlSchema.optional(),
  color: z.int().min(0).max(0xffffff).optional(),
  fields: z
    .array(
      z.strictObject({
        name: createTextSchema(256),
        value: createTextSchema(1024),
        inline: z.boolean().optional(),
      }),
    )
    .max(25)
    .default([]),
});
const MESSAGE = z.strictObject({
  content: createTextSchema(2000).optional(),
  embeds: z.array(EMBED).max(10).default([]),
  allowed_mentions: z.strictObject({
    parse: z.array(z.enum(["everyone", "users", "roles"])),
    users: ID_LIST,
    roles: ID_LIST,
  }),
});

const MARKDOWN =
  /\\(?<escaped>[^\da-z\s])|<(?<bracketed>https?:[^\s<>]+)>|\[(?<label>[^[\]]+)\]\((?<target>[^\s()]+)\)|(?<bare>https?:\/\/[^\s<]+)|(?<style>\*\*|__|~~|\|\||[*_`]|^ *(?:-#|#{1,3}|>{1,3}|-|\d+\.) |<(?:[@#]|t:)[!&]?\d+>|:(?:up|smile):)/gim;

function parseMarkdown(markdown: string, view: ReturnType<typeof createEmptyView>): string {
  return markdown.replace(MARKDOWN, (...match) => {
    const { escaped, bracketed, label, target, bare, style } = match.at(-1);
    if (style) view.styles.push(style);
    else if (!escaped) view.links.push(bracketed ?? target ?? bare);
    return escaped ?? bracketed ?? label ?? bare ?? "";
  });
}

export class Discord extends MockWebhook {
  protected readonly successResponse = { status: 200, body: { id: "1" } };

  get settings() {
    return { type: "discord", webhook_url: `${this.origin}/api/webhooks/123456789012345678/${this.token}` };
  }

  protected isAuthorized({ url }: ReceivedRequest): boolean {
    return url.pathname.endsWith(`/webhooks/123456789012345678/${this.token}`);
  }

  protected override createErrorResponse(status: number, waitMs = 0): MockResponse {
    return {
      status,
      body: { message: "Rejected", code: 0, ...(waitMs > 0 && { retry_after: waitMs / 1000 }) },
    };
  }

  protected parseMessage(request: ReceivedRequest): StyledView {
    assertRule(request.url.pathname.startsWith("/api/v10/"), "without a version, waits come in milliseconds");
    assertRule(request.url.searchParams.get("wait") === "true", "without wait=true, a lost message gets 204");
    assertRule(
      /^DiscordBot \(\S+, \S+\)/.test(request.headers["user-agent"] ?? ""),
      "the User-Agent is not valid",
    );
    const { content = "", embeds, allowed_mentions: allowed } = MESSAGE.parse(parseJsonBody(request));
    const texts = embeds.map(({ title = "", description = "", fields }) => [
      title,
      description,
      ...fields.flatMap(({ name, value }) => [name, value]),
    ]);
    assertRule(texts.flat().join("").length <= 6000, "the embeds contain over 6000 characters");
    assertRule(
      texts.every((embedTexts) => embedTexts.join("") !== "") && (content || embeds.length > 0),
      "an empty message",
    );
    const urls = embeds.flatMap(({ url }) => url ?? []);
    assertRule(new Set(urls).size === urls.length, "only the first embed with a URL is shown");

    const view = { ...createEmptyView(), links: urls };
    for (const [tag, role, id] of content.matchAll(/@everyone|@here|<@(&)?!?(\d+)>/g)) {
      const kind = id ? (role ? "roles" : "users") : "everyone";
      if (allowed.parse.includes(kind) || (kind !== "everyone" && allowed[kind].includes(id as string)))
        view.mentions.push(tag);
    }
    view.text = [content, ...texts.flat()]
      .filter(Boolean)
      .map((markdown) => parseMarkdown(markdown, view))
      .join("\n");
    return view;
  }
}
