import { expect, test } from "vitest";
import { CHAT_FORMAT } from "../../src/destinations/google-chat/chat-format.ts";
import { findChatProblems, getChatView } from "../support/google-chat/message.ts";

const VALID_WIDGET = { textParagraph: { text: "kept" } };
const createOnClick = (url) => ({ openLink: { url } });
const createCard = (widgets, fields = {}) => ({ card: { sections: [{ widgets }], ...fields } });

test.each([
  ["an empty section", [createCard([VALID_WIDGET]), createCard([{ textParagraph: { text: " " } }])]],
  [
    "an empty click",
    [createCard([VALID_WIDGET, { buttonList: { buttons: [{ text: "Go", onClick: {} }] } }])],
  ],
  [
    "a relative chip",
    [createCard([VALID_WIDGET, { chipList: { chips: [{ label: "Go", onClick: createOnClick("/a") }] } }])],
  ],
  [
    "a text whose button has no URL",
    [createCard([{ decoratedText: { text: "kept", button: { text: "Go", onClick: createOnClick("") } } }])],
  ],
  [
    "a text with a relative click URL",
    [createCard([{ decoratedText: { text: "kept", onClick: createOnClick("?a=1") } }])],
  ],
  [
    "an icon over HTTP",
    [createCard([{ decoratedText: { text: "kept", startIcon: { iconUrl: "http://a.example/i" } } }])],
  ],
  ["an image over HTTP", [createCard([VALID_WIDGET, { image: { imageUrl: "http://a.example/i" } }])]],
  [
    "an empty column",
    [
      createCard([
        { columns: { columnItems: [{ widgets: [VALID_WIDGET] }, { widgets: [{ textParagraph: {} }] }] } },
      ]),
    ],
  ],
  [
    "a header with only a subtitle",
    [createCard([], { header: { title: "", subtitle: "kept", imageUrl: "" } })],
  ],
  ["two cards without ids", [createCard([VALID_WIDGET]), createCard([{ divider: {} }])]],
])("a template's card with %s is sanitized", (_, cardsV2) => {
  const templateOutput = JSON.stringify({ cardsV2 });
  expect(findChatProblems(templateOutput)).not.toEqual([]);
  const { body } = CHAT_FORMAT.payload.serialize(
    templateOutput,
    { thread: undefined, mentions: [], notifications: [] },
    "",
  );
  expect(getChatView(body).text).toBe("kept");
});
