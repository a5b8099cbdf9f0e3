import { compileEscapeContexts, type EscapeContext } from "./markup.ts";

// The limit of Slack's buttons, applied to all services so that one link cannot fill a message.
const MAX_URL_LENGTH = 3000;

// Fast path, because parsing is slow: URLs that are already normalized, except for case and a default port.
const NORMALIZED_URL =
  /^https?:\/\/[a-z][a-z\d-]*(?:\.[a-z][a-z\d-]*)*(?::\d{1,4})?\/[\w\-.~!$&()*+,;=:@%/?#]*$/;

/** Returns the encoded URL, or "" if `text` is relative, malformed, too long or not HTTP(S). */
export function sanitizeUrl(text: string): string {
  if (text === "" || text.length > MAX_URL_LENGTH) return "";
  if (NORMALIZED_URL.test(text)) return text;
  if (!/^\s*https?:\/\/[^/\\\n][^\n]*\s*$/i.test(text)) return "";
  const url = URL.parse(text);
  if (url === null || !/^[\w.:[\]-]+$/.test(url.host)) return "";
  const href = encodeUnsafeCharacters(url.href);
  return href.length > MAX_URL_LENGTH ? "" : href;
}

export function percentEncode(text: string): string {
  return Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
}

/** Percent-encodes the characters that are invalid in a URL, and keeps its delimiters. */
export function encodeUnsafeCharacters(url: string): string {
  return url.replace(/[^\w\-.~!$&()*+,;=:@%/?#[\]]+/g, percentEncode);
}

export function encodeQueryValue(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, percentEncode);
}

/**
 * The two contexts of a URL. In `path`, data may be a whole URL or a path. In `query`, data is one value.
 * `exits` are the transitions out of the URL, and `wrap` escapes it for the enclosing markup.
 */
export function createUrlContexts<
  const Path extends string,
  const Query extends string,
  const Exit extends string = never,
>(
  path: Path,
  query: Query,
  exits: EscapeContext<Exit>["transitions"] = [],
  wrap: (url: string) => string = (url) => url,
): Record<Path | Query, EscapeContext<Path | Query | Exit>> {
  const escapeUrl = (data: string): string => wrap(encodeUnsafeCharacters(data));
  const pathContext: EscapeContext<Path | Query | Exit> = {
    escape: (data) => escapeUrl(data.trim()),
    escapeUrl,
    transitions: [...exits, [/[?#]/, query]],
    afterData: (escaped) => (/[?#]/.test(escaped) ? query : path),
  };
  const queryContext: typeof pathContext = {
    escape: (data) => wrap(encodeQueryValue(data)),
    escapeUrl,
    transitions: exits,
  };
  return { [path]: pathContext, [query]: queryContext } as Record<Path | Query, typeof pathContext>;
}

/** For a field that contains only a URL. */
export const URL_MARKUP = compileEscapeContexts(createUrlContexts("path", "query")).path;
