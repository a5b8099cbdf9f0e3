import * as fc from "fast-check";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { findLargestFittingCount } from "../../src/render/size-search.ts";
import { parseCardHtml } from "../support/google-chat/card-html.ts";
import { createFiringAlert, generateNames } from "../support/payloads.ts";
import {
  CHAT_DESTINATION,
  createNotification,
  createRenderer,
  createRenderInput,
  freezeCpuTime,
  parseChatMessage,
  renderAllMessages,
} from "./fixtures.ts";

beforeEach(freezeCpuTime);

// No layout uses these characters, so extracting them from the messages must reproduce the alerts' text.
const MARKER_CHARACTERS = /[<&"\\é語🔥‹]/gu;
const extractMarkers = (text) => (text.match(MARKER_CHARACTERS) ?? []).join("").replaceAll("‹", "<");
const longTextArbitrary = fc
  .tuple(
    fc.string({ unit: fc.constantFrom(...'<>&"\\é語🔥x \n'), minLength: 1, maxLength: 12 }),
    fc.integer({ min: 1, max: 6000 }),
  )
  .map(([unit, repeatCount]) => unit.repeat(repeatCount));
const MESSAGE = "{{ range .Alerts }}<b><i>{{ .Annotations.notes }}</i>.</b> {{ .Labels.big }}<br>{{ end }}";

test.each([
  ["the built-in card", {}, false],
  ["a message template", { message: MESSAGE }, false],
  ["the plain message", {}, true],
])("%s loses no text and stays within Chat's limits", async (_, settings, isPlain) => {
  const renderer = createRenderer(settings);
  const property = fc.property(
    longTextArbitrary,
    longTextArbitrary,
    fc.boolean(),
    (notes, label, isRestarted) => {
      const notification = createNotification(
        createFiringAlert("A", { big: label }, { annotations: { notes }, generatorURL: "" }),
        {
          externalURL: "",
        },
      );
      const messages = renderAllMessages(renderer, notification, { isPlain, isRestarted }).map(
        parseChatMessage,
      );
      expect(messages.map(({ hasCard }) => hasCard)).not.toContain(isPlain);
      expect(
        extractMarkers(messages.map(({ text }) => text).join("")) === extractMarkers(notes + label),
      ).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25, endOnFailure: true });
});

test("a large group is split into nearly full messages that contain each alert once", () => {
  const ids = generateNames("host", 500);
  const alerts = ids.map((id, index) =>
    createFiringAlert("A", { id }, { annotations: { notes: "é".repeat(index % 200) } }),
  );
  const messages = renderAllMessages(createRenderer(), createNotification(alerts)).map(parseChatMessage);
  expect(messages.flatMap(({ text }) => text.match(/host\d+/g))).toEqual(ids);
  expect(Math.min(...messages.slice(0, -1).map(({ body }) => Buffer.byteLength(body)))).toBeGreaterThan(
    30_000,
  );
  expect(messages[0].text).toContain(`${500 - messages[0].alertCount} alerts to follow`);
  expect(messages[1].text).toContain("Continued");
});

test("a long annotation that alerts share is sent once", () => {
  const ids = generateNames("host", 20);
  const alerts = ids.map((id) =>
    createFiringAlert("A", { id }, { annotations: { notes: "word ".repeat(10_000) } }),
  );
  const messages = renderAllMessages(createRenderer(), createNotification(alerts)).map(parseChatMessage);
  expect(messages).toHaveLength(2);
  expect(messages[1].text.match(/host\d+/g)).toEqual(ids);
});

const createLongNotification = (word) =>
  createNotification(
    createFiringAlert("A", {}, { annotations: { notes: `start ${word.repeat(20_000)} end` } }),
  );

test("a text that changed between chunks restarts at offset 0", () => {
  const renderer = createRenderer();
  const { chunkCursor } = renderer.renderGroup(createRenderInput(createLongNotification("old ")), {
    isPlain: false,
  });
  expect(
    parseChatMessage(
      renderer.renderGroup(createRenderInput(createLongNotification("new ")), {
        isPlain: false,
        chunkCursor,
      }),
    ).text,
  ).toContain("start new");
});

test("chunking terminates for a text that contains the current time", () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const renderer = createRenderer({ message: "{{ now.Unix }} {{ .CommonAnnotations.notes }}" });
  const advancingRenderer = {
    renderGroup: (...args) => vi.advanceTimersByTime(1000) && renderer.renderGroup(...args),
  };
  const messages = renderAllMessages(advancingRenderer, createLongNotification("word "), {
    isRestarted: true,
  });
  expect(messages.map((message) => parseChatMessage(message).text).join("")).toContain("word  end");
});

test("a text that started as a plain message continues as plain messages", () => {
  const renderer = createRenderer();
  const { chunkCursor } = renderer.renderGroup(createRenderInput(createLongNotification("word ")), {
    isPlain: true,
  });
  const next = parseChatMessage(
    renderer.renderGroup(createRenderInput(createLongNotification("word ")), { isPlain: false, chunkCursor }),
  );
  expect(next.hasCard).toBe(false);
  expect(next.chunkCursor.offset).toBeGreaterThan(chunkCursor.offset);
});

test("the renderer applies the limits of any format", () => {
  const serializeCard = ({ sections }) => {
    const texts = sections.map(({ text }) => text);
    return {
      body: JSON.stringify(texts),
      sizeRatio: Math.max(texts.join("").length / 6000, texts.length / 10),
    };
  };
  const destination = {
    ...CHAT_DESTINATION,
    messageBytes: 6000,
    format: { ...CHAT_DESTINATION.format, maxSectionLength: 1000, serializeCard },
  };
  const summary = "語<&🔥".repeat(3000);
  const messages = renderAllMessages(
    createRenderer({ destination }),
    createNotification(createFiringAlert("A", {}, { annotations: { summary } })),
  );
  const sections = messages.flatMap(({ body }) => JSON.parse(body));
  expect(Math.max(...sections.map((text) => text.length))).toBeLessThanOrEqual(1000);
  expect(Math.max(...messages.map(({ body }) => JSON.parse(body).join("").length))).toBeLessThanOrEqual(6000);
  expect(sections.flatMap((text) => parseCardHtml(text).problems)).toEqual([]);
  expect(extractMarkers(sections.map((text) => parseCardHtml(text).text).join(""))).toBe(summary);
});

test("a small group is serialized once", () => {
  const serializeCard = vi.fn(CHAT_DESTINATION.format.serializeCard);
  const renderer = createRenderer({
    destination: { ...CHAT_DESTINATION, format: { ...CHAT_DESTINATION.format, serializeCard } },
  });
  renderAllMessages(
    renderer,
    createNotification(generateNames("host", 10).map((id) => createFiringAlert("A", { id }))),
  );
  expect(serializeCard).toHaveBeenCalledOnce();
});

test("the cost of the size search depends on the capacity of a message, not on the backlog", async () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 1e6 }),
    fc.integer({ min: 1, max: 5000 }),
    (maxCount, capacity) => {
      let cost = 0;
      const { count } = findLargestFittingCount(maxCount, 32, (candidateCount) => {
        cost += candidateCount;
        return { sizeRatio: (candidateCount + 10) / (capacity + 10) };
      });
      expect(count).toBeLessThanOrEqual(capacity);
      expect(count).toBeGreaterThanOrEqual(Math.min(maxCount, capacity) * 0.97 - 1);
      expect(cost).toBeLessThan(12 * count + 100);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
