import { expect, test } from "vitest";
import { createFixture, startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";

const PAYLOAD_WITHOUT_COMMAS =
  '{"text": "a", "cardsV2": [{{ range .Alerts }}{"card": {"header": {"title": "t"}}}{{ end }}]}';

test("-check warns about a payload that is not valid JSON, and does not quote it", async () => {
  const { alertyg } = await createFixture({ templates: { payload: PAYLOAD_WITHOUT_COMMAS } });
  const { code, stderr } = await alertyg.run(["-check"]);
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /templates.payload: for a sample of two firing alerts, the template did not write valid JSON/,
  );
  expect(stderr).not.toContain("title");
});

test("start-up warns about a template that never terminates, and every alert is still delivered", async () => {
  const templates = { message: "{{ range 99999999999 }}{{ $.Status | toUpper | len | not }}{{ end }}" };
  const { alertyg, chat } = await startFixture({ templates, defaults: { digest: false } });
  await alertyg.waitForLog(/for a sample of one firing alert, .* rendering takes more than/);
  // More alerts than the circuit breaker's failure threshold.
  const names = generateNames("Loop", 6);
  await alertyg.postAndExpectAccepted(...names.map((name) => createPayload(createFiringAlert(name))));
  for (const name of names) await chat.waitForMessage(name);
});
