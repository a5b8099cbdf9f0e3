import { consumeSteps } from "../limits.ts";
import { mapSegments, type Text } from "../values/text.ts";

const NOT_ASCII = /[^\0-\x7f]/;

/** Go maps each code point to one code point, independently of context, so ß is unchanged. */
function mapCase(segment: string, convertCase: (text: string) => string): string {
  if (!NOT_ASCII.test(segment)) return convertCase(segment);
  consumeSteps(segment.length);
  return segment.toWellFormed().replace(/[\0-\x7f]+|./gsu, (token) => {
    const converted = convertCase(token);
    return converted.length === token.length ? converted : converted === "i\u0307" ? "i" : token;
  });
}

export function toUpper(text: Text): Text {
  return mapSegments(text, (segment) => mapCase(segment, (token) => token.toUpperCase()));
}

export function toLower(text: Text): Text {
  return mapSegments(text, (segment) => mapCase(segment, (token) => token.toLowerCase()));
}

// Matches a word as golang.org/x/text/cases does: a cased letter, then letters, digits, underscores and single
// joiners such as an apostrophe or a full stop. A script that is written without spaces ends the word.
const JOINER = "['.:\u00b7\u2018\u2019\u2024\u2027]";
const SCRIPT_WITHOUT_SPACES =
  "[\\p{Ideographic}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}\u30fc]";
const WORD = new RegExp(
  `(\\p{Cased})(?:(?!${SCRIPT_WITHOUT_SPACES}|\u200b)[\\p{Alphabetic}\\p{Nd}\\p{M}\\p{Pc}\\p{Cf}]|${JOINER}(?!${JOINER}))*`,
  "gu",
);
const DIGRAPHS: Readonly<Record<string, string>> = { Ǆ: "ǅ", Ǉ: "ǈ", Ǌ: "ǋ", Ǳ: "ǲ" };

function capitalizeWords(text: string): string {
  consumeSteps(text.length * 2);
  return text.replace(WORD, (word, first: string) => {
    const [head = "", ...tail] = first.toUpperCase();
    const rest = word.toLowerCase().slice(first.toLowerCase().length);
    return (DIGRAPHS[head] ?? head) + tail.join("").toLowerCase() + rest;
  });
}

export function toTitleCase(text: Text): Text {
  let precedingText = "";
  return mapSegments(text, (segment) => {
    // A word can span segments, so the end of the preceding text is included as context.
    const capitalized = capitalizeWords(precedingText + segment).slice(capitalizeWords(precedingText).length);
    precedingText = (precedingText + segment).slice(-16).toWellFormed();
    return capitalized;
  });
}
