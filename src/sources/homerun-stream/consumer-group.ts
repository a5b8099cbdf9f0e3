import type { RedisConnection } from "../../redis/connection.ts";

export interface ConsumerGroupSettings {
  readonly streams: readonly string[];
  readonly group: string;
}

export interface StreamEntry {
  readonly stream: string;
  readonly id: string;
  /** Alternating names and values. */
  readonly fields: readonly string[];
}

/** Redis 6.2 returns null for a pending entry that was trimmed. Later versions list such entries in `trimmed`. */
type Rows = ([id: string, fields: string[] | null] | null)[];
type AutoClaimReply = [cursor: string, rows: Rows, trimmed?: string[]];

// All replicas use the same name, so that restarts leave no unused consumers in the group.
const CONSUMER_NAME = "alertyg";
const BATCH_SIZE = 100;
const BLOCK_MS = 1000;
/** Any replica can claim an entry that has been unacknowledged for this time. */
const MIN_IDLE_MS = 3000;

/** Reads and acknowledges the entries of several streams through one Redis consumer group. */
export class ConsumerGroup {
  readonly #redis: RedisConnection;
  readonly #settings: ConsumerGroupSettings;
  readonly #onTrimmed: (stream: string, count: number) => void;
  /** The XAUTOCLAIM cursor of each stream whose scan for idle entries is in progress. */
  readonly #cursors = new Map<string, string>();
  #nextScanAt = 0;
  #hasJoined = false;

  constructor(
    redis: RedisConnection,
    settings: ConsumerGroupSettings,
    onTrimmed: (stream: string, count: number) => void,
  ) {
    this.#redis = redis;
    this.#settings = settings;
    this.#onTrimmed = onTrimmed;
  }

  /** A new group skips existing entries. If the group is missing later, its stream was deleted, so all entries are new. */
  async join(): Promise<void> {
    const { streams, group } = this.#settings;
    const startId = this.#hasJoined ? "0" : "$";
    for (const stream of streams) {
      await this.#redis.send("XGROUP", "CREATE", stream, group, startId, "MKSTREAM").catch((error: Error) => {
        if (!error.message.startsWith("BUSYGROUP")) throw new Error(`${stream}: ${error.message}`);
      });
    }
    this.#hasJoined = true;
  }

  /** Returns a batch of idle entries and a batch of new entries. Blocks for up to `BLOCK_MS` if there are none. */
  async readEntries(): Promise<StreamEntry[]> {
    const { streams, group } = this.#settings;
    const claimed = await this.#claimIdleEntries();
    const blockOption = claimed.length + this.#cursors.size > 0 ? [] : ["BLOCK", BLOCK_MS];
    const options = ["GROUP", group, CONSUMER_NAME, "COUNT", BATCH_SIZE, ...blockOption, "STREAMS"];
    const reply = await this.#redis.send("XREADGROUP", ...options, ...streams, ...streams.map(() => ">"));
    const unread = ((reply ?? []) as [string, Rows][]).flatMap(([stream, rows]) => parseRows(stream, rows));
    return [...claimed, ...unread];
  }

  async acknowledge(entries: readonly StreamEntry[]): Promise<void> {
    for (const stream of this.#settings.streams) {
      const ids = entries.flatMap((entry) => (entry.stream === stream ? [entry.id] : []));
      if (ids.length > 0) await this.#redis.send("XACK", stream, this.#settings.group, ...ids);
    }
  }

  async #claimIdleEntries(): Promise<StreamEntry[]> {
    const { streams, group } = this.#settings;
    if (this.#cursors.size === 0 && performance.now() >= this.#nextScanAt) {
      for (const stream of streams) this.#cursors.set(stream, "0-0");
    }
    const entries: StreamEntry[] = [];
    for (const [stream, startId] of this.#cursors) {
      const args = [stream, group, CONSUMER_NAME, MIN_IDLE_MS, startId, "COUNT", BATCH_SIZE];
      const [cursor, rows, trimmed = []] = (await this.#redis.send("XAUTOCLAIM", ...args)) as AutoClaimReply;
      if (trimmed.length > 0) this.#onTrimmed(stream, trimmed.length);
      entries.push(...parseRows(stream, rows));
      if (cursor === "0-0") this.#cursors.delete(stream);
      else this.#cursors.set(stream, cursor);
      this.#nextScanAt = performance.now() + BLOCK_MS;
    }
    return entries;
  }
}

function parseRows(stream: string, rows: Rows): StreamEntry[] {
  return rows.flatMap((row) => (row ? [{ stream, id: row[0], fields: row[1] ?? [] }] : []));
}
