import { RedisReplyError } from "./connection.ts";

// homerun's library stores a message as a JSON document, and then adds a stream entry that contains only its key.
export const KEY_FIELD = "messageID";
export const ROOT_PATH = ".";
export const MAX_STREAM_LENGTH = 10_000;

/** Returns the error's message, or advice if the server lacks the JSON commands. */
export function formatRedisError(error: Error): string {
  if (!(error instanceof RedisReplyError) || !/unknown command.*json\./i.test(error.message))
    return error.message;
  return (
    "the server has no JSON commands, which homerun's streams need; " +
    "use Redis 8, Redis Stack, or Valkey with valkey-json"
  );
}
