import { createServer } from "node:net";
import { expect, test } from "vitest";
import { buildConfig } from "../../src/config/build.ts";
import { MailServer } from "../support/destinations/mail-server.ts";
import { closeAfterTest, startAlertyg } from "../support/fixture.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { createSelfSignedCertificate } from "../support/tls-proxy.ts";
import { waitUntil } from "../support/wait-until.ts";
import { FAST_RETRY_SETTINGS, startMock } from "./fixtures.ts";

const ALERT = createFiringAlert("DiskFull");
const THREE_RECIPIENTS = { to: ["a@example.com", "b@example.com", "c@example.com"] };
const getRecipientInitials = ({ messages }) =>
  messages.map(({ recipients }) => recipients.map(([initial]) => initial).join(""));

test("puts To and CC in headers and BCC only in the envelope, and sends HTML and text parts", async () => {
  const { service, send } = await startMock(new MailServer());
  await send(ALERT, { to: "Ops, EU <a@example.com>", cc: ["b@example.com"], bcc: ["c@example.com"] });
  const [{ head, plain, html, subject }] = service.messages;
  expect(getRecipientInitials(service)).toEqual(["abc"]);
  expect(head).toMatch(/^To: "Ops, EU" <a@example.com>\r\nCc: b@example.com/m);
  expect(head).toMatch(/^Message-ID: .*^Date: /ms);
  expect(head).not.toMatch(/\bc@example.com/);
  expect(subject).toContain("Firing: DiskFull");
  expect(plain).toContain("Source: https://prometheus.example.com/graph");
  expect(html).toContain("<b>A threshold was crossed</b>");
});

test.each([{}, { payload: "<p>{{ .Subject }}</p>" }])(
  "prevents header injection through a templated subject, with %j",
  async (extraTemplates) => {
    const { service, send } = await startMock(new MailServer());
    await send(createFiringAlert("A", { note: "é\r\nBcc: x@example.com\r\n\r\nbody" }), {
      templates: { header: "Re {{ .CommonLabels.note }}", ...extraTemplates },
    });
    expect(service.messages).toMatchObject([
      { subject: "Re é Bcc: x@example.com body", recipients: ["ops@example.com"] },
    ]);
  },
);

test.for(["starttls", "implicit"])(
  "verifies the certificate before it logs in, with %s",
  async (tls, context) => {
    const certificate = createSelfSignedCertificate(requireProgram(context, "openssl"));
    const { service, send } = await startMock(new MailServer({ ...certificate, secure: tls === "implicit" }));
    const settings = { tls, tls_skip_verify: false, retry_count: 0 };
    expect((await send(ALERT, settings)).reason).toMatch(/self.signed/);
    expect((await send(ALERT, { ...settings, tls_ca: certificate.cert })).status).toBe("sent");
    expect(service.logins).toEqual([true]);
  },
);

test("sends nothing to a server without STARTTLS, unless tls is none and no password is set", async () => {
  const { service, send } = await startMock(
    new MailServer({ disabledCommands: ["STARTTLS"], authOptional: true }),
  );
  expect((await send(ALERT)).reason).toContain("offers no STARTTLS");
  await expect(send(ALERT, { tls: "none" })).rejects.toThrow("would send the password unencrypted");
  expect((await send(ALERT, { tls: "none", username: undefined, password: undefined })).status).toBe("sent");
  expect([service.logins, service.messages.length]).toEqual([[], 1]);
});

test("a wrong password rejects the destination, and is redacted", async () => {
  const { send } = await startMock(new MailServer());
  expect((await send(ALERT, { password: "wr0ng-passw0rd" })).reason).toMatch(
    /all messages.*535 \[redacted\] is wrong/,
  );
});

test.each([
  ["permanently", 550, Infinity, ["ac"], "failed"],
  ["temporarily, twice", 450, 2, ["abc"], "sent"],
  ["temporarily, every time", 450, Infinity, ["ac"], "failed"],
])("no recipient gets an email twice when one is rejected %s", async (_, code, times, mails, status) => {
  const { service, send } = await startMock(new MailServer());
  let rejectionCount = 0;
  service.rejectRecipient = (address) =>
    address.startsWith("b") && rejectionCount++ < times ? code : undefined;
  const result = await send(ALERT, THREE_RECIPIENTS);
  expect([getRecipientInitials(service), result.status]).toEqual([mails, status]);
  if (status === "failed") expect(result.reason).toContain(`not delivered to b@example.com (${code}`);
});

test("commas separate addresses, but not names", async () => {
  const { service, send } = await startMock(new MailServer());
  await send(ALERT, {
    to: 'a@example.com, B <b@example.com>; "c@home, EU" <c@example.com>,',
    cc: ["d@example.com,e@example.com"],
  });
  expect(getRecipientInitials(service)).toEqual(["abcde"]);
});

test("an email that one recipient always defers becomes a dead letter, which a replay delivers", async () => {
  const { service } = await startMock(new MailServer());
  service.rejectRecipient = (address) => (address.startsWith("b") ? 450 : undefined);
  const alertyg = await startAlertyg({
    config: { routes: { devops: { ...service.settings, ...FAST_RETRY_SETTINGS, ...THREE_RECIPIENTS } } },
  });
  await alertyg.postAndExpectAccepted(createPayload(ALERT));
  await alertyg.waitForLog(/dead letter: not delivered to b@example.com/);
  service.rejectRecipient = () => undefined;
  expect((await alertyg.run(["replay", "-all", "-addr", new URL(alertyg.url).host])).code).toBe(0);
  await waitUntil("the second mail", () => service.messages[1]);
  expect(getRecipientInitials(service)).toEqual(["ac", "abc"]);
});

test("recipients over the server's limit get the email in another transaction", async () => {
  const { service, send } = await startMock(new MailServer());
  service.rejectRecipient = (_, acceptedCount) => (acceptedCount >= 2 ? 452 : undefined);
  expect([(await send(ALERT, THREE_RECIPIENTS)).status, getRecipientInitials(service)]).toEqual([
    "sent",
    ["ab", "c"],
  ]);
});

test.each([
  [{ to: [] }, "at least one address in to, cc or bcc"],
  [{ to: "a@example.com b@example.com" }, "expected one address"],
  [{ from: "a@example.com, B <b@example.com>" }, "expected one address"],
  [{ host: "smtp.example.com:587" }, "without a scheme or a port"],
  [{ username: "a" }, "password: is missing"],
])("rejects %j", (settings, problem) => {
  const route = {
    type: "email",
    host: "smtp.example.com",
    from: "a@example.com",
    to: "b@example.com",
    ...settings,
  };
  expect(() => buildConfig({ routes: { route } })).toThrow(problem);
});

test.each([
  ["empty lines", "\r\n".repeat(30_000), /too many empty lines/],
  ["replies", `220 hello\r\n${"250 ok\r\n".repeat(30_000)}`, /too many unexpected replies/],
  ["one multiline reply", "220-more\r\n".repeat(150_000), /exceeds maximum/],
])("disconnects before the timeout from a server that floods it with %s", async (_, output, reason) => {
  const { promise: closed, resolve } = Promise.withResolvers();
  const floodingServer = createServer((socket) => {
    socket.on("error", () => {}).on("close", resolve);
    socket.resume().write(output);
  });
  const port = await listenOnLoopback(closeAfterTest(floodingServer));
  const { send } = await startMock(new MailServer());
  expect((await send(ALERT, { port, retry_count: 0, timeout: "10m" })).reason).toMatch(reason);
  await closed;
});

test("an email over the server's advertised size rejects the message, not the destination", async () => {
  const { service } = await startMock(new MailServer({ size: 100 }));
  const { destination } = buildConfig({ routes: { mail: service.settings } }).destinations.get("mail");
  const body = JSON.stringify({ subject: "Subject", text: "x".repeat(200), mentions: [] });
  expect(await destination.send({ body, timeoutMs: 30_000, onRequestSent() {} })).toMatchObject({
    kind: "rejected",
    scope: "message",
  });
});
