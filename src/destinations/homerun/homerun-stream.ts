import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Secret } from "../../common/secret.ts";
import { RedisConnection, RedisReplyError, TIMEOUT_MESSAGE } from "../../redis/connection.ts";
import { formatRedisError, KEY_FIELD, MAX_STREAM_LENGTH, ROOT_PATH } from "../../redis/homerun-schema.ts";
import { validateRedisUrl } from "../../redis/url.ts";
import type { Sender } from "../destination.ts";
import { defineDestinationType } from "../destination-type.ts";
import { HOMERUN_PROPERTIES } from "./homerun-format.ts";

/** `Destination` has no close method, so the connection is closed after this idle time. */
const IDLE_TIMEOUT_MS = 1000;
const PERMANENT_ERROR = /^(WRONGPASS|NOAUTH|NOPERM|WRONGTYPE|ERR (unknown command|DB index))/;

export const homerunStream = defineDestinationType({
  name: "homerun_stream",
  shape: { stream: z.string().trim().min(1, "expected a name") },
  secrets: { redis_url: { isRequired: true, validate: validateRedisUrl } },
  validateMention: () => "a homerun message cannot mention anyone",
  create: ({ redis_url, stream }) => ({ ...HOMERUN_PROPERTIES, send: createStreamSender(redis_url, stream) }),
});

function createStreamSender(url: Secret, stream: string): Sender {
  let connection: RedisConnection | undefined;
  let timer: NodeJS.Timeout | undefined;
  const close = (): void => {
    connection?.close(TIMEOUT_MESSAGE);
    connection = undefined;
  };
  const closeAfter = (delayMs: number): void => {
    clearTimeout(timer);
    timer = setTimeout(close, delayMs);
  };
  return async ({ body, timeoutMs, onRequestSent, signal }) => {
    signal?.addEventListener("abort", close);
    connection ??= new RedisConnection(url, { timeoutMs });
    const activeConnection = connection;
    closeAfter(timeoutMs);
    try {
      const message = JSON.parse(body) as { system?: unknown; timestamp?: unknown };
      const key = `${randomUUID()}-${message.system ?? ""}`;
      const seconds = Math.floor((Date.parse(String(message.timestamp)) || Date.now()) / 1000);
      const json = JSON.stringify({ ...message, timestamp_unix: seconds });
      await activeConnection.connect();
      await activeConnection.send("JSON.SET", key, ROOT_PATH, json);
      onRequestSent();
      await activeConnection.send("XADD", stream, "MAXLEN", MAX_STREAM_LENGTH, "*", KEY_FIELD, key);
      return { kind: "sent" };
    } catch (error) {
      const reason = formatRedisError(error as Error);
      const isPermanent = error instanceof RedisReplyError && PERMANENT_ERROR.test(error.message);
      return isPermanent ? { kind: "rejected", reason, scope: "destination" } : { kind: "retry", reason };
    } finally {
      signal?.removeEventListener("abort", close);
      closeAfter(IDLE_TIMEOUT_MS);
    }
  };
}
