import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { expect, onTestFinished, type TestContext, test } from "vitest";
import { sendOnce } from "../../../src/bridge/send-once.ts";
import { buildConfig } from "../../../src/config/build.ts";
import { createRecordingLogger } from "../../library/fixtures.ts";
import { closeAfterTest, startChat } from "../../support/fixture.ts";
import { ForwardProxy } from "../../support/forward-proxy.ts";
import { createFiringAlert } from "../../support/payloads.ts";
import { requireProgram } from "../../support/programs.ts";
import { startTlsProxy } from "../../support/tls-proxy.ts";
import { createNotification } from "../fixtures.ts";

/** Starts a Chat mock, and a forward proxy for it. Each can be reached with or without TLS. */
async function startNetwork(context: TestContext, { scheme = "https", credentials = "" } = {}) {
  const openssl = requireProgram(context, "openssl");
  const chat = await startChat({ intervalMs: 0 });
  const chatTls = closeAfterTest(await startTlsProxy(openssl, chat.origin));
  const origin = scheme === "https" ? chatTls.origin : chat.origin;
  const proxy = closeAfterTest(await ForwardProxy.start(origin, credentials));
  const proxyTls = closeAfterTest(await startTlsProxy(openssl, proxy.url()));

  const defaultCertificates = getCACertificates();
  onTestFinished(() => setDefaultCACertificates(defaultCertificates));
  setDefaultCACertificates([chatTls.certificate, proxyTls.certificate]);

  async function sendAlert({ env = {}, application = {} }) {
    const route = { webhook_url: chat.webhook().replace(chat.origin, origin), retry_count: 0 };
    const config = buildConfig({ application, routes: { route } }, { env });
    const notification = createNotification(createFiringAlert("DiskFull"));
    const [result] = await sendOnce(notification, config, ["route"], { log: createRecordingLogger() });
    return result;
  }
  return { chat, chatTls, proxy, proxyTls, sendAlert };
}

test.for([
  ["no proxy", false, () => ({})],
  ["proxy_url", true, (url) => ({ application: { proxy_url: url } })],
  ["HTTPS_PROXY", true, (url) => ({ env: { HTTPS_PROXY: url } })],
  ["https_proxy", true, (url) => ({ env: { https_proxy: url } })],
  ["another host in NO_PROXY", true, (url) => ({ env: { HTTPS_PROXY: url, NO_PROXY: ".corp" } })],
  ["the host in NO_PROXY", false, (url) => ({ env: { HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" } })],
] as const)(
  "with %s, uses the proxy: %s, and does not offer HTTP/2",
  async ([, isProxied, createOptions], context) => {
    const { chat, chatTls, proxy, sendAlert } = await startNetwork(context);

    expect(await sendAlert(createOptions(proxy.url()))).toMatchObject({ status: "sent" });

    expect(chat.text).toContain("DiskFull");
    expect(proxy.forwardedHosts).toHaveLength(isProxied ? 1 : 0);
    expect(chatTls.offeredProtocols).toEqual([["http/1.1"]]);
  },
);

test.for(["https", "http"])(
  "sends an %s request through an HTTPS proxy that has an IP address, without offering HTTP/2",
  async (scheme, context) => {
    const { proxy, proxyTls, sendAlert } = await startNetwork(context, { scheme });

    expect(await sendAlert({ application: { proxy_url: proxyTls.origin } })).toMatchObject({
      status: "sent",
    });

    expect(proxy.forwardedHosts).toHaveLength(1);
    expect(proxyTls.offeredProtocols).toEqual([["http/1.1"]]);
  },
);

test("HTTP_PROXY applies to a plain-HTTP webhook", async (context) => {
  const { proxy, sendAlert } = await startNetwork(context, { scheme: "http" });

  expect(await sendAlert({ env: { HTTP_PROXY: proxy.url() } })).toMatchObject({ status: "sent" });

  expect(proxy.forwardedHosts).toHaveLength(1);
});

test("proxy_url overrides the proxy variables, and its credentials are used", async (context) => {
  const { chat, proxy, sendAlert } = await startNetwork(context, { credentials: "bridge:p@ss word" });
  const ignoredProxy = closeAfterTest(await ForwardProxy.start(chat.origin));

  const result = await sendAlert({
    application: { proxy_url: proxy.url("bridge:p%40ss%20word") },
    env: { HTTPS_PROXY: ignoredProxy.url() },
  });

  expect(result).toMatchObject({ status: "sent" });
  expect(proxy.forwardedHosts).toHaveLength(1);
  expect(ignoredProxy.rejectedCount).toBe(0);
});

test("sends nothing to a server with an untrusted certificate, and reports the cause", async (context) => {
  const { chat, proxyTls, sendAlert } = await startNetwork(context);
  setDefaultCACertificates([proxyTls.certificate]);

  expect((await sendAlert({})).reason).toMatch(/certificate|SELF_SIGNED/);

  expect(chat.requests).toEqual([]);
});
