import { randomBytes } from "node:crypto";
import {
  type LuaScript,
  type RedisArgument,
  type RedisConnection,
  TIMEOUT_MESSAGE,
} from "../../redis/connection.ts";
import { StoreError } from "../store-error.ts";

/** Runs the store's scripts, and tracks the server's clock from their replies. Rejects with a `StoreError`. */
export class ScriptClient {
  readonly replicaId = randomBytes(9).toString("base64url");
  readonly prefix: string;
  readonly #connection: RedisConnection;
  #sequenceNumber = 0;
  /** Until the first reply, this value puts every deadline in the far future. */
  #clockOffsetMs = Number.MAX_SAFE_INTEGER / 2;

  constructor(connection: RedisConnection, prefix: string) {
    this.#connection = connection;
    this.prefix = prefix;
  }

  /** An upper bound on the server's current time. */
  get serverTimeMs(): number {
    return Math.ceil(performance.now() + this.#clockOffsetMs);
  }

  async runScript<Result>(script: LuaScript, args: readonly RedisArgument[] = []): Promise<Result> {
    const sentAt = performance.now();
    const reply = await this.#connection
      .runScript(script, [this.prefix, ...args])
      .catch(throwUnavailableError);
    const [serverTimeMs, result] = reply as [number, Result?];
    this.#clockOffsetMs = serverTimeMs - sentAt;
    if (result === undefined) throw createUnavailableError(TIMEOUT_MESSAGE);
    return result;
  }

  /** For scripts that include `write-guard.lua`. */
  runWriteScript<Result>(script: LuaScript, args: readonly RedisArgument[]): Promise<Result> {
    const deadline = this.serverTimeMs + this.#connection.getTimeoutMs(args);
    return this.runScript(script, [this.replicaId, ++this.#sequenceNumber, deadline, ...args]);
  }

  sendCommand(command: string, args: RedisArgument[]): Promise<unknown> {
    return this.#connection.call(command, args).catch(throwUnavailableError);
  }
}

export function createUnavailableError(reason: string): StoreError {
  return new StoreError(`Redis is unavailable: ${reason}`);
}

function throwUnavailableError({ message }: Error): never {
  throw createUnavailableError(message);
}

/** Encodes a list for `nextList` in `common.lua`. */
export function encodeList(items: readonly RedisArgument[]): RedisArgument[] {
  return [items.length, ...items];
}
