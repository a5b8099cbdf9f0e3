import type { Card, Format } from "../../render/format.ts";
import { formatCardAsText, PLAIN_FORMAT } from "../plain-format.ts";
import type { OutgoingMessage } from "./types.ts";

/** The lower bound of `max_length`: enough for a heading, a delivery note and a useful chunk of text. */
export const MIN_MAX_LENGTH = 500;

/** Plain text of at most `maxLength`. The body is an `OutgoingMessage` as JSON. */
export function createTextFormat(maxLength: number): Format {
  const serializePlain: Format["serializePlain"] = (text, { mentions, notifications }, title) => ({
    sizeRatio: text.length / maxLength,
    // Lazy, because most candidates are only measured, and `alerts` can be much larger than `text`.
    get body() {
      const alerts = notifications.flatMap((notification) => notification.alerts);
      return JSON.stringify({ text, title, mentions, alerts } satisfies OutgoingMessage);
    },
  });

  /** Links cannot be split, so drop those that would leave too little space for the text. */
  function dropOversizedLinks(card: Card): Card {
    let remainingLength = (maxLength - MIN_MAX_LENGTH) / 2;
    const links = card.links.filter(({ label, url }) => {
      if (label.length + url.length > remainingLength) return false;
      remainingLength -= label.length + url.length;
      return true;
    });
    return { ...card, links };
  }

  return {
    ...PLAIN_FORMAT,
    maxTitleLength: Math.min(PLAIN_FORMAT.maxTitleLength, Math.floor(maxLength / 8)),
    serializeCard(card, context) {
      const fullText = formatCardAsText(card);
      const text = fullText.length <= maxLength ? fullText : formatCardAsText(dropOversizedLinks(card));
      return serializePlain(text, context, card.title);
    },
    serializePlain,
    payload: {
      getOutputMode: () => ({ kind: "plain" }),
      serialize: (output, context, _note, title) => serializePlain(output.trim(), context, title()),
    },
  };
}
