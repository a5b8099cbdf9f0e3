import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createFiringAlert, generateNames } from "../../support/payloads.ts";
import {
  createNotification,
  createRenderer,
  createRenderInput,
  freezeCpuTime,
  parseChatMessage,
  renderAllMessages,
  renderChatMessage,
} from "../fixtures.ts";

beforeEach(freezeCpuTime);
afterEach(() => void vi.restoreAllMocks());

const LOOP_TEMPLATE = "ok{{ if .CommonLabels.loop }}{{ range 99999999999 }}{{ end }}{{ end }}";
const LOOPING_GROUP = createNotification(createFiringAlert("A", { loop: "yes" }));
const NORMAL_GROUP = createNotification(createFiringAlert("B"));
const createHostGroup = (count) =>
  createNotification(generateNames("host", count).map((instance) => createFiringAlert("A", { instance })));

test("one alert that exceeds the budget does not affect the next alert", () => {
  const renderer = createRenderer({ message: LOOP_TEMPLATE });
  for (let iteration = 0; iteration < 4; iteration++) {
    expect(renderChatMessage(renderer, LOOPING_GROUP).failure.message).toMatch(/more than 1002000 steps/);
    expect(renderChatMessage(renderer, NORMAL_GROUP)).toMatchObject({ hasCard: true, text: "ok" });
  }
});

test("a template that repeatedly exceeds the budget is skipped until the cooldown ends", () => {
  let nowMs = 0;
  vi.spyOn(performance, "now").mockImplementation(() => {
    nowMs += 0.01;
    return nowMs;
  });
  const renderer = createRenderer({ message: LOOP_TEMPLATE });
  for (let iteration = 0; iteration < 3; iteration++) renderChatMessage(renderer, LOOPING_GROUP);
  expect(renderChatMessage(renderer, NORMAL_GROUP)).toMatchObject({
    hasCard: false,
    failure: { code: "limit_exceeded" },
  });
  nowMs += 60_000;
  expect(renderChatMessage(renderer, NORMAL_GROUP).text).toBe("ok");
});

test("the entries of a digest share one budget", () => {
  const renderer = createRenderer({ per: "alert", digest: "{{ range 500000 }}{{ end }}x" });
  const options = {
    full: [],
    compact: [createRenderInput(createHostGroup(20))],
    remainingAlertCount: 0,
    getThreadKey: () => undefined,
  };
  expect(renderer.renderDigest(options)).toMatchObject({
    alertCount: 20,
    failure: { code: "limit_exceeded", message: expect.stringMatching(/steps/) },
  });
});

test("a template with quadratic cost splits a large group into several cards", () => {
  const message = "{{ range .Alerts }}{{ range $.Alerts }}{{ range 20 }}{{ end }}{{ end }}{{ end }}x";
  const rendered = renderChatMessage(createRenderer({ message }), createHostGroup(600));
  expect(rendered).toMatchObject({ hasCard: true, alertCount: 32 });
});

// Escaping costs 4 steps for each special character, so this many exceed the budget of a message.
const SPECIAL_CHARACTER_COUNT = 300_000;

test.each(["<", "_", "\n"])("too many %j to escape at once are all sent, in plain chunks", (character) => {
  const annotations = { description: `x${character.repeat(SPECIAL_CHARACTER_COUNT)}x` };
  const notification = createNotification(createFiringAlert("A", {}, { annotations }));
  expect(renderChatMessage(createRenderer(), notification)).toMatchObject({
    hasCard: false,
    chunkCursor: { offset: expect.any(Number) },
  });
  expect(renderChatMessage(createRenderer(), notification).failure).toBeUndefined();
  if (character === "\n") return;
  const texts = renderAllMessages(
    createRenderer({ message: "{{ .CommonAnnotations.description }}" }),
    notification,
  ).map(({ body }) => JSON.parse(body).text);
  expect(texts.join("").match(/[‹ˍ]/g)).toHaveLength(SPECIAL_CHARACTER_COUNT);
});

test("alerts that each have a long stack trace still get cards", () => {
  const alerts = generateNames("host", 32).map((instance) =>
    createFiringAlert(
      "A",
      { instance },
      { annotations: { description: `at ${instance}.<init>()\n`.repeat(5000) } },
    ),
  );
  const rendered = createRenderer().renderGroup(createRenderInput(createNotification(alerts)), {
    isPlain: false,
  });
  expect(parseChatMessage(rendered).hasCard).toBe(true);
});
