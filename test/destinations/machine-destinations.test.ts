import { describe, expect, test } from "vitest";
import { sendOnce } from "../../src/bridge/send-once.ts";
import { buildConfig } from "../../src/config/build.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { parseMessage } from "../../src/sources/message/parser.ts";
import { createRecordingLogger } from "../library/fixtures.ts";
import { Homerun, Receiver, WEBHOOK_PAYLOAD } from "../support/destinations/machine-receivers.ts";
import { closeAfterTest } from "../support/fixture.ts";
import { ForwardProxy } from "../support/forward-proxy.ts";
import { createFiringAlert, createResolvedAlert } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { createSelfSignedCertificate, startTlsProxy } from "../support/tls-proxy.ts";
import { createNotification, startMock } from "./fixtures.ts";

const SUMMARY = 'a "b" <c> & d=e\n';
const ALERT = createFiringAlert("DiskFull", {}, { annotations: { summary: SUMMARY } });
const loadWebhook = (settings, env = {}) =>
  buildConfig({ routes: { a: { type: "webhook", webhook_url: "stdout:", ...settings } } }, { env });

describe("webhook", () => {
  async function sendWithContentType(contentType, payload) {
    const { service, send } = await startMock(Object.assign(new Receiver(), { isLenient: true }));
    const headers = { ...service.settings.headers, "Content-Type": contentType };
    await send(ALERT, { method: "put", headers, templates: { payload } });
    expect(service.requests).toMatchObject([{ method: "PUT", headers: { "content-type": contentType } }]);
    return service.text;
  }

  test("the default body parses as the original Alertmanager payload", async () => {
    const { service, send } = await startMock(new Receiver());
    await send(ALERT);
    expect(parseAlertmanagerPayload(JSON.parse(service.requests[0].body), "dispatch")).toEqual(
      createNotification(ALERT),
    );
  });

  test("does not split a single alert that exceeds the size limit", async () => {
    const { service, send } = await startMock(Object.assign(new Receiver(), { isLenient: true }));
    const summary = "x".repeat(1_100_000);
    await send(
      ["a", "b"].map((instance) => createFiringAlert("A", { instance }, { annotations: { summary } })),
    );
    expect(service.requests.map(({ body }) => JSON.parse(body).alerts[0].annotations.summary.length)).toEqual(
      [summary.length, summary.length],
    );
  });

  test.each([
    [
      "application/json",
      '{"id": 12345678901234567890, "s": "DATA"}',
      '{"id": 12345678901234567890, "s": "a \\"b\\" <c> & d=e\\n"}',
    ],
    ["application/x-www-form-urlencoded", "s=DATA\n", "s=a%20%22b%22%20%3Cc%3E%20%26%20d%3De%0A"],
    ["text/xml; charset=utf-8", '<a s="DATA"/>', '<a s="a &#34;b&#34; &#60;c&#62; &#38; d=e&#10;"/>'],
    ["text/html", "<p>DATA</p>", '<p>a "b" &lt;c&gt; &amp; d=e\n</p>'],
    ["text/plain", "DATA.", `${SUMMARY}.`],
  ])("escapes data for %s", async (contentType, template, body) => {
    expect(
      await sendWithContentType(contentType, template.replace("DATA", "{{ .CommonAnnotations.summary }}")),
    ).toBe(body);
  });

  test("falls back to the default body in the same content type if the template fails or writes invalid JSON", async () => {
    const failing = "{{ index .Alerts 9 }}";
    const json = await sendWithContentType("application/json", '{"a": {{ len .Alerts }} {{ len .Alerts }}}');
    const form = new URLSearchParams(await sendWithContentType("application/x-www-form-urlencoded", failing));
    for (const text of [json, form.get("payload")])
      expect(WEBHOOK_PAYLOAD.parse(JSON.parse(text)).commonAnnotations).toEqual({ summary: SUMMARY });
    expect(await sendWithContentType("application/xml", failing)).toContain(
      '<string key="alertname">DiskFull</string>',
    );
    expect(await sendWithContentType("text/plain", failing)).toContain("Firing: DiskFull");
  });

  test("redacts secret headers, and no others", () => {
    const { redact } = loadWebhook(
      { headers: { "X-Team": "payments", Authorization: "Bearer abc123def456", "X-Id_env": "ID" } },
      { ID: "s3cr3t-v4lue" },
    );
    expect(redact("payments abc123def456 s3cr3t-v4lue")).toBe("payments [redacted] [redacted]");
  });

  test.each([
    [{ headers: { "X-A": "b\r\nX-C: d" } }, "one line"],
    [{ headers: { "Content-Length": "1" } }, "connection-level header"],
    [{ headers: { "X-A_env": "UNSET" } }, "the variable UNSET is not set"],
    [{ method: "GET" }, "POST, PUT, PATCH"],
    [{ tls_ca: "ca.pem" }, "add _file to the key"],
  ])("rejects %j", (settings, problem) => {
    expect(() => loadWebhook(settings)).toThrow(problem);
  });

  test.for([false, true])(
    "applies the CA and client certificate settings, with a proxy: %s",
    async (isProxied, context) => {
      const openssl = requireProgram(context, "openssl");
      const { service } = await startMock(new Receiver());
      const client = createSelfSignedCertificate(openssl);
      const tlsProxy = closeAfterTest(await startTlsProxy(openssl, service.origin, client.cert));
      const proxy = closeAfterTest(await ForwardProxy.start(tlsProxy.origin));
      const base = { ...service.settings, webhook_url: `${tlsProxy.origin}/alerts`, retry_count: 0 };
      const clientAuth = { tls_cert: client.cert, tls_key: client.key };
      const destinations = {
        trusting: { ...base, ...clientAuth, tls_ca: tlsProxy.certificate },
        skipping: { ...base, ...clientAuth, tls_skip_verify: true },
        untrusting: { ...base, ...clientAuth },
        anonymous: { ...base, tls_ca: tlsProxy.certificate },
      };
      const config = buildConfig(
        { application: isProxied ? { proxy_url: proxy.url() } : {}, destinations },
        { env: {} },
      );
      const results = await sendOnce(createNotification(ALERT), config, Object.keys(destinations), {
        log: createRecordingLogger(),
      });
      expect(results.map(({ status }) => status)).toEqual(["sent", "sent", "failed", "failed"]);
      expect(proxy.forwardedHosts).toHaveLength(isProxied ? 4 : 0);
      expect(() => loadWebhook({ ...clientAuth, tls_cert: tlsProxy.certificate })).toThrow(
        "is not the key of tls_cert",
      );
    },
  );
});

describe("homerun", () => {
  test("posts a Message for each alert, with the mapping of homerun's Alertmanager endpoint", async () => {
    const { service, send } = await startMock(new Homerun());
    const alert = createFiringAlert("DiskFull", { severity: "page", zones: "a,b" });
    await send([alert, createResolvedAlert(createFiringAlert("Down"))]);
    expect(service.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
      {
        title: "DiskFull",
        message: "A threshold was crossed",
        severity: "critical",
        author: "alertmanager",
        system: "alertyg",
        timestamp: alert.startsAt,
        url: alert.generatorURL,
        tags: `status=firing,fingerprint=${alert.fingerprint},channel=devops,job=node,zones=a;b`,
      },
      { title: "Down", severity: "success", timestamp: createResolvedAlert(alert).endsAt },
    ]);
  });

  test("forwards a received Message unchanged", async () => {
    const { service, send } = await startMock(new Homerun());
    const message = {
      title: "Built",
      message: "All green",
      severity: "success",
      author: "ci",
      timestamp: "2026-03-14T09:26:53Z",
      system: "api",
      tags: "env=prod,fast",
      assigneename: "Ada",
      artifacts: "api:7",
      url: "https://ci.example.com/7",
    };
    await send(parseMessage(message, "ci"));
    expect(JSON.parse(service.requests[0].body)).toEqual(message);
  });
});
