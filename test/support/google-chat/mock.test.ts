import { describe, expect, test } from "vitest";
import { closeAfterTest } from "../fixture.ts";
import { findChatProblems, getChatView, parseChatMessage } from "./message.ts";
import { GoogleChat } from "./mock.ts";

const createCard = (fields: object) => ({ cardsV2: [{ card: fields }] });
const createWidgetCard = (...list: object[]) => createCard({ sections: [{ widgets: list }] });
const createParagraph = (text: string) => ({ textParagraph: { text } });
const createButtonCard = (onClick: object) =>
  createWidgetCard({ buttonList: { buttons: [{ text: "Open", onClick }] } });
const createSection = (count: number, text: string) => ({
  widgets: Array(count).fill(createParagraph(text)),
});

describe("message validation", () => {
  test.for([
    ["too many bytes", createWidgetCard(createParagraph("é".repeat(16_000))), /over 32000/],
    ["long text", { text: "x".repeat(4096) }, /4096 characters/],
    ["no content", { fallbackText: "x" }, /empty/],
    ["an unknown field", createCard({ header: { title: "x", color: "red" } }), /Unknown name "color"/],
    ["a wrong type", createCard({ header: { title: 7 } }), /Invalid value/],
    ["an unknown enum value", createCard({ header: { title: "x", imageType: "OVAL" } }), /Invalid value/],
    ["a lone surrogate", { text: "🔥".slice(0, 1) }, /Invalid value/],
    ["two cards without ids", { cardsV2: Array(2).fill({ card: { header: { title: "x" } } }) }, /cardId/],
    ["a relative button", createButtonCard({ openLink: { url: "/graph" } }), /blanks/],
    ["a button without a host", createButtonCard({ openLink: { url: "http://:9093/" } }), /blanks/],
    ["an empty onClick", createButtonCard({}), /not rendered/],
    ["a header without a title", createCard({ header: { subtitle: "x" } }), /blank/],
    ["an empty paragraph", createWidgetCard(createParagraph("")), /not accepted/],
    ["an empty section", createWidgetCard(), /no widgets/],
    [
      "an unknown icon",
      createWidgetCard({ decoratedText: { text: "x", startIcon: { materialIcon: { name: "z" } } } }),
      /icon/,
    ],
    ["an image over HTTP", createWidgetCard({ image: { imageUrl: "http://example.com/a.png" } }), /HTTPS/],
    ["an unknown tag", createWidgetCard(createParagraph("<h1>x</h1>")), /unsupported markup/],
    ["a bare bracket", createWidgetCard(createParagraph("a < b")), /unsupported markup/],
    ["an open tag", createWidgetCard(createParagraph("<b>x")), /never closed/],
    ["crossed tags", createWidgetCard(createParagraph("<b><i>x</b></i>")), /no matching opening tag/],
    [
      "a script link",
      createWidgetCard(createParagraph('<a href="javascript:x">x</a>')),
      /not an absolute URL/,
    ],
  ] as const)("reports %s", ([, message, problem]) => {
    expect(findChatProblems(JSON.stringify(message)).join("\n")).toMatch(problem);
  });

  test("drops the section that exceeds 100 widgets, and all later sections", () => {
    const sections = [createSection(99, "kept"), createSection(2, "lost"), createSection(1, "lost")];
    const { view, problems } = parseChatMessage(JSON.stringify(createCard({ sections })));
    expect(view.text.split("\n")).toEqual(Array(99).fill("kept"));
    expect(problems).toHaveLength(2);
  });

  test("returns the visible text, mentions and links", () => {
    const html = createParagraph('<b>a &lt; b</b><br><a href="http://p/?a=1&amp;b=2">&lt;users/7&gt;</a>');
    expect(
      getChatView(JSON.stringify({ text: "<users/all> look", ...createWidgetCard(html) })),
    ).toMatchObject({
      text: "@all look\na < b\n<users/7>",
      mentions: ["all"],
      links: ["http://p/?a=1&b=2"],
    });
    expect(getChatView(JSON.stringify(createButtonCard({ openLink: { url: "http://p/" } }))).links).toEqual([
      "https://p/",
    ]);
  });
});

describe("the mock", () => {
  const startMock = async (intervalMs: number) => closeAfterTest(await GoogleChat.start({ intervalMs }));
  const postMessage = (url: string, message: object = { text: "x" }) =>
    fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(message),
    });

  test("shares a rate limit among the webhooks of one space", async () => {
    const chat = await startMock(60_000);
    const statuses = [];
    for (const space of ["A", "B", "A"]) statuses.push((await postMessage(chat.webhook(space))).status);
    expect(statuses).toEqual([200, 200, 429]);
    expect(chat.violations).toHaveLength(1);
  });

  test("threads only with the reply option, and only within one webhook", async () => {
    const chat = await startMock(0);
    const [one, other] = [chat.webhook(), chat.webhook()];
    const option = "&messageReplyOption=REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD";
    for (const url of [one, one + option, one + option, one, other + option]) {
      await postMessage(url, { text: "x", thread: { threadKey: "k" } });
    }
    expect(chat.messages.map((message) => message.isReply)).toEqual([false, false, true, false, false]);
  });

  test("applies faults in order, and listens again on the same address", async () => {
    const chat = await startMock(0);
    const url = chat.webhook();
    chat.injectFault({ status: 503 }, { times: 1 });
    chat.injectFault("reset", { times: 1 });
    expect(await (await postMessage(url)).json()).toMatchObject({
      error: { code: 503, status: "UNAVAILABLE" },
    });
    await expect(postMessage(url)).rejects.toThrow();
    await chat.stopListening();
    await expect(postMessage(url)).rejects.toThrow();
    await chat.listen();
    expect((await postMessage(url)).status).toBe(200);
    expect(chat.messages).toHaveLength(1);
  });
});
