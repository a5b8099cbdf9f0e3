import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createFiringAlert } from "../support/payloads.ts";
import {
  createEventNotification,
  createNotification,
  createRenderer,
  createRenderInput,
  parseChatMessage,
} from "./fixtures.ts";

const FRAGMENTS = [
  ...[
    "<users/all>",
    "users/all",
    "users/1",
    "all",
    '<chat-user data-user="users/all">',
    "<https://evil.example|x>",
  ],
  ...[
    "<b>",
    "</b>",
    "</font>",
    '<a href="https://evil.example">',
    "<br>",
    "&lt;",
    "&#60;b&#62;",
    "&",
    "<",
    ">",
    "|",
  ],
  ...[
    '"',
    "'",
    "\\",
    '\\"',
    "\\u003c",
    '"},{"',
    '","text":"',
    "}",
    "]",
    "{{ 1 }}",
    "$1",
    "%s",
    "%",
    "?",
    "#",
    "=",
  ],
  ...[
    "*",
    "_",
    "~",
    "`",
    "```",
    "> ",
    "- ",
    "[x](y)",
    "\n",
    "\r",
    "\t",
    "\0",
    "\u2028",
    "\ud83d",
    "🔥",
    " ",
    "b",
    "é",
  ],
];
// A value is never blank, because the layouts intentionally omit empty values.
const injectionArbitrary = fc
  .array(fc.constantFrom(...FRAGMENTS), { maxLength: 6 })
  .chain((parts) => fc.constantFrom(`x${parts.join("")}`, `${parts.join("")}x`));

const SUMMARY = ".CommonAnnotations.summary";
const PIPELINES = [
  SUMMARY,
  `${SUMMARY} | html`,
  `${SUMMARY} | toUpper`,
  `printf "%s" ${SUMMARY}`,
  `.CommonLabels.Values | join ", "`,
  `urlquery ${SUMMARY}`,
];
const ACTIONS = PIPELINES.map((pipeline) => `{{ ${pipeline} }}`).join(" ");
const HTML_TEMPLATE = `<b>${ACTIONS}</b> <a href="https://a.example/?q={{ ${SUMMARY} }}">{{ ${SUMMARY} }}</a> <font color='{{ ${SUMMARY} }}'>c</font>`;
const TEXT_TEMPLATE = `*${ACTIONS}* <https://a.example/{{ ${SUMMARY} }}|{{ ${SUMMARY} }}> <{{ ${SUMMARY} }}> <users/{{ ${SUMMARY} }}>`;
const CARD_TEMPLATE = `{"card": {"header": {"title": "${ACTIONS}"}, "sections": [{"header": {{ json ${SUMMARY} }}, "widgets": [
  {"textParagraph": {"text": "${HTML_TEMPLATE.replace('href="', 'href=\\"').replace('}}">', '}}\\">')}"}},
  {"decorated_text": {"topLabel": {{ quote ${SUMMARY} }}, "text": {{ ${SUMMARY} | html | json }}}},
  {"buttonList": {"buttons": [{"text": "{{ ${SUMMARY} }}", "onClick": {"openLink": {"url": "https://a.example/?q={{ ${SUMMARY} }}"}}}]}}
]}]}}`;

const createGroupRenderer = (isPlain) => (renderer, notification) =>
  renderer.renderGroup(createRenderInput(notification), { isPlain });
const createDigestRenderer = (entryKind) => (renderer, notification) =>
  renderer.renderDigest({
    full: [],
    compact: [],
    [entryKind]: [createRenderInput(notification)],
    remainingAlertCount: 0,
    getThreadKey: () => undefined,
  });

function createAlertsWithText(text) {
  const createAlert = (id) =>
    createFiringAlert(
      text,
      { [`l${text}`]: text, id: id + text },
      { annotations: { summary: text, [`a${text}`]: id + text } },
    );
  return createNotification([createAlert("1"), createAlert("2")]);
}

const createEventWithText = (text) =>
  createEventNotification({ title: text, text, author: text, facts: { [text]: text } });

/** Returns a body's keys, arrays and markup, without its words and line breaks. */
function getStructure(value, key = "") {
  if (typeof value === "object")
    return Object.entries(value).map(([name, child]) => [name, getStructure(child, `${key}.${name}`)]);
  if (typeof value !== "string") return value;
  if (key.endsWith(".url")) return [...new URL(value).searchParams.keys()];
  if (key !== ".text") return value.replaceAll("<br>", "").match(/<\/?\w*|(?<=<[^>]*)["']/g);
  const markup = value.replace(/<https:[^|>]*/g, "<");
  return markup.match(/<|[*~`]|(?<![\p{L}\d])_|_(?![\p{L}\d])|^(>|- )|(?<=<[^>]*)>/gmu);
}

test.each([
  ["the built-in card", {}, createGroupRenderer(false), createAlertsWithText],
  ["an event's card", {}, createGroupRenderer(false), createEventWithText],
  ["the plain message", {}, createGroupRenderer(true), createAlertsWithText],
  ["a full digest", {}, createDigestRenderer("full"), createAlertsWithText],
  ["a compact digest", {}, createDigestRenderer("compact"), createAlertsWithText],
  ["a digest of events", {}, createDigestRenderer("compact"), createEventWithText],
  [
    "header and message",
    { header: `{{ ${SUMMARY} }}`, message: `${HTML_TEMPLATE} {{ .Title }}` },
    createGroupRenderer(false),
    createAlertsWithText,
  ],
  ["a digest template", { digest: HTML_TEMPLATE }, createDigestRenderer("compact"), createAlertsWithText],
  [
    "a payload",
    { payload: `{"text": "${TEXT_TEMPLATE}", "cardsV2": [${CARD_TEMPLATE}]}` },
    createGroupRenderer(false),
    createAlertsWithText,
  ],
  [
    "a payload written with json",
    { payload: `{{ dict "text" ${SUMMARY} | json }}` },
    createGroupRenderer(false),
    createAlertsWithText,
  ],
  [
    "a calert file",
    {
      per: "group",
      files: [{ path: "m.tmpl", text: `${TEXT_TEMPLATE}{{ define "cardsV2" }}${CARD_TEMPLATE}{{ end }}` }],
    },
    createGroupRenderer(false),
    createAlertsWithText,
  ],
])(
  "no text changes the structure of %s, adds markup or mentions anyone",
  async (_, settings, render, createInput) => {
    const renderer = createRenderer(settings);
    const baseline = parseChatMessage(render(renderer, createInput("x")));
    // Short enough for a title, because a longer title is repeated in the text.
    const property = fc.property(
      injectionArbitrary.filter((text) => text.length < 100),
      (text) => {
        const message = parseChatMessage(render(renderer, createInput(text)));
        expect(message.failure).toBeUndefined();
        expect(message.mentions).toEqual([]);
        expect(getStructure(message.json)).toEqual(getStructure(baseline.json));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  },
);
