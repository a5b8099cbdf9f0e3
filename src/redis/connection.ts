import { isIP } from "node:net";
import type { Redis } from "ioredis";
import type { Secret } from "../common/secret.ts";
import { ResponseTimeout } from "./response-timeout.ts";
import { parseRedisUrl } from "./url.ts";

export type RedisArgument = string | number | Buffer;
export type SendCommand = (command: string, ...args: RedisArgument[]) => Promise<unknown>;

export interface LuaScript {
  readonly name: string;
  readonly source: string;
}

export interface ConnectionOptions {
  /** Disconnects if the server sends no data for this long while a request is pending. Large requests extend it. */
  readonly timeoutMs: number;
  /** Runs on each new connection before any other command. If it rejects, the connection fails. */
  readonly onConnect?: (send: SendCommand) => Promise<void>;
  readonly onDisconnect?: (error: Error) => void;
}

/** An error reply from the server. After any other error, it is unknown whether the command ran. */
export class RedisReplyError extends Error {}

export const TIMEOUT_MESSAGE = "the request timed out";
const CONNECTION_LOST_MESSAGE = "the connection was lost";

/**
 * One connection to Redis, with no offline queue and no retries. While it is disconnected, commands fail
 * immediately, and the caller decides when to reconnect. Its errors contain no password or command argument.
 */
export class RedisConnection {
  readonly #url: Secret;
  readonly #options: ConnectionOptions;
  readonly #responseTimeout: ResponseTimeout;
  /** Set while connecting or connected. */
  #client: Redis | undefined;
  #isConnected = false;
  #connectPromise: Promise<void> | undefined;
  #lastError = new Error("not connected");
  #isClosed = false;

  constructor(url: Secret, options: ConnectionOptions) {
    this.#url = url;
    this.#options = options;
    this.#responseTimeout = new ResponseTimeout(options.timeoutMs, () =>
      this.disconnect(new Error(TIMEOUT_MESSAGE)),
    );
  }

  get isConnected(): boolean {
    return this.#isConnected;
  }

  /** Makes one connection attempt, unless already connected. */
  async connect(): Promise<void> {
    if (this.#isConnected) return;
    this.#connectPromise ??= this.#openClient().finally(() => {
      this.#connectPromise = undefined;
    });
    await this.#connectPromise;
  }

  readonly send: SendCommand = (command, ...args) => this.call(command, args);

  /** Like `send`, for argument lists that are too long to spread. */
  call(command: string, args: RedisArgument[]): Promise<unknown> {
    return this.#runCommand((client) => client.call(command, args), args);
  }

  /** Passes `args` as ARGV, with no KEYS. */
  runScript({ name, source }: LuaScript, args: readonly RedisArgument[]): Promise<unknown> {
    return this.#runCommand((client) => {
      if (!(name in client)) client.defineCommand(name, { lua: source, numberOfKeys: 0 });
      return Reflect.get(client, name).call(client, args);
    }, args);
  }

  /** Returns the response timeout for a command with these arguments. */
  getTimeoutMs(args: readonly RedisArgument[]): number {
    return this.#responseTimeout.getTimeoutMs(getArgumentBytes(args));
  }

  /** Commands reject with `error` until the next successful `connect`. */
  disconnect(error: Error): void {
    const [client, wasConnected] = [this.#client, this.#isConnected];
    if (!client) return;
    this.#client = undefined;
    this.#isConnected = false;
    this.#lastError = error;
    client.disconnect();
    if (wasConnected) this.#options.onDisconnect?.(error);
  }

  /** Disconnects permanently. */
  close(reason = "the connection is closed"): void {
    this.#isClosed = true;
    this.#lastError = new Error(reason);
    this.disconnect(this.#lastError);
  }

  #runCommand(run: (client: Redis) => Promise<unknown>, args: readonly RedisArgument[]): Promise<unknown> {
    const client = this.#isConnected && this.#client;
    if (!client) return Promise.reject(this.#lastError);
    return this.#waitForReply(client, run(client), getArgumentBytes(args));
  }

  async #waitForReply(client: Redis, reply: Promise<unknown>, bytes = 0): Promise<unknown> {
    try {
      return await this.#responseTimeout.waitForResponse(reply, bytes);
    } catch (error) {
      const replyError = toReplyError(error as Error);
      // READONLY follows a failover, and only a new connection reaches the new primary.
      if (!replyError || replyError.message.includes("READONLY")) {
        this.#disconnectIfCurrent(client, replyError ?? new Error(CONNECTION_LOST_MESSAGE));
      }
      throw replyError ?? this.#lastError;
    }
  }

  #disconnectIfCurrent(client: Redis, error: Error): void {
    if (client === this.#client) this.disconnect(error);
  }

  async #openClient(): Promise<void> {
    const { Redis } = await import("ioredis");
    if (this.#isClosed) throw this.#lastError;
    const { host, port, db, username, password, isTls } = parseRedisUrl(this.#url.reveal());
    const client = new Redis({
      host,
      port,
      tls: isTls ? { servername: isIP(host) ? undefined : host } : undefined,
      protocol: 2,
      lazyConnect: true,
      connectTimeout: 0,
      disconnectTimeout: 0,
      retryStrategy: null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      disableClientInfo: true,
    });
    this.#client = client;
    client.on("error", (error: NodeJS.ErrnoException) =>
      this.#disconnectIfCurrent(client, toReplyError(error) ?? new Error(error.message || error.code)),
    );
    client.on("end", () => this.#disconnectIfCurrent(client, new Error(CONNECTION_LOST_MESSAGE)));
    const send: SendCommand = (command, ...args) => this.#waitForReply(client, client.call(command, args));
    try {
      await this.#waitForReply(client, client.connect());
      client.stream.on("data", () => this.#responseTimeout.resetTimer());
      // ioredis would print a warning for an unneeded password, and would use database 0 if SELECT fails.
      if (password)
        await send("AUTH", ...(username ? [username] : []), password).catch(ignoreUnneededPassword);
      await (db === 0 ? send("PING") : send("SELECT", db));
      await this.#options.onConnect?.(send);
    } catch (error) {
      this.#disconnectIfCurrent(client, error as Error);
    }
    if (client !== this.#client) throw this.#lastError;
    this.#isConnected = true;
  }
}

/** An estimate, which counts a string's UTF-16 code units and ignores numbers. */
export function getArgumentBytes(args: readonly RedisArgument[]): number {
  let bytes = 0;
  for (const arg of args) if (typeof arg !== "number") bytes += arg.length;
  return bytes;
}

/**
 * Ignores the AUTH error of a server without `requirepass`, so that clients can be given the password first.
 * Redis has no error code for this case.
 */
function ignoreUnneededPassword(error: Error): void {
  if (!error.message.includes("without any password configured")) throw error;
}

/** Removes the command's arguments, which ioredis attaches to errors and Redis quotes for an unknown command. */
function toReplyError({ name, message }: Error): RedisReplyError | undefined {
  if (name !== "ReplyError") return undefined;
  return new RedisReplyError(message.replace(/,? with args beginning with.*/s, ""));
}
