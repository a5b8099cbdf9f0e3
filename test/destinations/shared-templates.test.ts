import { expect, test } from "vitest";
import { buildConfig } from "../../src/config/build.ts";
import { MARKDOWN } from "../../src/destinations/discord/markdown.ts";
import { MRKDWN } from "../../src/destinations/slack/mrkdwn.ts";
import { createFiringAlert } from "../support/payloads.ts";
import { createNotification } from "./fixtures.ts";

const ALERT = createFiringAlert(
  "DiskFull",
  {},
  { annotations: { summary: "*a* <b> & c", runbook: "https://example.com/?a=1&b=2" } },
);

function renderAlert(type, templates, destinationTemplates = {}) {
  const route = { type, webhook_url: "stdout:", templates: destinationTemplates };
  const { renderer, digest } = buildConfig({ templates, routes: { route } }).destinations.get("route");
  const input = { notification: createNotification(ALERT), mentions: [], waitedMs: 0 };
  const { body, failure } = renderer.renderGroup(input, {});
  expect(failure).toBeUndefined();
  return { ...JSON.parse(body), digest };
}

const TEXT_GETTERS = {
  discord: (body) => body.embeds[0].description,
  slack: (body) => body.attachments[0].blocks[0].text.text,
  webhook: (body) => body.text,
};

const CHAT_HTML_TEMPLATE = `<b><font color="#ff0000">{{ .Status }}</font>: </b>{{ .CommonAnnotations.summary }}<br><br>
<ul><li><a href="{{ .CommonAnnotations.runbook }}">Runbook</a></li><li><a href="{{ .CommonAnnotations.none }}">None</a></li></ul>`;

test.each([
  ["discord", "**firing:** \\*a\\* \\<b\\> & c\n\n• [Runbook](https://example.com/?a=1&b=2)\n• None"],
  ["slack", "*firing:* ∗a∗ &lt;b&gt; &amp; c\n\n• <https://example.com/?a=1&amp;b=2|Runbook>\n• None"],
  ["webhook", "firing: *a* <b> & c\n\n• Runbook (https://example.com/?a=1&b=2)\n• None"],
])("a shared message in card HTML is converted to the markup of %s", (type, expected) => {
  expect(TEXT_GETTERS[type](renderAlert(type, { message: CHAT_HTML_TEMPLATE }))).toBe(expected);
});

test("a shared message without tags, and a destination's own message, are not converted", () => {
  const message = "*{{ .Status }}* <https://example.com/|Open>";
  expect(TEXT_GETTERS.slack(renderAlert("slack", { message, digest: "<b>a</b>" }))).toBe(
    "*firing* <https://example.com/|Open>",
  );
  expect(renderAlert("webhook", {}, { message: "<b>{{ .Status }}</b>" }).text).toBe("<b>firing</b>");
});

test.each([
  { payload: '{"cardsV2": [{"card": {"header": {"title": "Own"}}}]}' },
  { message: '{{ define "cardsV2" }}{"card": {"header": {"title": "Own"}}}{{ end }}' },
])("shared card templates apply only to Google Chat: %j", (templates) => {
  expect(renderAlert("google_chat", templates).cardsV2[0].card.header.title).toBe("Own");
  expect(renderAlert("discord", templates)).toEqual(renderAlert("discord", {}));
});

test("styles adjacent to a word are preserved, and text split across tags cannot form a mention", () => {
  expect(MRKDWN.fromHtml("a<b>b<i>c</i></b> <code>`*d</code>")).toBe("a\u200b*b*\u200b*_c_* `ˋ*d`");
  expect(MARKDOWN.fromHtml('@<font color="red">everyone</font>')).toBe("@\u200beveryone");
});
