// Google Chat text and Slack mrkdwn both use angle brackets for links (`<url|label>`) and mentions.
import { ZERO_WIDTH_SPACE } from "./homoglyphs.ts";
import type { EscapeContext } from "./markup.ts";
import { createUrlContexts } from "./url.ts";

const isUrl = (data: string): boolean => /^https?:\/\//i.test(data);

/** Transitions on "<": to `bracket` if data follows it directly, otherwise to `target`. */
export const OPENING_BRACKET = [
  [/<$/, "bracket"],
  [/</, "target"],
] as const;

const URL_EXITS = [
  [/\|/, "label"],
  [/[>\n]/, "text"],
] as const;

/** Contexts from a template's "<" to the end of the URL. `wrap` escapes the URL for the enclosing markup. */
export function createAngleLinkContexts(
  escapeLabel: (data: string) => string,
  wrap?: (url: string) => string,
): Record<"bracket" | "path" | "query", EscapeContext<"path" | "query" | "label" | "target" | "text">> {
  const urlContexts = createUrlContexts("path", "query", URL_EXITS, wrap);
  return {
    // After "<", data may be a URL, but must not form a mention such as "users/all" or "!channel".
    bracket: {
      escape: (data) => (isUrl(data) ? urlContexts.path.escape(data) : ZERO_WIDTH_SPACE + escapeLabel(data)),
      transitions: [[/(?:)/, "target"]],
      afterData: (escaped) => (isUrl(escaped) ? (urlContexts.path.afterData?.(escaped) ?? "path") : "label"),
    },
    ...urlContexts,
  };
}
