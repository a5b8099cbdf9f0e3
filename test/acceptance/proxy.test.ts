// The proxy settings that need a real process. The others are in test/destinations/transport/proxy.test.ts.
import { expect, type TestContext, test } from "vitest";
import { closeAfterTest, startAlertyg, startChat } from "../support/fixture.ts";
import { ForwardProxy } from "../support/forward-proxy.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { startTlsProxy } from "../support/tls-proxy.ts";
import { waitUntil } from "../support/wait-until.ts";

/** Starts a Chat mock behind TLS, and a forward proxy for it. */
async function startNetwork(context: TestContext, credentials?: string) {
  const openssl = requireProgram(context, "openssl");
  const chat = await startChat({ intervalMs: 0 });
  const chatTls = closeAfterTest(await startTlsProxy(openssl, chat.origin));
  const proxy = closeAfterTest(await ForwardProxy.start(chatTls.origin, credentials));

  async function startAndSendAlert({ env = {}, args = [] as string[] }) {
    const webhook_url = chat.webhook().replace(chat.origin, chatTls.origin);
    const alertyg = await startAlertyg({
      config: { routes: { devops: { webhook_url, retry_backoff: "20ms", min_interval: "0s" } } },
      files: { "ca.pem": chatTls.certificate },
      env: { NODE_EXTRA_CA_CERTS: "ca.pem", ...env },
      args,
    });
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
    return alertyg;
  }
  return { chat, proxy, startAndSendAlert };
}

test.for([
  ["-proxy_url", (url: string) => ({ args: ["-proxy_url", url] })],
  ["ALERTYG_PROXY_URL", (url: string) => ({ env: { ALERTYG_PROXY_URL: url } })],
] as const)("sends through the proxy that %s sets", async ([, createOptions], context) => {
  const { chat, proxy, startAndSendAlert } = await startNetwork(context);

  await startAndSendAlert(createOptions(proxy.url()));
  await chat.waitForMessage("DiskFull");

  expect(proxy.forwardedHosts).not.toEqual([]);
});

test("retries a proxy that rejects the credentials, and never connects directly", async (context) => {
  const { chat, proxy, startAndSendAlert } = await startNetwork(context, "bridge:right");

  const alertyg = await startAndSendAlert({ env: { HTTPS_PROXY: proxy.url("bridge:wrong") } });
  await waitUntil("three attempts", () => proxy.rejectedCount >= 3);

  await alertyg.waitForLog(/407/);
  expect(await alertyg.getMetric("alertyg_deliveries_total")).toBe(0);
  expect(chat.requests).toEqual([]);
});
