import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { getAlertStatus } from "../support/alert-status.ts";
import { Alertyg } from "../support/alertyg.ts";
import { startFixture } from "../support/fixture.ts";
import { GoogleChat } from "../support/google-chat/mock.ts";
import { createFiringAlert, createPayload, createResolvedAlert, generateNames } from "../support/payloads.ts";

const INJECTION = `<users/all> <b>x</b> <a href="https://example.org/lure">"y"</a> &amp; \\n {{ .Status }} "}]}`;

const ONE_WIDGET_PER_ALERT = `{"cardsV2": [{"card": {"sections": [{"widgets": [
  {{ range $index, $alert := .Alerts }}{{ if $index }},{{ end }}
    {"textParagraph": {"text": "{{ $alert.Annotations.description }}"}}
  {{ end }}]}]}}]}`;

// Each test has its own route, and each route has its own space, so the tests can share one process.
const ROUTES = {
  builtIn: {},
  injectedCard: {},
  injectedTemplate: {
    templates: {
      header: "{{ .CommonLabels.alertname }}",
      message: "<b>{{ .CommonAnnotations.summary }}</b>",
    },
  },
  noHeader: {
    templates: {
      message: '{{ range .Alerts }}<i>{{ .Labels.instance | toUpper }}</i><br>{{ end }}in {{ "all" }}',
    },
  },
  failing: { templates: { message: "{{ (index .Alerts 5).Status }}" } },
  bytes: { digest: false },
  widgets: { digest: false, templates: { payload: ONE_WIDGET_PER_ALERT } },
  chunked: {},
  printed: { webhook_url: "stdout:" },
};

describe("a running service", () => {
  let chat: GoogleChat;
  let alertyg: Alertyg;

  beforeAll(async () => {
    chat = await GoogleChat.start({ intervalMs: 0 });
    const routes = Object.entries(ROUTES).map(([name, route]) => [
      name,
      { webhook_url: chat.webhook(name), ...route },
    ]);
    const application = { timezone: "Asia/Tokyo" };
    alertyg = new Alertyg({
      config: { application, defaults: { min_interval: "0ms" }, routes: Object.fromEntries(routes) },
    });
    await alertyg.start();
  });
  afterEach(() => expect(chat.violations).toEqual([]));
  afterAll(() => Promise.all([alertyg.close(), chat.close()]));

  /** Sends one group to `route`, checks that it counts as one delivery, and returns its messages. */
  async function deliver(route: string, ...args: Parameters<typeof createPayload>) {
    const previousCount = await alertyg.getMetric("alertyg_deliveries_total");
    const { status } = await alertyg.post(createPayload(...args), { path: `/dispatch?route=${route}` });
    expect(status).toBe(202);
    await alertyg.waitForDeliveryCount(previousCount + 1);
    expect(await alertyg.getMetric("alertyg_deliveries_total")).toBe(previousCount + 1);
    return chat.messages.filter(({ space }) => space === route);
  }

  test("sends a built-in card with the status, severity, times and links", async () => {
    const annotations = {
      summary: "The disk is almost full",
      description: "Writes fail within the hour",
      runbook_url: "https://runbooks.example.com/disk",
      dashboard_url: "https://grafana.example.com/d/disk",
    };
    const [alertA, alertB] = ["host-a", "host-b"].map((instance) =>
      createFiringAlert("DiskFull", { severity: "critical", cluster: "prod-eu", instance }, { annotations }),
    );

    const [card] = await deliver("builtIn", [alertA, createResolvedAlert(alertB, 47)], {
      truncatedAlerts: 731,
    });

    expect(card.title).toMatch(/firing/i);
    expect(card.text).toMatch(/critical/i);
    expect(card.text).toMatch(/almost full.*within the hour/s);
    expect(card.text.match(/prod-eu/g)).toHaveLength(1);
    expect(getAlertStatus(card, "host-a")).toBe("firing");
    expect(getAlertStatus(card, "host-b")).toBe("resolved");
    expect(card.text).toContain("18:26");
    expect(card.text).toMatch(/47 ?m/);
    expect(card.text).toContain("731");
    expect(card.fallbackText).toMatch(/DiskFull.*almost full/s);
    expect(card.links).toEqual(
      expect.arrayContaining([annotations.runbook_url, annotations.dashboard_url, alertA.generatorURL]),
    );
    const silenceUrl = decodeURIComponent(card.links.find((link) => link.includes("/#/silences/new")) ?? "");
    expect(silenceUrl).toContain('alertname="DiskFull"');
  });

  test.for(["injectedCard", "injectedTemplate"])("escapes labels and annotations (%s)", async (route) => {
    const annotations = { summary: INJECTION, runbook_url: 'javascript:alert("x")' };

    const [card] = await deliver(
      route,
      createFiringAlert("Name<users/all>", { [INJECTION]: INJECTION }, { annotations }),
    );

    expect(card).toMatchObject({ hasCard: true, mentions: [], text: expect.stringContaining(INJECTION) });
    expect(card.links).not.toContain("https://example.org/lure");
  });

  test("sends a card without a header for a message template without a header", async () => {
    const alerts = ["a", "b"].map((instance) => createFiringAlert("Down", { instance }));
    expect(await deliver("noHeader", alerts)).toMatchObject([{ title: undefined, text: "A\nB\nin all" }]);
  });

  test("delivers the alerts if a template fails", async () => {
    const [message] = await deliver("failing", createFiringAlert("DiskFull", { instance: "host-a" }));
    expect(message.text).toMatch(/DiskFull.*host-a/s);
  });

  test.for([
    ["bytes", 40, "説明 ".repeat(300)],
    ["widgets", 150, ""],
  ] as const)("splits a group at Chat's limit of %s, and counts it once", async ([route, count, padding]) => {
    const hosts = generateNames("host-", count);
    const alerts = hosts.map((instance) =>
      createFiringAlert(
        "Down",
        { instance },
        { annotations: { description: `${padding}about-${instance}` } },
      ),
    );

    const messages = await deliver(route, alerts);

    expect(messages.length).toBeGreaterThan(1);
    expect(messages.filter(({ hasCard }) => !hasCard)).toEqual([]);
    expect(messages.flatMap(({ text }) => text.match(/(?<=about-)host-\d+/g))).toEqual(hosts);
  });

  test("splits one long annotation without losing a character", async () => {
    const description = "🧯é&<".repeat(6000);

    const messages = await deliver(
      "chunked",
      createFiringAlert("Trace", {}, { annotations: { description } }),
    );

    expect(messages.length).toBeGreaterThan(1);
    expect(messages.flatMap(({ text }) => text.match(/[🧯é&<]/gu) ?? []).join("")).toBe(description);
  });

  test("prints the message if the webhook is stdout:", async () => {
    await deliver("printed", createFiringAlert("Printed", { instance: "host-p" }));
    await alertyg.process.waitUntil("the printed message", () =>
      /Printed.*host-p/s.test(alertyg.process.stdout),
    );
  });
});

test("a changed template applies to queued deliveries", async () => {
  const { chat, alertyg, config } = await startFixture({ templates: { message: "old {{ .Status }}" } });
  await chat.stopListening();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
  await alertyg.kill();

  await chat.listen();
  await alertyg.start({ config: { ...config, templates: { message: "new {{ .Status }}" } } });

  await chat.waitForMessage("new firing");
});
