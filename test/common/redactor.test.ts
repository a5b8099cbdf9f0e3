import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor, redactRequestSecrets } from "../../src/common/redactor.ts";

function createRedact(...secrets) {
  const redactor = new Redactor();
  for (const secret of secrets) {
    if (secret.includes("://")) redactor.addUrl(new URL(secret), "payments-team-2");
    else redactor.addSecret(secret);
  }
  return redactor.redact;
}

const CHAT =
  "https://chat.googleapis.com/v1/spaces/AAAAk3Jd92m/messages?key=AIzaSyDdI0hC&token=q7Zr2LmXw9Kd%3D";

test.each([
  CHAT,
  encodeURIComponent(CHAT),
  encodeURIComponent(encodeURIComponent(CHAT)),
  decodeURIComponent(CHAT),
  CHAT.replaceAll("&", "&amp;"),
  CHAT.replaceAll("/", "\\/").replaceAll("=", "\\u003d"),
  'space AAAAk3Jd92m, key "AIzaSyDdI0hC", token q7Zr2LmXw9Kd=',
])("no part of a webhook URL remains in %s", (text) => {
  const redacted = createRedact(CHAT)(text);
  expect(redacted).not.toMatch(/k3Jd|DdI0|2LmX/);
  expect(redacted).toContain("[redacted]");
});

test("ordinary words, hosts and the destination's name are not redacted", () => {
  const redact = createRedact(
    CHAT,
    "https://example.test/webhooks/payments-team-2?wait=true&token=t",
    "pass",
    "delivered",
  );
  const text =
    "chat.googleapis.com: 3 messages for spaces didn't pass_on, undelivered, passed, true, payments-team-2";
  expect(redact(text)).toBe(text);
});

test("a short secret is redacted as a whole word", () => {
  expect(createRedact("pass", "http://h:1/hook?t=x")("u:pass@h http://h:1/hook t=x")).toBe(
    "u:[redacted]@h http://h:1[redacted] [redacted]",
  );
});

test("a password is redacted as written, decoded and as Basic credentials", () => {
  const redact = createRedact("http://me:p%40ss%20word@proxy:3128");
  expect(redact(`p%40ss%20word|p@ss word|p%40ss+word|${btoa("me:p@ss word")}|proxy:3128`)).toBe(
    "[redacted]|[redacted]|[redacted]|[redacted]|proxy:3128",
  );
});

test("no part of overlapping secrets remains", () => {
  expect(createRedact("11112222", "22223333")("a111122223333b")).toBe("a[redacted]b");
});

test("any secret is redacted in any text", async () => {
  const secretArbitrary = fc.string({ unit: "grapheme", minLength: 8 }).map((text) => `${text}7`);
  await fc.assert(
    fc.property(fc.array(secretArbitrary, { minLength: 1 }), fc.string(), (secrets, filler) => {
      const redactor = new Redactor();
      for (const secret of secrets) redactor.addSecret(secret);
      const forms = secrets.flatMap((secret) => [secret, encodeURIComponent(secret)]);
      const redacted = redactor.redact(forms.join(filler));
      expect(forms.filter((form) => redacted.includes(form))).toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("a request's query values, long path segments and secrets are redacted from its response, also inside words", () => {
  const url = new URL("https://example.test/v1/lowercasehook?room=lobby&v=2");
  const text = "example.test v1 v=2: xlobbyx, /lowercasehook/, my%20pin";
  expect(redactRequestSecrets(text, { url, secrets: ["my pin"] })).toBe(
    "example.test v1 v=2: x[redacted]x, /[redacted]/, [redacted]",
  );
});

test("a long part of a request's secret is redacted after it was percent-decoded twice", () => {
  const url = new URL("https://example.test/hook?sig=a%252Flowercasesecret");
  expect(redactRequestSecrets("bad sig a/lowercasesecret", { url })).toBe("bad sig a/[redacted]");
});
