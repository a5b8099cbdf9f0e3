import type { DatabaseSync, StatementSync } from "node:sqlite";
import type { DeliveryUpdate } from "../queue-store.ts";
import type { RetentionLimit, RetentionPolicy } from "../retention.ts";
import {
  createMetadata,
  type DeliveryMetadata,
  type DeliveryPayload,
  type DeliveryState,
  type NewDelivery,
} from "../stored-delivery.ts";
import { DeliveryCounters } from "./counters.ts";
import { type PreparedQuery, prepareQuery, queryNumber } from "./query.ts";

type MetadataRow = [number, string, string, number, number, number, number];
type FinishedRow = [id: number, destination: string, state: DeliveryState, bytes: number, updatedAt: number];

const PRUNE_BATCH_SIZE = 2000;
const STATE_CONDITIONS = { history: "state NOT IN ('waiting', 'dead')", deadLetters: "state = 'dead'" };

/** The `deliveries` and `bodies` tables, and their counters. Writes must run in the writer's transaction. */
export class DeliveryTable {
  counters = new DeliveryCounters();
  readonly #database: DatabaseSync;
  readonly #insertRow: StatementSync;
  readonly #updateRow: StatementSync;
  readonly #replaceBody: StatementSync;
  readonly #selectPayload: PreparedQuery<[body: string, record: string]>;
  #lastId: number;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#insertRow = database.prepare("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    this.#updateRow = database.prepare(
      `UPDATE deliveries SET state = ?, updated_at = ?, rank = ?, alerts = ?, bytes = ?, record = ?
       WHERE id = ? AND state = ?`,
    );
    this.#replaceBody = database.prepare("REPLACE INTO bodies VALUES (?, ?)");
    this.#selectPayload = prepareQuery(
      database,
      "SELECT body, record FROM deliveries JOIN bodies USING (id) WHERE id = ?",
    );
    this.#lastId = queryNumber(
      database,
      `SELECT max(coalesce((SELECT max(id) FROM deliveries), 0),
                  coalesce((SELECT value FROM facts WHERE name = 'last_id'), 0))`,
    );
    this.loadCounters();
  }

  /** Recomputes `counters` from the table. */
  loadCounters(): void {
    const counters = new DeliveryCounters();
    const internedNames = new Map<string, string>();
    const waiting = prepareQuery<MetadataRow>(
      this.#database,
      "SELECT id, destination, group_key, accepted_at, rank, alerts, bytes FROM deliveries WHERE state = 'waiting'",
    );
    for (const [id, name, group, acceptedAt, priority, alertCount, bytes] of waiting.iterate()) {
      const destination = internedNames.getOrInsert(name, name);
      counters.addDelivery({ id, destination, group, acceptedAt, priority, alertCount, bytes }, "waiting");
    }
    const finished = prepareQuery<[string, DeliveryState, number, number]>(
      this.#database,
      `SELECT destination, state, count(*), sum(bytes) FROM deliveries WHERE state = 'dead' GROUP BY destination
       UNION ALL
       SELECT '', 'sent', count(*), total(bytes) FROM deliveries WHERE ${STATE_CONDITIONS.history}`,
    );
    for (const row of finished.all()) counters.addFinished(...row);
    this.counters = counters;
  }

  getPayload(id: number): DeliveryPayload | undefined {
    const row = this.#selectPayload.get(id);
    return row && { body: row[0], record: row[1] };
  }

  insert(delivery: NewDelivery, now: number): DeliveryMetadata {
    const { destination, group, state, acceptedAt, priority, alertCount, bytes, record, body } = delivery;
    const id = ++this.#lastId;
    this.#insertRow.run(id, destination, group, state, acceptedAt, now, priority, alertCount, bytes, record);
    this.#replaceBody.run(id, body);
    const metadata = createMetadata(id, delivery);
    this.counters.addDelivery(metadata, state);
    return metadata;
  }

  /** Returns false if the delivery is not in the expected state. */
  update(update: DeliveryUpdate, now: number): boolean {
    const { previous, expectedState, state, record, metadata = previous, body } = update;
    const { id } = previous;
    const { priority, alertCount, bytes } = metadata;
    const result = this.#updateRow.run(state, now, priority, alertCount, bytes, record, id, expectedState);
    if (result.changes === 0) return false;
    if (body !== undefined) this.#replaceBody.run(id, body);
    this.counters.removeDelivery(previous, expectedState);
    this.counters.addDelivery(metadata, state);
    return true;
  }

  /** Deletes one batch of the deliveries that exceed `limit`, and returns their number. */
  prune(category: keyof RetentionPolicy, limit: RetentionLimit, now: number): number {
    const cutoffAt = now - limit.maxAgeMs;
    const rows = prepareQuery<FinishedRow>(
      this.#database,
      `SELECT id, destination, state, bytes, updated_at FROM deliveries
       WHERE ${STATE_CONDITIONS[category]} AND updated_at <= ? ORDER BY id LIMIT ${PRUNE_BATCH_SIZE}`,
    ).all(this.exceedsLimit(category, limit) ? Number.MAX_SAFE_INTEGER : cutoffAt);
    const ids: number[] = [];
    for (const [id, destination, state, bytes, updatedAt] of rows) {
      if (updatedAt > cutoffAt && !this.exceedsLimit(category, limit)) continue;
      this.counters.addFinished(destination, state, -1, -bytes);
      ids.push(id);
    }
    if (ids.length === 0) return 0;
    const json = JSON.stringify(ids);
    for (const table of ["deliveries", "bodies"]) {
      this.#database.prepare(`DELETE FROM ${table} WHERE id IN (SELECT value FROM json_each(?))`).run(json);
    }
    // The row with the highest id may now be deleted, and its id must not be reused.
    this.#database.prepare("REPLACE INTO facts VALUES ('last_id', ?)").run(this.#lastId);
    return ids.length;
  }

  exceedsLimit(category: keyof RetentionPolicy, { maxCount, maxBytes }: RetentionLimit): boolean {
    const { count, bytes } = this.counters[category];
    return count > maxCount || bytes > maxBytes;
  }
}
