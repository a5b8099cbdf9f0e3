import type { DatabaseSync, StatementSync } from "node:sqlite";
import type { TtlEntry } from "../ttl-store.ts";
import { prepareQuery } from "./query.ts";

/** Applies to long-lived and short-lived entries separately, so that a burst of one class cannot evict the other. */
const MAX_ENTRIES_PER_CLASS = 200_000;
const LONG_LIVED_TTL_MS = 8 * 24 * 60 * 60 * 1000;
/** The journal is compacted when it has grown by this many entries, and has at least doubled. */
const MIN_JOURNAL_GROWTH = 100_000;
const CLOCK_TOLERANCE_MS = 60_000;
const ENTRIES_PER_ROW = 5000;

/** A flat list of key, value and expiresAt for each entry. */
type JournalRow = (string | number)[];

/**
 * An in-memory TTL map, persisted as a journal with one row for each transaction.
 * The keys are random, so in a B-tree each entry would cost a page write.
 */
export class JournaledTtlMap {
  readonly #database: DatabaseSync;
  readonly #insertRow: StatementSync;
  /** In the order of their last write. */
  readonly #entries = new Map<string, TtlEntry>();
  #unflushedEntries: TtlEntry[] = [];
  #journalLength = 0;
  #compactionThreshold = 0;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#insertRow = database.prepare("INSERT INTO memos (entries) VALUES (?)");
    this.load();
  }

  get isCompactionDue(): boolean {
    return this.#journalLength >= this.#compactionThreshold;
  }

  load(): void {
    const now = Date.now();
    this.#entries.clear();
    this.#unflushedEntries = [];
    this.#journalLength = 0;
    const rows = prepareQuery<[string]>(this.#database, "SELECT entries FROM memos ORDER BY id");
    for (const [json] of rows.iterate()) {
      const row = JSON.parse(json) as JournalRow;
      for (let index = 0; index < row.length; index += 3) {
        const entry = { key: row[index], value: row[index + 1], expiresAt: row[index + 2] };
        this.#applyEntry(entry as TtlEntry, now);
        this.#journalLength++;
      }
    }
    this.#resetCompactionThreshold();
  }

  get(key: string, now: number): string | undefined {
    const entry = this.#entries.get(key);
    return entry !== undefined && entry.expiresAt > now ? entry.value : undefined;
  }

  /** Ignores a stored entry that outlives the new one, because it was set before the clock moved back. */
  isDuplicate({ key, value, expiresAt }: TtlEntry, now: number): boolean {
    const stored = this.#entries.get(key);
    return (
      stored?.value === value && stored.expiresAt > now && stored.expiresAt <= expiresAt + CLOCK_TOLERANCE_MS
    );
  }

  set(entry: TtlEntry, now: number): void {
    this.#applyEntry(entry, now);
    this.#unflushedEntries.push(entry);
  }

  /** Must be called at the end of each transaction. */
  flushJournal(): void {
    if (this.#unflushedEntries.length > 0) this.#appendRow(this.#unflushedEntries.splice(0));
  }

  /** Frees memory. The journal keeps the entries until it is compacted. */
  deleteExpired(now: number): void {
    for (const { key, expiresAt } of this.#entries.values()) if (expiresAt <= now) this.#entries.delete(key);
  }

  /** Rewrites the journal with the newest `MAX_ENTRIES_PER_CLASS` entries of each class. Must run in a transaction. */
  compactJournal(now: number): void {
    this.deleteExpired(now);
    const counts = { longLived: 0, shortLived: 0 };
    for (const { key, expiresAt } of [...this.#entries.values()].reverse()) {
      const entryClass = expiresAt - now > LONG_LIVED_TTL_MS ? "longLived" : "shortLived";
      if (++counts[entryClass] > MAX_ENTRIES_PER_CLASS) this.#entries.delete(key);
    }
    this.#database.exec("DELETE FROM memos");
    this.#unflushedEntries = [];
    this.#journalLength = 0;
    const entries = [...this.#entries.values()];
    for (let index = 0; index < entries.length; index += ENTRIES_PER_ROW) {
      this.#appendRow(entries.slice(index, index + ENTRIES_PER_ROW));
    }
    this.#resetCompactionThreshold();
  }

  #appendRow(entries: readonly TtlEntry[]): void {
    const row: JournalRow = [];
    for (const { key, value, expiresAt } of entries) row.push(key, value, expiresAt);
    this.#insertRow.run(JSON.stringify(row));
    this.#journalLength += entries.length;
  }

  #applyEntry(entry: TtlEntry, now: number): void {
    const entries = this.#entries;
    const { size } = entries;
    const isLive = entry.expiresAt > now;
    // A new key needs only one lookup. An existing key is deleted first, which moves it to the end.
    if (isLive && entries.set(entry.key, entry).size > size) return;
    entries.delete(entry.key);
    if (isLive) entries.set(entry.key, entry);
  }

  #resetCompactionThreshold(): void {
    this.#compactionThreshold = this.#entries.size + Math.max(MIN_JOURNAL_GROWTH, this.#entries.size);
  }
}
