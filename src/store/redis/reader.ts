import type { QueueStats } from "../queue-store.ts";
import type { DeliveryMetadata, DeliveryPayload } from "../stored-delivery.ts";
import { loadScript } from "./load-script.ts";
import { RequestBatcher } from "./request-batcher.ts";
import { decodeMetadata, type EncodedMetadata, LEASE_ID_INDEX } from "./schema.ts";
import type { ScriptClient } from "./script-client.ts";

const QUEUE_STATS_SCRIPT = loadScript("get-queue-stats");
const SCAN_WAITING_SCRIPT = loadScript("scan-waiting");
const LIST_ORPHANED_SCRIPT = loadScript("list-orphaned");

type Values = (string | null)[];
type QueueStatsReply = [
  queues: [destination: string, groupCount: number, bytes: number, oldestAcceptedAt: number][],
  deadLetterCounts: string[],
];
type ScanPage = [nextCursor: string, metadataJson: string];

/** The store's reads. Reads of payloads or TTL values in one event-loop iteration share a request. */
export class RedisReader {
  readonly #client: ScriptClient;
  // These use plain commands, because Lua copies and hashes every string that a script returns.
  readonly #payloadBatcher: RequestBatcher<Values>;
  readonly #ttlBatcher: RequestBatcher<Values>;

  constructor(client: ScriptClient) {
    this.#client = client;
    this.#payloadBatcher = createMultiGetBatcher(client, "HMGET", `${client.prefix}deliveries`);
    this.#ttlBatcher = createMultiGetBatcher(client, "MGET");
  }

  async getPayloads(ids: readonly number[]): Promise<(DeliveryPayload | undefined)[]> {
    if (ids.length === 0) return [];
    const values = await this.#payloadBatcher.add(ids.flatMap((id) => [`${id}b`, `${id}r`]));
    return ids.map((_, index) => {
      const [body, record] = [values[2 * index], values[2 * index + 1]];
      return body === null ? undefined : ({ body, record } as DeliveryPayload);
    });
  }

  async getTtlValues(keys: readonly string[]): Promise<(string | undefined)[]> {
    if (keys.length === 0) return [];
    const values = await this.#ttlBatcher.add(keys.map((key) => `${this.#client.prefix}memo:${key}`));
    return values.map((value) => value ?? undefined);
  }

  async getQueueStats(): Promise<Map<string, QueueStats>> {
    const [queues, deadLetterCounts] = await this.#client.runScript<QueueStatsReply>(QUEUE_STATS_SCRIPT);
    const stats = new Map<string, QueueStats>();
    for (const [destination, groupCount, bytes, oldestAcceptedAt] of queues) {
      stats.set(destination, { groupCount, bytes, deadLetterCount: 0, oldestAcceptedAt });
    }
    for (let index = 0; index < deadLetterCounts.length; index += 2) {
      const destination = deadLetterCounts[index] as string;
      const queue = stats.get(destination) ?? { groupCount: 0, bytes: 0, oldestAcceptedAt: undefined };
      stats.set(destination, { ...queue, deadLetterCount: Number(deadLetterCounts[index + 1]) });
    }
    return stats;
  }

  listOrphanedDestinations(): Promise<string[]> {
    return this.#client.runScript(LIST_ORPHANED_SCRIPT);
  }

  /**
   * Returns the deliveries that were waiting when the lease was acquired, by ascending id.
   * Later deliveries are excluded, because they arrive through the session's event stream.
   */
  async listWaitingBeforeLease(
    leaseId: string,
    destinations: readonly string[],
  ): Promise<DeliveryMetadata[]> {
    // ZSCAN can return a member more than once.
    const deliveriesById = new Map<number, DeliveryMetadata>();
    const scans = destinations.map((destination): [string, cursor: string] => [destination, "0"]);
    while (scans.length > 0) {
      const pages = await this.#client.runScript<ScanPage[]>(SCAN_WAITING_SCRIPT, scans.flat());
      for (const [index, [destination]] of scans.splice(0, pages.length).entries()) {
        const [nextCursor, metadataJson] = pages[index] as ScanPage;
        if (nextCursor !== "0") scans.push([destination, nextCursor]);
        for (const encoded of JSON.parse(metadataJson) as EncodedMetadata[]) {
          const delivery = decodeMetadata(encoded);
          if (encoded[LEASE_ID_INDEX] !== leaseId) deliveriesById.set(delivery.id, delivery);
        }
      }
    }
    return [...deliveriesById.values()].sort((left, right) => left.id - right.id);
  }
}

/** Appends the names of all calls to `args`. `command` must return one value for each name. */
function createMultiGetBatcher(client: ScriptClient, command: string, ...args: string[]) {
  return new RequestBatcher<Values>(async (calls) => {
    const values = (await client.sendCommand(command, [args, ...calls].flat())) as Values;
    return calls.map((names) => values.splice(0, names.length));
  });
}
