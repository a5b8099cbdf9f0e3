import type { DatabaseSync } from "node:sqlite";
import { setImmediate } from "node:timers/promises";
import { type DeliveryQuery, MAX_PAGE_BYTES } from "../history-store.ts";
import { StoreError } from "../store-error.ts";
import type { StoredDelivery } from "../stored-delivery.ts";
import { prepareQuery } from "./query.ts";

/** One step of a scan reads up to this much, which takes a few milliseconds, and then yields to the event loop. */
const MAX_STEP_BYTES = 4 * 1024 * 1024;
const MAX_STEP_ROWS = 2000;
const MIN_SUFFIX_LENGTH = 3;
const SAMPLE_LENGTH = 4096;

const COLUMNS = `id, destination, group_key AS "group", state, accepted_at AS acceptedAt,
  updated_at AS updatedAt, rank AS priority, alerts AS alertCount, bytes, record, body`;

type Condition = readonly [sql: string, parameter: string | undefined];

/** The `bodyPredicate` of the search whose step is running. The SQL function `may_match` calls it. */
let currentPredicate: DeliveryQuery["bodyPredicate"];
const databasesWithPredicate = new WeakSet<DatabaseSync>();

/** Scans the table, because a text index would add more cost to every insert than it would save in searches. */
export async function searchDeliveries(
  database: DatabaseSync,
  query: DeliveryQuery,
): Promise<StoredDelivery[]> {
  await yieldToEventLoop(database);
  const rowConditions = createRowConditions(query);
  const bodyConditions = createBodyConditions(database, query);
  const { sql, parameters } = joinConditions([...rowConditions, ...bodyConditions]);
  // CROSS JOIN fixes the join order. Without row conditions, only the few matching bodies need their rows.
  const tables = rowConditions.length > 0 ? "deliveries CROSS JOIN bodies" : "bodies CROSS JOIN deliveries";
  const statement = database.prepare(
    `SELECT ${COLUMNS} FROM ${tables} USING (id) WHERE id < ? AND id >= ? ${sql} ORDER BY id DESC`,
  );
  const deliveries: StoredDelivery[] = [];
  let bytes = 0;
  for (let beforeId = query.beforeId ?? Number.MAX_SAFE_INTEGER; ; await yieldToEventLoop(database)) {
    const minId = bodyConditions.length > 0 ? findMinIdOfStep(database, beforeId, rowConditions) : 0;
    currentPredicate = query.bodyPredicate;
    const rows: Iterable<unknown> = statement.iterate(beforeId, minId, ...parameters);
    for (const row of rows as Iterable<StoredDelivery>) {
      if (deliveries.length < query.limit) deliveries.push(row);
      bytes += row.bytes;
      if (deliveries.length === query.limit || bytes >= MAX_PAGE_BYTES) return deliveries;
    }
    if (minId === 0) return deliveries;
    beforeId = minId;
  }
}

async function yieldToEventLoop(database: DatabaseSync): Promise<void> {
  await setImmediate();
  if (!database.isOpen) throw new StoreError("the store is closed");
}

function joinConditions(conditions: readonly Condition[]): { sql: string; parameters: string[] } {
  return {
    sql: conditions.map(([sql]) => `AND ${sql}`).join(" "),
    parameters: conditions.flatMap(([, parameter]) => parameter ?? []),
  };
}

function createRowConditions({ ids, states, destination, group }: DeliveryQuery): Condition[] {
  const conditions: Condition[] = [
    ["id IN (SELECT value FROM json_each(?))", ids && JSON.stringify(ids)],
    ["state IN (SELECT value FROM json_each(?))", states && JSON.stringify(states)],
    ["destination = ?", destination],
    ["group_key = ?", group],
  ];
  return conditions.filter(([, parameter]) => parameter !== undefined);
}

function createBodyConditions(database: DatabaseSync, query: DeliveryQuery): Condition[] {
  const { substrings = [], bodyPredicate } = query;
  const texts =
    substrings.length > 0 ? new Set([selectRarestSuffix(database, substrings), ...substrings]) : [];
  const conditions = [...texts].map(
    (text): Condition => ["body LIKE ? ESCAPE '^'", `%${text.replace(/[%_^]/g, "^$&")}%`],
  );
  if (!bodyPredicate) return conditions;
  if (!databasesWithPredicate.has(database)) {
    database.function("may_match", (body) => Number(currentPredicate?.(body as string)));
    databasesWithPredicate.add(database);
  }
  return [...conditions, ["may_match(body)", undefined]];
}

/**
 * Returns the suffix of a substring whose first character is rarest in the newest body. It is tested first,
 * because `LIKE` skips quickly to each occurrence of its pattern's first character.
 */
function selectRarestSuffix(database: DatabaseSync, substrings: readonly string[]): string {
  const sql = `SELECT lower(substr(body, 1, ${SAMPLE_LENGTH})) FROM bodies ORDER BY id DESC LIMIT 1`;
  const [sample = ""] = prepareQuery<[string]>(database, sql).get() ?? [];
  const counts = new Map<string, number>();
  for (const character of sample) counts.set(character, (counts.get(character) ?? 0) + 1);
  const candidates = substrings.flatMap((substring) => {
    const characters = [...substring];
    const starts = characters.slice(0, Math.max(1, characters.length - MIN_SUFFIX_LENGTH + 1));
    return starts.map((first, index) => {
      const suffix = characters.slice(index).join("");
      // A suffix that occurs in the sample is not selective, and `LIKE` skips quickly only to ASCII characters.
      const isPenalized = sample.includes(suffix.toLowerCase()) || first > "\x7f";
      return { suffix, cost: (counts.get(first.toLowerCase()) ?? 0) + (isPenalized ? SAMPLE_LENGTH : 0) };
    });
  });
  return candidates.sort((left, right) => left.cost - right.cost)[0]?.suffix ?? "";
}

/** Returns the lowest id of the next step, or 0 if that step is the last. */
function findMinIdOfStep(database: DatabaseSync, beforeId: number, conditions: readonly Condition[]): number {
  const { sql, parameters } = joinConditions(conditions);
  const stepSize = prepareQuery<[rowCount: number, bytes: number, minId: number]>(
    database,
    `SELECT count(*), total(bytes), min(id) FROM (
       SELECT id, bytes FROM deliveries WHERE id < ? ${sql} ORDER BY id DESC LIMIT ?)`,
  );
  for (let maxRows = MAX_STEP_ROWS; ;) {
    const [rowCount = 0, bytes = 0, minId = 0] = stepSize.get(beforeId, ...parameters, maxRows) ?? [];
    if (bytes <= MAX_STEP_BYTES || rowCount === 1) return rowCount < maxRows ? 0 : minId;
    maxRows = Math.max(1, Math.floor((rowCount * MAX_STEP_BYTES * 0.9) / bytes));
  }
}
