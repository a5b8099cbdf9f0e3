import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { ChildProcessHandle } from "./child-process.ts";
import { findFreePort } from "./loopback.ts";

const DURABLE_SETTINGS = { appendonly: "yes", appendfsync: "always", save: "" };

/** A real redis-server on loopback, which keeps its port and its data across restarts. */
export class RedisServer {
  readonly #directory = mkdtempSync(join(tmpdir(), "redis-"));
  readonly #program: string;
  readonly #settings: Record<string, string | string[]>;
  #child: ChildProcessHandle | undefined;
  port = 0;

  /** `settings` override `DURABLE_SETTINGS`. */
  constructor(program: string, settings: Record<string, string | string[]> = {}) {
    this.#program = program;
    this.#settings = { ...DURABLE_SETTINGS, ...settings };
  }

  get url(): string {
    return `redis://127.0.0.1:${this.port}`;
  }

  get process(): ChildProcessHandle {
    if (!this.#child) throw new Error("Redis was never started");
    return this.#child;
  }

  async start(): Promise<this> {
    this.port ||= await findFreePort();
    const settings = { bind: "127.0.0.1", port: `${this.port}`, ...this.#settings };
    const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value].flat());
    const child = new ChildProcessHandle([this.#program, ...flags], { cwd: this.#directory });
    this.#child = child;
    await child.waitUntil("Redis to be ready", () => /ready to accept connections/i.test(child.output));
    return this;
  }

  async kill(): Promise<void> {
    await this.#child?.sendSignal("SIGKILL");
  }

  /** Runs one command on a new connection. */
  async call(command: string, ...args: (string | number | Buffer)[]) {
    const password = this.#settings.requirepass as string | undefined;
    const client = new Redis({
      host: "127.0.0.1",
      port: this.port,
      password,
      protocol: 2,
      retryStrategy: null,
      enableReadyCheck: false,
      disableClientInfo: true,
    });
    try {
      return await client.call(command, args);
    } finally {
      client.disconnect();
    }
  }

  async getUsedMemoryBytes(): Promise<number> {
    return Number(/used_memory:(\d+)/.exec(`${await this.call("INFO", "memory")}`)?.[1]);
  }

  async close(): Promise<void> {
    await this.kill();
    rmSync(this.#directory, { recursive: true, force: true });
  }
}
