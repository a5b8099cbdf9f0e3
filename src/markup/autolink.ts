import { encodeUnsafeCharacters } from "./url.ts";

// Links cannot be split, and a Discord message is limited to 2000 characters, so longer URLs stay text.
const MAX_LINK_LENGTH = 1500;
// Trailing punctuation is not part of the URL.
const URL_PATTERN = /(https?:\/\/[^\s<>]*[^\s<>.,:;!?"')\]])/i;

/** Returns an escaper that keeps the URLs in data clickable. `link` formats each percent-encoded URL. */
export function createAutolinkEscaper(
  escapeText: (text: string) => string,
  link: (url: string) => string,
): (data: string) => string {
  return (data) => {
    if (!data.includes("://")) return escapeText(data);
    const parts = data.split(URL_PATTERN).map((part, index) => {
      const linked = index % 2 === 1 ? link(encodeUnsafeCharacters(part)) : "";
      return linked !== "" && linked.length <= MAX_LINK_LENGTH ? linked : escapeText(part);
    });
    return parts.join("");
  };
}
