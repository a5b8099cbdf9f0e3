import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createDelivery } from "../../src/delivery/delivery.ts";
import { createMatcher } from "../../src/history/query-matcher.ts";
import { parseSearchTerms } from "../../src/history/query-parser.ts";
import { searchHistory } from "../../src/history/search.ts";
import { createSeverityResolver } from "../../src/model/severity.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { STORE_BACKENDS } from "../store/fixtures.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../support/payloads.ts";

const CONTEXT = { getSeverity: createSeverityResolver(), redact: (text) => text };

async function createHistory(context, kind, payloads) {
  const store = await (await STORE_BACKENDS[kind](context))();
  const notifications = payloads.map((payload) => parseAlertmanagerPayload(payload, "dispatch"));
  const metadata = { destination: "devops", group: "g", acceptedAt: Date.now(), priority: 0 };
  await store.commit({
    inserts: notifications.map((notification) => createDelivery(metadata, "sent", notification, { via: [] })),
  });
  async function findTitles(text, filters = {}) {
    const titles = [];
    for (let beforeId = Number.MAX_SAFE_INTEGER; beforeId;) {
      const { entries, next } = await searchHistory(
        store,
        { text, beforeId, limit: 50, ...filters },
        CONTEXT,
      );
      titles.push(...entries.map(({ title }) => title));
      beforeId = next;
    }
    return titles.reverse();
  }
  return { store, notifications, findTitles };
}

describe.each(Object.keys(STORE_BACKENDS))("a search on %s", (kind) => {
  const PAYLOADS = [
    createPayload(
      createFiringAlert("One", { instance: "db1", path: "C:\\temp", note: 'say "hi"\nthen 100%' }),
    ),
    createPayload(
      createFiringAlert("Ten", { instance: "db10", city: "Zürich", "k8s.zone": "a b", severity: "critical" }),
    ),
    createPayload(
      createResolvedAlert(
        createFiringAlert("Far", { instance: "Сервер-東京", city: "Zu\u0308rich", greek: "ΟΔΟΣ" }),
      ),
    ),
    createPayload([
      createFiringAlert("Pair", { instance: "x", rack: "1" }),
      createFiringAlert("Pair", { instance: "y", rack: "2" }),
    ]),
    createPayload(
      createFiringAlert("Note", {}, { annotations: { instance: "db1", description: "uses labels a_c" } }),
    ),
  ];

  const CASES = [
    ["instance=db1", "One"],
    ["INSTANCE = DB1", "One"],
    ["instance=db1*", "One Ten"],
    ['instance="db1*"', ""],
    ["instance='db10'", "Ten"],
    ["instance=“db10”", "Ten"],
    ["instance=", "Note"],
    ["instance= one", ""],
    ["city=*", "Ten Far"],
    ["severity!=warning", "Ten"],
    ['{instance="db10", severity="critical"}', "Ten"],
    ['Ten{"k8s.zone"="a b",severity="critical"}', "Ten"],
    ["{instance=db10,severity=critical}", "Ten"],
    ["instance=x rack=1", "Pair"],
    ["instance=x rack=2", ""],
    ["status=resolved", "Far"],
    ["db1", "One Ten Note"],
    ["labels", "Note"],
    ["annotations", ""],
    ["prometheus", ""],
    ["2026", ""],
    ["СЕРВЕР", "Far"],
    ["instance=сервер-東京", "Far"],
    ["οδος", "Far"],
    ["city=zÜrich", "Ten Far"],
    ["C:\\temp", "One"],
    ['path="C:\\\\temp"', "One"],
    ['"say \\"hi\\"\\nthen"', "One"],
    ["nthen", ""],
    ["100%", "One"],
    ["d_1", ""],
    ['"was crossed" ten', "Ten"],
    ['"crossed was"', ""],
    ["  ", "One Ten Far Pair Note"],
  ];

  test("finds exactly the matching deliveries", async (context) => {
    const { findTitles } = await createHistory(context, kind, PAYLOADS);
    for (const [text, titles] of CASES) expect.soft((await findTitles(text)).join(" "), text).toBe(titles);
  });

  test.each([
    ['"open', /missing closing quote/],
    ['a="open', /missing closing quote/],
    ["a=~b", /=~ is not supported/],
    ["x".repeat(1001), /at most 1000/],
    ["x ".repeat(33), /at most 32/],
  ])("is rejected with its cause: %#", (text, cause) => {
    expect(() => parseSearchTerms(text)).toThrow(cause);
  });
});

test.for(Object.keys(STORE_BACKENDS))("%s finds every match, for arbitrary text", async (kind, context) => {
  const unit = fc.constantFrom(...'aB":\\,{}%_^*= \néÉЖж東😀\u0301\u0001', "한");
  const text = fc.string({ unit, minLength: 1, maxLength: 6 });
  const pairs = await fc.sample(fc.tuple(text, text), { seed: 7, numRuns: 150 });
  const payloads = pairs.map(([name, value], index) =>
    createPayload(createFiringAlert(`N${index}`, { [name]: value })),
  );
  const { notifications, findTitles } = await createHistory(context, kind, payloads);
  const quoteTerm = (term) => `"${term.replace(/["\\]/g, "\\$&")}"`;
  for (const [index, [name, value]] of pairs.entries()) {
    const prefix = [...value].slice(0, 3).join("");
    for (const search of [
      `${quoteTerm(name)}=${quoteTerm(value.toUpperCase())}`,
      quoteTerm(prefix.toLowerCase()),
    ]) {
      const matcher = createMatcher(parseSearchTerms(search));
      const expected = notifications.filter((notification) =>
        notification.alerts.some(matcher(notification)),
      );
      const titles = await findTitles(search);
      expect(titles).toEqual(expected.map(({ alerts }) => alerts[0].labels.alertname));
      expect(titles, search).toContain(`N${index}`);
    }
  }
});

test("a long scan yields to the event loop between batches, and misses nothing at batch boundaries", async (context) => {
  const annotations = { description: "x".repeat(100_000) };
  const names = Array.from({ length: 90 }, (_, index) => `Large${index}`);
  const { store, findTitles } = await createHistory(
    context,
    "SQLite",
    names.map((name) => createPayload(createFiringAlert(name, {}, { annotations }))),
  );
  expect(await findTitles("large", { limit: 7 })).toEqual(names);
  expect(await findTitles("large", { destination: "devops", states: ["sent"] })).toEqual(names);

  let scannedCount = 0;
  const countsByIteration = new Set();
  const recordIteration = () =>
    scannedCount < names.length && countsByIteration.add(scannedCount) && setImmediate(recordIteration);
  recordIteration();
  await store.searchDeliveries({ limit: 1, bodyPredicate: () => ++scannedCount < 0 });
  expect(scannedCount).toBe(names.length);
  expect(countsByIteration.size).toBeGreaterThan(2);
});
