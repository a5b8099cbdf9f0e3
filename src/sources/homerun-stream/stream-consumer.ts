import { setTimeout as sleep } from "node:timers/promises";
import type { Secret } from "../../common/secret.ts";
import type { Notification } from "../../model/notification.ts";
import { RedisConnection, RedisReplyError } from "../../redis/connection.ts";
import { formatRedisError, KEY_FIELD, ROOT_PATH } from "../../redis/homerun-schema.ts";
import { parseMessage } from "../message/parser.ts";
import { parseJson } from "../parse-json.ts";
import { PayloadError } from "../payload.ts";
import type { Consumer, ConsumerContext } from "../source-type.ts";
import { ConsumerGroup, type ConsumerGroupSettings, type StreamEntry } from "./consumer-group.ts";

export interface StreamSettings extends ConsumerGroupSettings {
  readonly source: string;
  readonly url: Secret;
}

const TIMEOUT_MS = 5000;
const RECONNECT_DELAY_MS = 1000;
const LOG_INTERVAL_MS = 10_000;

/** Enqueues the messages of homerun's streams, and acknowledges each entry after it is stored. */
export class StreamConsumer implements Consumer {
  readonly #settings: StreamSettings;
  #abortController = new AbortController();
  #runPromise = Promise.resolve();

  constructor(settings: StreamSettings) {
    this.#settings = settings;
  }

  start(context: ConsumerContext): void {
    // A reload can restart a stopped consumer.
    this.#abortController = new AbortController();
    this.#runPromise = this.#run(context, this.#abortController.signal);
  }

  stop(): Promise<void> {
    this.#abortController.abort();
    return this.#runPromise;
  }

  async #run(context: ConsumerContext, signal: AbortSignal): Promise<void> {
    const { source, url } = this.#settings;
    const { log } = context;
    const redis = new RedisConnection(url, { timeoutMs: TIMEOUT_MS });
    const group = new ConsumerGroup(redis, this.#settings, (stream, count) => {
      log.error({ source, stream, count }, "messages were trimmed from the stream before they were stored");
    });
    // The connection stays open until the entries that are being stored are acknowledged.
    let isStoring = false;
    signal.addEventListener("abort", () => isStoring || redis.close());
    let nextLogAt = 0;
    let lastError: string | undefined = "not yet connected";
    while (!signal.aborted) {
      try {
        if (lastError) {
          await redis.connect();
          await group.join();
          await redis.send("JSON.GET", "alertyg-probe", ROOT_PATH).catch((error: Error) => {
            if (!error.message.startsWith("NOPERM")) throw error;
          });
          log.info({ source }, "reading the streams");
          lastError = undefined;
        }
        const entries = await group.readEntries();
        isStoring = true;
        const failure = await this.#storeEntries(entries, redis, group, context);
        if (failure && performance.now() >= nextLogAt) {
          nextLogAt = performance.now() + LOG_INTERVAL_MS;
          log.error({ source }, `an entry will be read again: ${formatRedisError(failure)}`);
        }
      } catch (error) {
        const reason = formatRedisError(error as Error);
        if (reason !== lastError && !signal.aborted)
          log.error({ source }, `cannot read the streams: ${reason}`);
        lastError = reason;
        await sleep(RECONNECT_DELAY_MS, undefined, { signal }).catch(() => {});
      }
      isStoring = false;
    }
    redis.close();
  }

  /** Returns the error of the first entry that failed, if any. */
  async #storeEntries(
    entries: readonly StreamEntry[],
    redis: RedisConnection,
    group: ConsumerGroup,
    context: ConsumerContext,
  ): Promise<Error | undefined> {
    // An unacknowledged entry is claimed again later, and does not block other entries.
    const results = await Promise.allSettled(
      entries.map(async (entry) => this.#enqueueEntry(entry, await this.#readEntry(entry, redis), context)),
    );
    const shouldAcknowledge = results.map((result) => result.status === "fulfilled" && result.value);
    await group.acknowledge(entries.filter((_, index) => shouldAcknowledge[index]));
    return results.find((result) => result.status === "rejected")?.reason;
  }

  /** Returns whether to acknowledge the entry. Updates the same metrics as an HTTP request. */
  async #enqueueEntry(
    { stream, id }: StreamEntry,
    message: Notification | string,
    { enqueue, log, metrics }: ConsumerContext,
  ): Promise<boolean> {
    if (typeof message === "string") {
      metrics.rejected.invalid_payload.inc();
      log.warn({ source: this.#settings.source, stream, entry: id }, `skipped an entry: ${message}`);
      return true;
    }
    const { status } = await enqueue(message);
    if (status === "full") metrics.rejected.queue_full.inc();
    else if (status !== "ignored") metrics.received.inc();
    return status !== "full";
  }

  /** Returns the entry's notification, or the reason why the entry is permanently invalid. */
  async #readEntry(
    { stream, id, fields }: StreamEntry,
    redis: RedisConnection,
  ): Promise<Notification | string> {
    const key = fields.find((_, index) => index % 2 === 1 && fields[index - 1] === KEY_FIELD);
    if (key === undefined) return `it has no ${KEY_FIELD}`;
    try {
      const document = (await redis.send("JSON.GET", key, ROOT_PATH)) as string | null;
      if (document === null) return "its document does not exist";
      // The entry id is the sender id, so an entry that is read twice is deduplicated.
      return parseMessage(parseJson(Buffer.from(document)), this.#settings.source, `${stream} ${id}`);
    } catch (error) {
      if (error instanceof PayloadError) return error.message;
      const isWrongType = error instanceof RedisReplyError && /wrong ?(redis )?type/i.test(error.message);
      if (isWrongType) return "the value of its key is not a JSON document";
      throw error;
    }
  }
}
