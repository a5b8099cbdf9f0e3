import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { StartupError } from "../../../src/common/startup-error.ts";
import { assertNoPendingDeliveries } from "../../../src/store/sqlite/pending-check.ts";
import { type Store, StoreError } from "../../../src/store/store.ts";
import { waitUntil } from "../../support/wait-until.ts";
import {
  createDataDirectory,
  createDelivery,
  createTtlEntry,
  insertDeliveries,
  openSqliteStore,
  RETENTION,
  requestLease,
} from "../fixtures.ts";

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 24 * 60 * MINUTE_MS;

function useFakeClock(): void {
  vi.useFakeTimers({ toFake: ["Date", "performance", "setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
}

async function advanceTime(store: Store, ms: number): Promise<void> {
  vi.advanceTimersByTime(ms);
  // One run of the retention job takes several transactions.
  for (let count = 0; count < 5; count++) await store.commit({});
}

function expectStartupError(dataDir: string, message: RegExp): void {
  expect(() => openSqliteStore(dataDir)).toThrow(StartupError);
  expect(() => openSqliteStore(dataDir)).toThrow(message);
}

test("a jump of the wall clock does not expire dead letters early", async () => {
  useFakeClock();
  const deadLetters = { ...RETENTION.deadLetters, maxAgeMs: 10 * MINUTE_MS };
  const store = openSqliteStore(createDataDirectory(), { ...RETENTION, deadLetters });
  const countDeadLettersAfter = async (minutes: number) => {
    for (let minute = 0; minute < minutes; minute++) await advanceTime(store, MINUTE_MS);
    return (await store.getQueueStats()).get("ops")?.deadLetterCount ?? 0;
  };
  await insertDeliveries(store, { state: "dead" });

  vi.setSystemTime(Date.now() + 3 * YEAR_MS);

  expect(await countDeadLettersAfter(9)).toBe(1);
  expect(await countDeadLettersAfter(3)).toBe(0);
});

test("compaction evicts only the oldest TTL entries of the class that exceeds its limit", async () => {
  useFakeClock();
  const dataDir = createDataDirectory();
  const store = openSqliteStore(dataDir);
  const shortLived = Array.from({ length: 200_001 }, (_, index) => createTtlEntry(`${index}`, "short"));
  await store.commit({ ttlEntries: [createTtlEntry("oldest", "long", YEAR_MS), ...shortLived] });
  await advanceTime(store, 1000);
  await store.close();

  const values = await openSqliteStore(dataDir).getTtlValues(["oldest", "0", "1", "200000"]);
  expect(values).toEqual(["long", undefined, "short", "short"]);
});

test("a failed transaction rejects all its writes and restores the in-memory state", async () => {
  const store = openSqliteStore(createDataDirectory());
  const listener = requestLease(store, "partition", "ops");
  const results = await Promise.allSettled([
    store.commit({ inserts: [createDelivery()], ttlEntries: [createTtlEntry("key", "value")] }),
    // Violates a NOT NULL constraint.
    store.commit({ inserts: [createDelivery({ record: null })] }),
  ]);

  expect(results).toEqual(Array(2).fill({ status: "rejected", reason: expect.any(StoreError) }));
  expect(await store.getQueueStats()).toEqual(new Map());
  expect(await store.getTtlValues(["key"])).toEqual([undefined]);
  await waitUntil("the store to recover", () => store.isAvailable);
  const inserted = await insertDeliveries(store, {});
  expect(listener.deliveries).toEqual(inserted);
});

test("a search that stops at its limit does not block checkpoints of the write-ahead log", async () => {
  const dataDir = createDataDirectory();
  const store = openSqliteStore(dataDir);
  await insertDeliveries(store, {}, {}, {});
  await store.searchDeliveries({ limit: 1 });
  for (let count = 0; count < 10; count++) await insertDeliveries(store, { body: "x".repeat(1_000_000) });

  // SQLite checkpoints the log at about 4 MB, unless a statement is still reading.
  expect(statSync(join(dataDir, "alertyg.db-wal")).size).toBeLessThan(8_000_000);
});

test("rejects a data_dir that is a file", () => {
  const path = join(createDataDirectory(), "notes.txt");
  writeFileSync(path, "");

  expectStartupError(path, /notes\.txt cannot be written/);
});

test("rejects a store file that is not a database, and does not modify it", () => {
  const dataDir = createDataDirectory();
  const content = "Not a database. ".repeat(100);
  writeFileSync(join(dataDir, "alertyg.db"), content);

  expectStartupError(dataDir, /corrupt alertyg\.db/);

  expect(readFileSync(join(dataDir, "alertyg.db"), "utf8")).toBe(content);
});

test("rejects a newer schema version, and does not modify the database", async () => {
  const dataDir = createDataDirectory();
  const path = join(dataDir, "alertyg.db");
  const setVersion = (version: number) => {
    using database = new DatabaseSync(path);
    database.exec(`PRAGMA user_version = ${version}`);
  };
  const store = openSqliteStore(dataDir);
  const deliveries = await insertDeliveries(store, {});
  await store.close();

  setVersion(9999);
  const bytes = readFileSync(path);
  expectStartupError(dataDir, /version 9999, from a newer alertyG/);
  expect(readFileSync(path).equals(bytes)).toBe(true);

  setVersion(1);
  expect(requestLease(openSqliteStore(dataDir), "partition", "ops").deliveries).toEqual(deliveries);
});

test("finds pending deliveries in a data_dir whose name contains URI syntax", async () => {
  const dataDir = createDataDirectory("store ?#%20é-");
  const store = openSqliteStore(dataDir);
  await insertDeliveries(store, {}, { state: "sent" });
  await store.close();

  expect(() => assertNoPendingDeliveries(dataDir)).toThrow("still has waiting deliveries (1)");
});
