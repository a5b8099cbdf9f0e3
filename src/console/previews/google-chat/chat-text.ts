// The markup of a message's `text`: https://developers.google.com/workspace/chat/format-messages
import { type Child, h } from "../../dom.ts";
import { renderExternalLink } from "../../external-link.ts";

const TAG_BY_DELIMITER: Record<string, "b" | "i" | "s"> = { "*": "b", _: "i", "~": "s" };
const SPAN_PATTERN = new RegExp(
  [
    "```(?<block>[^]+?)```",
    "`(?<code>[^`\\n]+)`",
    "<users/(?<user>all|\\d+)>",
    "<(?<target>(?:https?://|mailto:)[^\\s<>|]+)(?:\\|(?<label>[^<>\\n]*))?>",
    "(?<url>https?://[^\\s<>]*[^\\s<>.,;:!?)])",
    "(?<![\\p{L}\\p{N}])(?<delimiter>[*_~])(?<inner>[^\\s*][^\\n]{0,500}?)(?<!\\s)\\k<delimiter>(?![\\p{L}\\p{N}])",
    "^(?<bullet>[*-] )",
  ].join("|"),
  "gmu",
);

/** Passes the named groups of each match to `renderSpan`, and the text between matches to `decodeText`. */
export function renderSpans(
  text: string,
  pattern: RegExp,
  renderSpan: (groups: Record<string, string>) => Child,
  decodeText: (text: string) => string = String,
): Child[] {
  const children: Child[] = [];
  let offset = 0;
  for (const { 0: match, groups = {}, index } of text.matchAll(pattern)) {
    children.push(decodeText(text.slice(offset, index)), renderSpan(groups));
    offset = index + match.length;
  }
  return [...children, decodeText(text.slice(offset))];
}

/** `decodeText` decodes the escape sequences of the service, if it has any. */
export function renderChatText(text: string, decodeText: (text: string) => string = String): Child[] {
  function renderSpan(groups: Record<string, string>): Child {
    const { block, code, user, url, target = url, label, delimiter = "", inner = "" } = groups;
    if (block) return h("pre", {}, decodeText(block.replace(/^\n|\n$/g, "")));
    if (code) return h("code", {}, decodeText(code));
    if (user) return h("span", { class: "chat-mention" }, `@${user}`);
    if (target) return renderExternalLink(decodeText(target), decodeText(label || target));
    const tag = TAG_BY_DELIMITER[delimiter];
    return tag ? h(tag, {}, renderChatText(inner, decodeText)) : "• ";
  }
  return renderSpans(text, SPAN_PATTERN, renderSpan, decodeText);
}
