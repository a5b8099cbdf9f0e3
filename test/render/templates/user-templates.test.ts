import { describe, expect, test } from "vitest";
import { createSeverityResolver } from "../../../src/model/severity.ts";
import { createRendererFactory } from "../../../src/render/create-renderer.ts";
import { renderText } from "../../../src/render/templates/render-text.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../../support/payloads.ts";
import {
  CHAT_DESTINATION,
  createEventNotification,
  createNotification,
  createRenderer,
  createRendererResult,
  parseChatMessage,
  renderAllMessages,
  renderChatMessage,
} from "../fixtures.ts";

const createAnnotatedGroup = (annotations, labels = {}) =>
  createNotification(createFiringAlert("Down", labels, { annotations }));
const MIXED_GROUP = createNotification(
  [
    createFiringAlert("Down", { instance: "a" }),
    createResolvedAlert(createFiringAlert("Down", { instance: "b" })),
  ],
  {
    receiver: "team\\.db",
    routeLabels: { team: "db" },
  },
);
const renderPlainText = (text, notification = MIXED_GROUP) =>
  renderText({ template: { key: "-text", text }, files: [], notification });
const renderHtml = (message, notification, settings = {}) =>
  renderChatMessage(createRenderer({ message, ...settings }), notification).json.cardsV2[0].card.sections[0]
    .widgets[0].textParagraph.text;

describe("data", () => {
  test.each([
    [
      "{{ .Status }} {{ len .Alerts.Firing }} {{ len (resolved .Alerts) }} {{ .Alerts | firing | len }}",
      "firing 1 1 1",
    ],
    ["{{ .CommonLabels }}", "alertname=Down, channel=devops, job=node, severity=warning"],
    ['{{ (.CommonLabels.Remove .GroupLabels.Names).Names.Join "+" }}', "job+severity"],
    ['{{ .GroupLabels.SortedPairs.Values | join " " }}|{{ .CommonLabels.absent }}|', "Down devops||"],
    ['{{ routeLabels "team" }}{{ routeLabels "constructor" }} {{ .RouteLabels.team }}', "db db"],
    ["{{ range .Alerts.Resolved }}{{ .EndsAt.Sub .StartsAt }}{{ end }}", "12m0s"],
    ["{{ if .Event }}event{{ else }}alerts{{ end }}", "alerts"],
    ['{{ template "__subject" . }}', "[FIRING:1] Down devops (node warning)"],
    ['{{ template "__alertmanager" }}', "Alertmanager"],
    ['{{ template "__alertmanagerURL" . }}', "https://alertmanager.example.com/#/alerts?receiver=team%5C.db"],
  ])("%s", (template, text) => expect(renderPlainText(template)).toEqual({ text }));

  test("the alert lists have Alertmanager's format", () => {
    const alert = { labels: { alertname: "A" }, annotations: { x: "y" }, generatorURL: "u" };
    const renderList = (name) =>
      renderPlainText(`{{ template "${name}" .Alerts }}`, createNotification({ ...alert, status: "firing" }))
        .text;
    expect(renderList("__text_alert_list")).toBe(
      "Labels:\n - alertname = A\nAnnotations:\n - x = y\nSource: u\n",
    );
    expect(renderList("__text_alert_list_markdown")).toBe(
      "\nLabels:\n  - alertname = A\n\nAnnotations:\n  - x = y\n\nSource: u\n\n",
    );
  });

  test("the dot as JSON is what Alertmanager sent", () => {
    const {
      version: _,
      groupKey: __,
      truncatedAlerts: ___,
      ...sent
    } = createPayload(createFiringAlert("Down"));
    expect(
      JSON.parse(renderPlainText("{{ toJson . }}", createNotification(createFiringAlert("Down"))).text),
    ).toMatchObject(sent);
  });

  test("Grafana's fields are available", () => {
    const notification = createNotification(
      createFiringAlert("A", {}, { panelURL: "p", values: { B: 1.5 } }),
      { orgId: 2 },
    );
    expect(
      renderPlainText(
        "{{ .OrgID }}{{ range .Alerts }} {{ .PanelURL }} {{ .Values.B }}{{ end }}",
        notification,
      ).text,
    ).toBe("2 p 1.5");
  });

  test("every template receives times in the configured zone", () => {
    const message = '{{ range .Alerts }}{{ .StartsAt.Format "15:04 MST" }}{{ end }}';
    expect(renderHtml(message, createAnnotatedGroup({}), { timezone: "Europe/Berlin" })).toBe("10:26 CET");
    expect(renderHtml('{{ now.Format "MST" }}', createAnnotatedGroup({}), { timezone: "Asia/Tokyo" })).toBe(
      "JST",
    );
    const local = `{{ (index .Alerts 0).StartsAt.UTC.Local.Format "15:04" }} {{ CurrentTime | trunc -3 }}`;
    expect(renderHtml(local, createAnnotatedGroup({}), { timezone: "Asia/Tokyo" })).toBe("18:26 JST");
  });

  test("the header is .Title and .Subject, escaped once, and data is .CustomData", () => {
    const header = "[{{ .Title }}]{{ .CommonAnnotations.x }}";
    const message = "{{ .Title }} {{ .Subject }} {{ .CustomData.team }}";
    const settings = { header, data: { team: "R&D" } };
    expect(renderHtml(message, createAnnotatedGroup({ x: "a&b" }), settings)).toBe(
      "[]a&amp;b []a&amp;b R&amp;D",
    );
  });
});

describe("header and message", () => {
  test("a message without a header has no header", () => {
    const chatMessage = renderChatMessage(
      createRenderer({ message: "<b>{{ .Status }}</b> now" }),
      MIXED_GROUP,
    );
    expect(chatMessage).toMatchObject({ title: undefined, text: "firing now", fallbackText: "firing now" });
  });

  test("a header alone keeps the built-in text, which then names the alert", () => {
    const { title, text } = renderChatMessage(createRenderer({ header: "Look\n here" }), MIXED_GROUP);
    expect(title).toBe("Look here");
    expect(text).toMatch(/alertname=Down.*severity=warning/);
  });

  test("a title too long for the header is repeated in full in the text", () => {
    const x = "long ".repeat(60).trim();
    expect(
      renderChatMessage(
        createRenderer({ header: "{{ .CommonAnnotations.x }}", message: "m" }),
        createAnnotatedGroup({ x }),
      ).text,
    ).toContain(x);
  });

  test.each([
    ['{{ printf "<b>%s</b>" .CommonAnnotations.x }}', "<i>", "<b>&lt;i&gt;</b>"],
    ['{{ reReplaceAll "\\n" "<br>" .CommonAnnotations.x }}', "<\n>", "&lt;<br>&gt;"],
    ["{{ html .CommonAnnotations.x }}", "<&", "&lt;&amp;"],
    ["{{ safeHtml .CommonAnnotations.x }}", "<i>x</i>", "<i>x</i>"],
    [
      '<a href="{{ .CommonAnnotations.x }}">go</a>',
      'https://a.example/?a=1&b="',
      '<a href="https://a.example/?a=1&amp;b=%22">go</a>',
    ],
    [
      '<a href="https://a.example/?q={{ .CommonAnnotations.x }}">go</a>',
      "a&b c",
      '<a href="https://a.example/?q=a%26b%20c">go</a>',
    ],
    [
      '<a href="https://a.example/?q={{ urlquery .CommonAnnotations.x }}">go</a>',
      "a&b c",
      '<a href="https://a.example/?q=a%26b+c">go</a>',
    ],
    ['<a href="{{ .CommonAnnotations.x }}">go</a>', "javascript:alert(1)", "go"],
    ['<a href="{{ .CommonAnnotations.absent }}">go</a>', "", "go"],
  ])("%s with %j", (message, x, expected) =>
    expect(renderHtml(message, createAnnotatedGroup({ x }))).toBe(expected),
  );

  test("with per = alert, each alert is the dot of its own message", () => {
    const renderer = createRenderer({
      per: "alert",
      message: "{{ .Labels.instance }} {{ .Status }} {{ .Group.Receiver }}",
    });
    expect(renderer.isPerAlert).toBe(true);
    expect(renderAllMessages(renderer, MIXED_GROUP).map((message) => parseChatMessage(message).text)).toEqual(
      ["a firing team\\.db", "b resolved team\\.db"],
    );
  });

  test("global templates apply to events only if they use .Event", () => {
    expect(
      renderChatMessage(createRenderer({ message: "{{ .Status }}" }), createEventNotification()).title,
    ).toBe("Pull request opened: Add retries");
    const message = "{{ with .Event }}{{ .Author }} {{ .Facts.Repository }}{{ end }}";
    expect(renderChatMessage(createRenderer({ message }), createEventNotification()).text).toBe(
      "octocat acme/api",
    );
  });
});

describe("payload", () => {
  const createCardJson = (...list) => `{"cardsV2": [{"card": {"sections": [{"widgets": [${list}]}]}}]}`;
  const createButtonJson = (url) =>
    `{"buttonList": {"buttons": [{"text": "Go", "onClick": {"openLink": {"url": "${url}"}}}]}}`;
  const PARAGRAPH = '{"textParagraph": {"text": "{{ .CommonAnnotations.x }}"}}';

  test("data is escaped for the field that contains it", () => {
    const payload = `{"text": {{ json .CommonAnnotations.x }}, ${createCardJson(PARAGRAPH).slice(1)}`;
    const { json, mentions } = renderChatMessage(
      createRenderer({ payload }),
      createAnnotatedGroup({ x: '<users/all> "*a*"\nb_c' }),
    );
    expect(json.text).toBe('‹users/all> "∗a∗"\nb_c');
    expect(json.cardsV2[0].card.sections[0].widgets[0].textParagraph.text).toBe(
      '&lt;users/all&gt; "*a*"\nb_c',
    );
    expect(mentions).toEqual([]);
  });

  test("a mention in the template accepts a user ID from a label, but never `all`", () => {
    const renderer = createRenderer({
      payload: '{"text": "<users/{{ .CommonAnnotations.x }}> <{{ .CommonAnnotations.y }}>"}',
    });
    expect(renderChatMessage(renderer, createAnnotatedGroup({ x: "42", y: "users/all" })).mentions).toEqual([
      "42",
    ]);
    expect(renderChatMessage(renderer, createAnnotatedGroup({ x: "all", y: "users/7" })).mentions).toEqual(
      [],
    );
  });

  test("gets the thread, the mentions and the delay note", () => {
    const inputFields = { thread: "t", mentions: ["all"], waitedMs: 60_000 };
    expect(
      renderChatMessage(createRenderer({ payload: '{"text": "hi"}' }), MIXED_GROUP, inputFields).json,
    ).toEqual({
      text: "<users/all> Sent 1m late\nhi",
      thread: { threadKey: "t" },
    });
  });

  test("loses the widgets that would break the card, and keeps an HTTP link unchanged", () => {
    const payload = createCardJson(
      PARAGRAPH,
      createButtonJson("{{ .CommonAnnotations.bad }}"),
      createButtonJson("{{ .CommonAnnotations.http }}"),
    );
    const chatMessage = renderChatMessage(
      createRenderer({ payload }),
      createAnnotatedGroup({ bad: "/graph", http: "http://p:9090/" }),
    );
    expect(chatMessage).toMatchObject({ text: "Go", links: ["http://p:9090/"], hasCard: true });
  });

  test("is split by alerts at 100 widgets", () => {
    const widgetTemplate =
      '{{ range $index, $a := .Alerts }}{{ if $index }},{{ end }}{"textParagraph": {"text": "#{{ .Labels.n }}#"}}{{ end }}';
    const notification = createNotification(
      Array.from({ length: 250 }, (_, n) => createFiringAlert("A", { n: `${n}` })),
    );
    const messages = renderAllMessages(
      createRenderer({ payload: createCardJson(widgetTemplate) }),
      notification,
    ).map(parseChatMessage);
    expect(messages).toHaveLength(3);
    expect(new Set(messages.flatMap(({ text }) => text.match(/#\d+#/g))).size).toBe(250);
  });
});

describe("a calert file", () => {
  const text = "*{{ .Labels.alertname | Title }}* on {{ .Labels.instance }}\r\n";
  const card = '{{ define "cardsV2" }}{"card": {"header": {"title": "{{ .Annotations.summary }}"}}}{{ end }}';
  const createCalertRenderer = (source) =>
    createRenderer({ files: [{ path: "static/message.tmpl", text: source }] });

  test("produces one message for each alert, with its text and its card", () => {
    const messages = renderAllMessages(createCalertRenderer(`\ufeff${text}${card}`), MIXED_GROUP).map(
      parseChatMessage,
    );
    expect(messages.map(({ json }) => json.text)).toEqual(["*Down* on a", "*Down* on b"]);
    expect(messages[0].title).toBe("A threshold was crossed");
  });

  test("can have only text or only a card, and escapes quotes", () => {
    expect(renderChatMessage(createCalertRenderer(text), MIXED_GROUP).json).toEqual({ text: "*Down* on a" });
    expect(
      renderChatMessage(createCalertRenderer(card), createAnnotatedGroup({ summary: 'a "b"\n' })).title,
    ).toBe('a "b"\n');
  });
});

describe("errors", () => {
  test("are all listed at start-up, by key or file, line and column", () => {
    const { problems } = createRendererResult({
      header: "{{ toUper 1 }}",
      message: "ok\n {{ .Nope }}",
      digest: '{{ template "slack.default.title" . }}',
    });
    expect(problems.map(({ source, line }) => [source, line])).toEqual([
      ["templates.header", 1],
      ["templates.message", 2],
      ["templates.digest", 1],
    ]);
    expect(problems[2].message).toContain("templates.files");
    expect(
      createRendererResult({ files: [{ path: "a/b.tmpl", text: "\n\n{{ if }}" }] }).problems,
    ).toMatchObject([{ source: "a/b.tmpl", line: 3 }]);
  });

  test("suggest `per` if the template was written for one alert", () => {
    expect(createRendererResult({ message: "{{ .Labels.job }}" }).problems[0].message).toContain(
      'per = "alert"',
    );
  });

  test("are the same objects for destinations with the same templates", () => {
    const factory = createRendererFactory({ timezone: "", getSeverity: createSeverityResolver() });
    const [a, b] = [1, 2].map(() =>
      factory({ destination: CHAT_DESTINATION, templates: { message: { key: "m", text: "{{" } } }),
    );
    expect(a.problems[0]).toBe(b.problems[0]);
  });

  test.each([
    [{ message: "{{ index .Alerts 5 }}" }, /templates.message, line 1/],
    [{ message: "{{ .CommonLabels.absent }}", missingKey: "error" }, /absent/],
    [{ message: " <b>{{ .CommonLabels.absent }}</b>" }, /wrote nothing/],
    [{ payload: '{"text": "a",}' }, /valid JSON/],
    [{ payload: "[]" }, /JSON object/],
    [{ payload: '{"text": "{{ .CommonLabels.absent }}"}' }, /no text and no card/],
    [{ payload: '{"text": "{{ range 5000 }}x{{ end }}"}' }, /too large/],
  ])("at delivery, %j falls back to the plain message", (settings, failure) => {
    const chatMessage = renderChatMessage(createRenderer(settings), MIXED_GROUP);
    expect(chatMessage.failure.message).toMatch(failure);
    expect(chatMessage).toMatchObject({
      hasCard: false,
      alertCount: 2,
      text: expect.stringMatching(/instance=a.*instance=b/s),
    });
  });
});
