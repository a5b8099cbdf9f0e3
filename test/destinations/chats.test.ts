import { describe, expect, test } from "vitest";
import { buildConfig } from "../../src/config/build.ts";
import { parseMessage } from "../../src/sources/message/parser.ts";
import { Discord } from "../support/destinations/discord.ts";
import { Slack } from "../support/destinations/slack.ts";
import { Teams } from "../support/destinations/teams.ts";
import { createFiringAlert } from "../support/payloads.ts";
import { getDelayAfterResponse, startMock } from "./fixtures.ts";

const createAlertWithSummary = (summary, labels = {}) =>
  createFiringAlert("DiskFull", labels, { annotations: { summary } });

test.each([
  ["https://discord.com/api/webhooks/1/a", "discord", 2000],
  ["https://ptb.discordapp.com/api/webhooks/1/a", "discord", 2000],
  ["https://hooks.slack.com/services/T/B/a", "slack", 1000],
  ["https://a.b.environment.api.powerplatform.com:443/powerautomate/x?sig=a", "teams", 20_000],
])("%s selects its type and that type's rate limit", (webhook_url, type, minIntervalMs) => {
  expect(buildConfig({ routes: { a: { webhook_url } } }).destinations.get("a")).toMatchObject({
    type,
    minIntervalMs,
  });
});

test.each([
  [
    Discord,
    { code: 220001, message: "Webhooks posted to forum channels must have a thread_name or thread_id" },
  ],
  [Slack, "invalid_token"],
  [Teams, { error: { code: "WorkflowTriggerIsNotEnabled", message: "The trigger is not enabled" } }],
])("a 400 for an invalid webhook rejects the destination, not the message %#", async (Mock, body) => {
  const { service, send } = await startMock(new Mock());
  service.injectFault({ status: 400, body });
  expect((await send(createFiringAlert("DiskFull"))).reason).toMatch(/^the destination rejects all messages/);
});

describe("Discord", () => {
  test("displays markup characters, a recording rule and a URL unchanged", async () => {
    const { service, send } = await startMock(new Discord());
    const summary = "**a** `b` job:up:sum [c](d) \\ see https://example.com/a_b_c, then\n# stop";
    await send(createAlertWithSummary(summary));
    expect(service.text).toContain(summary);
    expect(service.messages[0].links).toContain("https://example.com/a_b_c");
  });

  test("pauses when the headers report that the bucket is empty", async () => {
    const { service } = await startMock(new Discord());
    const alerts = [createFiringAlert("A"), createFiringAlert("B")];
    const settings = { ...service.settings, digest: false, templates: { per: "alert" } };
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset-after": "0.25" };
    expect(await getDelayAfterResponse(alerts, settings, { status: 200, headers })).toBeGreaterThanOrEqual(
      250,
    );
  });

  test("attaches an event's URL to the embed's title", async () => {
    const { service, send } = await startMock(new Discord());
    await send(parseMessage({ title: "Deployed", message: "Live", url: "https://ci.example.com/7" }, "ci"));
    expect(JSON.parse(service.requests[0].body).embeds).toMatchObject([{ url: "https://ci.example.com/7" }]);
  });

  test("notifies the configured roles and users, in the thread of its URL", async () => {
    const { service, send } = await startMock(new Discord());
    const mention = { warning: ["roles/111111111111111111", "222222222222222222"] };
    await send(createFiringAlert("A"), {
      mention,
      webhook_url: `${service.settings.webhook_url}?thread_id=7`,
    });
    expect(service.messages[0].mentions).toEqual(["<@&111111111111111111>", "<@222222222222222222>"]);
    expect(service.requests[0].url.searchParams.get("thread_id")).toBe("7");
  });

  test("removes the fields that a missing annotation makes invalid", async () => {
    const { service, send } = await startMock(new Discord());
    const none = "{{ .CommonAnnotations.none }}";
    const payload = `{"embeds": [{"title": "T", "url": "${none}", "description": "[Runbook](${none})", "fields": [{"name": "N", "value": "${none}"}]}]}`;
    await send(createFiringAlert("A"), { templates: { payload } });
    expect(JSON.parse(service.requests[0].body).embeds).toEqual([
      { title: "T", description: "Runbook", fields: [] },
    ]);
  });
});

describe("Slack", () => {
  test("allows data as a link URL or a member id, but not as a channel mention", async () => {
    const { service, send } = await startMock(new Slack());
    const message =
      "{{ with .CommonLabels }}<{{ .url }}|Open> <@{{ .id }}> <{{ .call }}> <!{{ .word }}>{{ end }}";
    await send(
      createFiringAlert("A", {
        url: "https://example.com/?a=1&b=|>",
        id: "U012345",
        call: "!channel",
        word: "here",
      }),
      { templates: { message } },
    );
    expect(service.messages[0]).toMatchObject({
      links: ["https://example.com/?a=1&b=%7C%3E"],
      mentions: ["@U012345"],
    });
  });

  test("writes no entity into a header, and removes an empty block", async () => {
    const { service, send } = await startMock(new Slack());
    const createBlock = (type, kind, name) =>
      `{"type": "${type}", "text": {"type": "${kind}", "text": "{{ .CommonAnnotations.${name} }}"}}`;
    await send(createAlertWithSummary("R&D > 5"), {
      templates: {
        payload: `{"blocks": [${createBlock("header", "plain_text", "summary")}, ${createBlock("section", "mrkdwn", "none")}]}`,
      },
    });
    expect(service.text).toBe("R&D > 5");
  });
});

test("Teams converts a template's HTML to text runs, with data unchanged", async () => {
  const { service, send } = await startMock(new Teams());
  const message =
    '<b>Now:</b> {{ .CommonAnnotations.summary }}<br><a href="https://example.com/?a=1&amp;b=2">Open</a>';
  await send(createAlertWithSummary("**a** <b> &amp; [c](d)"), { templates: { message } });
  expect(service.messages[0]).toMatchObject({
    text: "Now: **a** <b> &amp; [c](d)\nOpen",
    links: ["https://example.com/?a=1&b=2"],
    styles: ["weight", "color"],
  });
});
