// For services with no escape syntax: markup characters are replaced with similar-looking characters.
import type { MarkupContext } from "../template/engine.ts";
import { percentEncode } from "./url.ts";

export const ZERO_WIDTH_SPACE = "\u200b";
const HOMOGLYPHS: Readonly<Record<string, string>> = {
  "<": "‹",
  ">": "›",
  "*": "∗",
  "~": "∼",
  "`": "ˋ",
  _: "ˍ",
  "-": "‐",
  "#": "＃",
  "]": `]${ZERO_WIDTH_SPACE}`,
};

// An underscore inside a word is not markup. It is kept so that metric names can be copied.
const MARKERS =
  /https?:\/\/[^\s<>]+|[<*~`]|_(?:(?<![\p{L}\p{N}]_)|(?![\p{L}\p{N}]))|\](?=\()|(?:>|[-#](?= ))(?<=^[ \t]{0,8}.)/gmu;
const MARKERS_IN_URL = /[*~`|]|_(?:(?<![a-z\d]_)|(?![a-z\d]))|\](?=\()/gi;

export const encodeMarkupInUrl = (url: string): string => url.replace(MARKERS_IN_URL, percentEncode);

export function replaceMarkupWithHomoglyphs(text: string): string {
  return text.replace(MARKERS, (match) => HOMOGLYPHS[match] ?? encodeMarkupInUrl(match));
}

/** For titles, labels and buttons. The output is safe whether or not the service parses them as HTML. */
export const UNFORMATTED: MarkupContext = {
  escape: (data) => data.replaceAll("<", "‹"),
  decodesEntities: true,
};
