import * as fc from "fast-check";
import { expect, test } from "vitest";
import { escapeHtml } from "../../src/markup/html.ts";
import { useBrowser } from "../support/browser.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { getLink, startConsole } from "./fixture.ts";

const openTab = useBrowser();

const INJECTION = `"><img src=x onerror=alert(1)><script>alert(2)</script> &lt; \\`;
const LONG_WORD = "w".repeat(280);

/** Counts the elements that only injected markup could create. */
const countInjectedElements = (page) =>
  page
    .locator(
      "body :is(img, script, iframe, svg, style, [onerror], [onclick], a:not([href^='#/'], [href^='http']))",
    )
    .count();

/** Runs the console's Google Chat renderer on each body. */
const renderMessages = (page, bodies) =>
  page.evaluate(
    `import("./console/previews/google-chat/chat-message.js").then(({ renderChatMessage }) => ${JSON.stringify(bodies)}.map((body) => {
      const content = document.body.appendChild(renderChatMessage(body, new Date())).lastChild;
      content.firstChild.remove();
      return { text: content.textContent, html: content.querySelector(".chat-paragraph")?.innerHTML };
    }))`,
  );

const createCard = (...widgets) => ({ cardsV2: [{ card: { sections: [{ widgets }] } }] });
const createParagraphCard = (text) => createCard({ textParagraph: { text } });

test("no view parses an alert's text as HTML, or overflows a 360 px viewport", async (context) => {
  const page = await openTab(context);
  await page.setViewportSize({ width: 360, height: 700 });
  const { alertyg, openView } = await startConsole(page);
  const script = "javascript:alert(3)";
  const fields = {
    annotations: { summary: INJECTION, [INJECTION]: LONG_WORD, runbook_url: script },
    generatorURL: script,
  };
  const createInjectionPayload = (channel) =>
    createPayload(
      createFiringAlert(INJECTION, { channel, [INJECTION]: INJECTION, wide: LONG_WORD }, fields),
      {
        receiver: INJECTION,
      },
    );
  await alertyg.postAndExpectAccepted(createInjectionPayload("devops"), createInjectionPayload(INJECTION));
  for (const path of [
    "history",
    "dead-letters",
    "templates?id=1",
    "routing?id=2",
    "history/2",
    "history/1",
  ]) {
    await openView("");
    await openView(path);
    await page.getByText("<script>alert(2)</script> &lt;").locator("visible=true").first().waitFor();
    expect(await countInjectedElements(page), path).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
  await getLink(page, `${INJECTION}=${INJECTION}`).click();
  await page.getByRole("heading", { name: "History" }).waitFor();
  await getLink(page, INJECTION).nth(1).waitFor();
});

test("the renderer supports Google Chat's markup, and renders other markup as text", async (context) => {
  const page = await openTab(context);
  await startConsole(page);
  const formatLink = (label) =>
    `<a href="https://example.com/?a&amp;b" target="_blank" rel="noopener noreferrer">${label}</a>`;
  const cases = [
    [createParagraphCard("<B>a<br/><i onclick=x>b</b>c</i>"), "<b>a<br><i>b</i></b>c"],
    [createParagraphCard('<font color="#ff0000">a</font>'), '<span style="color: rgb(255, 0, 0);">a</span>'],
    [createParagraphCard('<font color="red;position:fixed">a</font>'), "<span>a</span>"],
    [createParagraphCard('<a href="https://example.com/?a&amp;b">a</a>'), formatLink("a")],
    [
      createParagraphCard('<a href=" java&#115;cript:x">a</a><a href="/api">b</a>'),
      "<span>a</span><span>b</span>",
    ],
    [
      createParagraphCard("<img src=x>&lt;b&gt;&#x1F525;&#9999999;"),
      "&lt;img src=x&gt;&lt;b&gt;🔥&amp;#9999999;",
    ],
    [
      { text: "*a _b_* ~c~ `*d*` up_time_total 2*3*4" },
      "<b>a <i>b</i></b> <s>c</s> <code>*d*</code> up_time_total 2*3*4",
    ],
    [
      { text: "<users/all> <https://example.com/?a&b|a>" },
      `<span class="chat-mention">@all</span> ${formatLink("a")}`,
    ],
    [{ text: "<javascript:x|a> <b>" }, "&lt;javascript:x|a&gt; &lt;b&gt;"],
  ];
  const rendered = await renderMessages(
    page,
    cases.map(([body]) => body),
  );
  expect(rendered.map(({ html }) => html)).toEqual(cases.map(([, html]) => html));

  const buttons = [{ text: "Go", onClick: { openLink: { url: "javascript:x" } } }];
  const [{ text }] = await renderMessages(page, [
    createCard(
      { decoratedText: { topLabel: "<top>", text: "<b>middle</b>" } },
      { columns: { columnItems: [{ widgets: [{ buttonList: { buttons } }] }] } },
      { image: { imageUrl: "https://example.com/a.png" } },
      { grid: {} },
    ),
  ]);
  expect(text).toBe(
    "<top>middleGoImage: https://example.com/a.pngThe preview does not support the grid widget.",
  );
  expect(await countInjectedElements(page)).toBe(0);
});

test("the renderer preserves any escaped text, and renders arbitrary JSON safely", async (context) => {
  const page = await openTab(context);
  await startConsole(page);
  const tokens = [
    "<",
    ">",
    "</",
    "a",
    "b",
    " href=",
    '"',
    "javascript:x",
    "script",
    "&",
    "amp;",
    "#60;",
    " ",
    "*",
    "|",
    INJECTION,
  ];
  const markup = fc.string({ unit: fc.constantFrom(...tokens), minLength: 1, maxLength: 20 });
  const texts = await fc.sample(markup, { seed: 7, numRuns: 300 });
  const rendered = await renderMessages(
    page,
    texts.map((text) => createParagraphCard(escapeHtml(text))),
  );
  expect(rendered.map(({ text }) => text)).toEqual(texts);

  const key = fc.constantFrom(
    "text",
    "textParagraph",
    "decoratedText",
    "buttonList",
    "buttons",
    "button",
    "columns",
    "columnItems",
    "widgets",
    "maxLines",
  );
  const randomValues = await fc.sample(
    fc.anything({ key, values: [markup, fc.integer(), fc.constant(null)] }),
    {
      seed: 7,
      numRuns: 300,
    },
  );
  await renderMessages(page, [
    ...randomValues,
    ...randomValues.map((value) => createCard(value)),
    ...texts.flatMap((text) => [createParagraphCard(text), { text }]),
    createParagraphCard("<b>".repeat(10_000)),
  ]);
  const url = "javascript:x";
  const otherServiceBodies = [
    ...randomValues.slice(0, 40),
    ...texts.slice(0, 40),
    `[a](${url}) <${url}|a>`,
  ].map((text) => ({
    text,
    content: text,
    embeds: [text, { title: text, url, description: text, fields: text }],
    attachments: [
      {
        title: text,
        title_link: url,
        blocks: [text, { type: "section", text, accessory: { type: "button", url } }],
      },
      {
        content: {
          body: [text, { type: "TextBlock", text }, { type: "RichTextBlock", inlines: text }],
          actions: [{ url }],
        },
      },
    ],
  }));
  await page.evaluate(
    `import("./console/previews/request-body.js").then(({ renderRequestBody }) => {
      for (const body of ${JSON.stringify(otherServiceBodies)})
        for (const type of ["slack", "teams", "discord", "email"]) document.body.append(renderRequestBody(JSON.stringify(body), type));
    })`,
  );
  expect(await countInjectedElements(page)).toBe(0);
});
