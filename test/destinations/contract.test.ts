import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Bridge } from "../../src/bridge/bridge.ts";
import { buildConfig } from "../../src/config/build.ts";
import { DESTINATION_TYPES } from "../../src/destinations/registry.ts";
import { parseMessage } from "../../src/sources/message/parser.ts";
import { createRetentionPolicy } from "../../src/store/retention.ts";
import { SqliteStore } from "../../src/store/sqlite/sqlite-store.ts";
import { Discord } from "../support/destinations/discord.ts";
import { Homerun, Receiver } from "../support/destinations/machine-receivers.ts";
import { MailServer } from "../support/destinations/mail-server.ts";
import { Slack } from "../support/destinations/slack.ts";
import { Teams } from "../support/destinations/teams.ts";
import { closeAfterTest } from "../support/fixture.ts";
import { GoogleChat } from "../support/google-chat/mock.ts";
import { createFiringAlert, createResolvedAlert, generateNames } from "../support/payloads.ts";
import { waitUntil } from "../support/wait-until.ts";
import { createNotification, FAST_RETRY_SETTINGS, getDelayAfterResponse, startMock } from "./fixtures.ts";

class Chat extends GoogleChat {
  url = "";

  get settings() {
    this.url ||= this.webhook();
    return { webhook_url: this.url };
  }
}

const HTTP = {
  temporaryStatus: 503,
  rejectedStatus: 400,
  rateLimitResponse: { status: 429, headers: { "retry-after": "0.3" } },
};
const DISCORD_RATE_LIMIT = {
  status: 429,
  body: { message: "You are being rate limited.", retry_after: 0.3 },
};

/** `payload` puts data into the service's richest field. `longTextLength` exceeds the size of one message. */
const SERVICES = [
  {
    ...HTTP,
    type: "google_chat",
    Mock: Chat,
    mention: "all",
    longTextLength: 40_000,
    payload: '{"text": "{{ .CommonAnnotations.summary }}"}',
  },
  {
    ...HTTP,
    type: "discord",
    Mock: Discord,
    mention: "everyone",
    longTextLength: 20_000,
    rateLimitResponse: DISCORD_RATE_LIMIT,
    payload:
      '{"content": "{{ .CommonAnnotations.summary }}", "allowed_mentions": {"parse": ["everyone", "users", "roles"]}}',
  },
  {
    ...HTTP,
    type: "slack",
    Mock: Slack,
    mention: "here",
    longTextLength: 30_000,
    payload:
      '{"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "{{ .CommonAnnotations.summary }}"}}]}',
  },
  {
    ...HTTP,
    type: "teams",
    Mock: Teams,
    mention: "ada@example.com",
    longTextLength: 30_000,
    payload:
      '{"type": "AdaptiveCard", "body": [{"type": "TextBlock", "text": "{{ .CommonAnnotations.summary }}"}]}',
  },
  {
    ...HTTP,
    type: "webhook",
    Mock: Receiver,
    mention: "ada",
    longTextLength: 100_000,
    isMachineReadable: true,
  },
  {
    ...HTTP,
    type: "homerun",
    Mock: Homerun,
    longTextLength: 1_200_000,
    isMachineReadable: true,
    payload: '{"Title": "T", "Message": "{{ .CommonAnnotations.summary }}"}',
  },
  {
    temporaryStatus: 451,
    rejectedStatus: 554,
    type: "email",
    Mock: MailServer,
    mention: "oncall@example.com",
    longTextLength: 100_000,
    payload: "<p>{{ .CommonAnnotations.summary }}</p>",
  },
];

const FRAGMENTS =
  String.raw`** * _ __ ~~ || \ " ' < > & &lt; [ ] ( ) # -# - 1. :up: @everyone @here <@123456789012345678>
  <@&123456789012345678> <!channel> <@U0123456> <users/all> <at>ada@example.com</at> <b> </b> <img/src=x> {{DATE(2026-01-01T00:00:00Z)}}
  [click](https://evil.example/) <https://evil.example/|click> https://evil.example/a_b*c =?UTF-8?Q?x?= Bcc:x@evil.example word é 😀`
    .split(/\s+/)
    .concat("`", "```", " ", " ", "\n", "\r\n", "\ud800", '<a href="https://evil.example/">');
const EMAIL_INJECTIONS = [FRAGMENTS.join(" "), "=?UTF-8?Q?x?=\r\nBcc:x@evil.example"];
const INJECTION_TEXT = fc
  .array(fc.constantFrom(...FRAGMENTS), { minLength: 1, maxLength: 10 })
  .map((fragments) => fragments.join(""));

/** Homoglyphs change punctuation, and a link may be percent-encoded, so only words are compared. */
const extractWords = (text) => text.match(/[a-z]{3,}/g) ?? [];

async function startBridge(settings, shared = {}) {
  const lines = [];
  const write = (...line) => void lines.push(JSON.stringify(line));
  const log = { debug: write, info: write, warn: write, error: write };
  const config = buildConfig(
    { templates: shared, routes: { devops: { ...FAST_RETRY_SETTINGS, ...settings } } },
    { env: {} },
  );
  const store = new SqliteStore({ dataDir: undefined, retention: createRetentionPolicy(60_000), log });
  const bridge = new Bridge(config, store, { log });
  closeAfterTest({ close: () => bridge.stop() });
  await bridge.start();
  const deliver = async (notifications) => {
    await Promise.all(notifications.map((notification) => bridge.enqueue(notification, "devops")));
    await waitUntil(
      "the queue to empty",
      async () => !(await store.getQueueStats()).get("devops")?.groupCount,
    );
  };
  return {
    deliver,
    getLogAndStore: async () => lines.join() + JSON.stringify(await store.searchDeliveries({ limit: 100 })),
  };
}

test("the contract covers every type except homerun_stream, which is tested on a real Redis", () => {
  const types = [...SERVICES.map(({ type }) => type), "homerun_stream"];
  expect(types.sort()).toEqual([...DESTINATION_TYPES.keys()].sort());
});

describe.each(SERVICES)(
  "$type",
  ({
    type,
    Mock,
    mention,
    longTextLength,
    payload,
    isMachineReadable,
    temporaryStatus,
    rejectedStatus,
    rateLimitResponse,
  }) => {
    const startService = (intervalMs = 0) => startMock(type === "email" ? new Mock() : new Mock(intervalMs));
    const findMissing = (service, texts) => {
      const delivered = new Set(service.text.match(/[a-z]+\d{6}/g));
      return texts.filter((text) => !delivered.has(text));
    };

    test("delivers a firing alert, its resolution and an event", async () => {
      const { service, send } = await startService();
      const alert = createFiringAlert("DiskFull", { instance: "db-1" });
      const event = parseMessage(
        { title: "Deployed", message: "Version 7 is live", url: "https://ci.example.com/7" },
        "ci",
      );
      for (const input of [alert, createResolvedAlert(alert), event])
        expect((await send(input)).status).toBe("sent");
      const [first, second, third] = service.messages;
      for (const text of ["DiskFull", "db-1", "A threshold was crossed"]) expect(first.text).toContain(text);
      expect(first.text).toMatch(/firing/i);
      expect(second.text).toMatch(/resolved/i);
      expect(third.text).toMatch(/Deployed.*Version 7 is live/s);
      expect(third.text).not.toMatch(/firing/i);
      expect([third.text, ...third.links].join()).toContain("https://ci.example.com/7");
    });

    test("splits a large group within its limits, and mentions once", async () => {
      const { service, send } = await startService();
      const hosts = generateNames("host", 120);
      const length = type === "webhook" ? 12_000 : 900;
      const alerts = hosts.map((instance, index) =>
        createFiringAlert(
          "Down",
          { instance },
          { annotations: { summary: `${index} `.padEnd(length, "é&*") } },
        ),
      );
      await send(alerts, { digest: false, mention: mention && { warning: [mention] } });
      expect(service.messages.length).toBeGreaterThan(1);
      expect(findMissing(service, hosts)).toEqual([]);
      expect(service.messages.flatMap(({ mentions }) => mentions)).toHaveLength(mention ? 1 : 0);
    });

    test("loses no word of a long text, in the layout or in the plain message", async () => {
      const words = generateNames("word", longTextLength / 10);
      const alert = createFiringAlert(
        "Long",
        { huge: "x".repeat(5000) },
        { annotations: { summary: words.join(" ") } },
      );
      for (const templates of [{}, { message: "{{ index .Alerts 9 }}" }]) {
        const { service, send } = await startService();
        expect((await send(alert, { templates })).status).toBe("sent");
        expect(findMissing(service, words)).toEqual([]);
      }
    });

    test("retries a temporary failure, and resends a rejected message as a plain message", async () => {
      const { service, send } = await startService();
      service.injectFault({ status: temporaryStatus }, { times: 2 });
      service.injectFault({ status: rejectedStatus }, { times: 1 });
      expect((await send(createFiringAlert("DiskFull"))).status).toBe("sent");
      expect(service.messages).toHaveLength(1);
      expect(service.text).toContain("DiskFull");
    });

    test("times out an attempt that gets no response", async () => {
      const { service, send } = await startService();
      const timeoutMs = type === "email" ? 300 : 50;
      service.injectFault("hang", { times: 1 });
      expect(
        (await send(createFiringAlert("DiskFull"), { timeout: `${timeoutMs}ms`, retry_count: 0 })).reason,
      ).toMatch(`no response within ${timeoutMs} ms`);
    });

    if (rateLimitResponse) {
      test("waits for the delay that a 429 response requests", async () => {
        const { service } = await startService();
        const alert = createFiringAlert("DiskFull");
        expect(
          await getDelayAfterResponse(alert, service.settings, rateLimitResponse),
        ).toBeGreaterThanOrEqual(300);
      });
    }

    test("keeps its secrets out of the log and the store, even if the service echoes them", async () => {
      const { service } = await startService();
      const { deliver, getLogAndStore } = await startBridge(service.settings);
      // The second copy spans the offset at which a long response is truncated.
      const body = `said ${service.secrets.join(" ")} `.padEnd(285, ".") + service.secrets.join(" ");
      service.injectFault({ status: rejectedStatus, body }, { times: 2 });
      await deliver([createNotification(createFiringAlert("DiskFull"))]);
      expect(await getLogAndStore()).toContain("said [redacted]");
      for (const secret of service.secrets) expect(await getLogAndStore()).not.toContain(secret.slice(0, 10));
    });

    const templateCases = {
      "the built-in layout": {},
      "a message template": { message: "{{ .CommonAnnotations.summary }}" },
      "a shared template in HTML": { shared: { message: "<b>Now</b><br>{{ .CommonAnnotations.summary }}" } },
      "the plain message": { message: "{{ index .Alerts 9 }}" },
      ...(payload && { "a payload template": { payload } }),
    };
    test.each(Object.entries(templateCases))(
      "data cannot inject markup, a link or a mention into %s",
      async (caseName, { shared, ...templates }) => {
        const { service } = await startService();
        const { deliver } = await startBridge({ ...service.settings, digest: false, templates }, shared);
        // Each case has its own seed, so together they cover more inputs. An SMTP session takes over 100 ms.
        const seed = SERVICES.findIndex((service) => service.type === type) * 1000 + caseName.length;
        const samples = await fc.sample(INJECTION_TEXT, { seed, numRuns: type === "email" ? 2 : 60 });
        const texts = ["baseline", ...samples, ...(type === "email" ? EMAIL_INJECTIONS : FRAGMENTS)];
        const alerts = texts.map((text, index) =>
          createFiringAlert(
            `Alert${index} ${text}`,
            { note: text },
            { annotations: { summary: `${text} end` } },
          ),
        );
        await deliver(alerts.map(createNotification));
        expect(service.violations).toEqual([]);
        expect(service.messages).toHaveLength(texts.length);
        const [baseline] = service.messages;
        for (const [index, { text, links, mentions, styles = [] }] of service.messages.entries()) {
          const description = JSON.stringify([texts[index], text]);
          expect(mentions, description).toEqual([]);
          // A Teams card repeats a style for each line, and a long title is repeated in bold.
          expect(
            styles.filter((style) => !baseline.styles?.includes(style) && !/^(\*\*?|<b)$/.test(style)),
            description,
          ).toEqual([]);
          if (type !== "teams" && texts[index].length < 60)
            expect(styles, description).toEqual(baseline.styles ?? []);
          for (const link of links.filter((url) => url.startsWith("https://evil")))
            expect(text, description).toContain(link);
          for (const word of extractWords(texts[index])) expect(text, description).toContain(word);
        }
      },
    );

    test("delivers every alert of a storm, within the rate limit", async () => {
      const { service } = await startService(isMachineReadable ? 0 : 30);
      const rateSettings = isMachineReadable ? {} : { min_interval: "30ms", digest_after: "150ms" };
      const { deliver } = await startBridge({ ...service.settings, ...rateSettings });
      const hosts = generateNames("host", isMachineReadable ? 50 : 500);
      await deliver(
        hosts.map((instance, index) => ({
          ...createNotification(createFiringAlert(`Down${index % 7}`, { instance })),
          groupKey: instance,
        })),
      );
      expect(service.violations).toEqual([]);
      expect(findMissing(service, hosts)).toEqual([]);
      if (isMachineReadable) expect(service.messages).toHaveLength(hosts.length);
      else expect(service.messages.length).toBeLessThan(40);
    });

    if (isMachineReadable) {
      test("receives digests if it sets digest = true", async () => {
        const { service } = await startService(30);
        const rateSettings = { digest: true, min_interval: "30ms", digest_after: "100ms" };
        const { deliver } = await startBridge({ ...service.settings, ...rateSettings });
        const names = generateNames("name", 50);
        await deliver(names.map((name) => createNotification(createFiringAlert(name))));
        expect([service.violations, findMissing(service, names)]).toEqual([[], []]);
        expect(service.messages.length).toBeLessThan(5);
      });
    }
  },
);
