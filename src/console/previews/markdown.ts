// Discord's Markdown. Text blocks in Teams support a subset of it.
import { type Child, h } from "../dom.ts";
import { renderExternalLink } from "../external-link.ts";
import { renderSpans } from "./google-chat/chat-text.ts";

const TAGS: Record<string, "b" | "u" | "s" | "i"> = { "**": "b", __: "u", "~~": "s", "*": "i", _: "i" };
const SPAN_PATTERN = new RegExp(
  [
    String.raw`\\(?<escaped>[^\p{L}\p{N}\s])`,
    "```(?<block>[^]+?)```",
    "`(?<code>[^`\\n]+)`",
    String.raw`\[(?<label>[^\[\]\n]+)\]\(<?(?<target>[^\s()<>]+)>?\)`,
    String.raw`<(?<url>https?://[^\s<>]+)>|(?<autolink>https?://[^\s<>]*[^\s<>.,;:!?)])`,
    String.raw`(?<delimiter>\*\*|__|~~|\*|(?<![\p{L}\p{N}])_)(?<inner>(?!\s)(?:\\.|[^\\\n]){1,500}?)\k<delimiter>`,
    "^(?<size>-#|#{1,3}) (?<line>.{1,4096})",
    "^(?<bullet>[*-] )",
  ].join("|"),
  "gmu",
);

function renderSpan(groups: Record<string, string>): Child {
  const { escaped, block, code, label, target, autolink, url = autolink } = groups;
  const { delimiter = "", inner = "", size, line } = groups;
  if (escaped) return escaped;
  if (block) return h("pre", {}, block.replace(/^\n|\n$/g, ""));
  if (code) return h("code", {}, code);
  if (target) return renderExternalLink(target, label);
  if (url) return renderExternalLink(url, url);
  const tag = TAGS[delimiter];
  if (tag) return h(tag, {}, renderMarkdown(inner));
  if (line) return h("span", { class: size === "-#" ? "chat-label" : "chat-title" }, renderMarkdown(line));
  return "• ";
}

export function renderMarkdown(text: string): Child[] {
  return renderSpans(text, SPAN_PATTERN, renderSpan);
}
