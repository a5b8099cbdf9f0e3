import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Alertyg, type AlertygOptions } from "../../test/support/alertyg.ts";
import { formatCount } from "../benchmark.ts";
import { readCpuMs, readMemoryMb } from "../resource-usage.ts";

export const MEMORY_LIMIT_MB = 1000;
const IMAGE_NODE_FLAGS =
  readFileSync(new URL("../../Dockerfile", import.meta.url), "utf8").match(/(?<=^ENTRYPOINT .*")--[^"]+/gm) ??
  [];
const MEMORY_CHECK_INTERVAL_MS = 50;

export interface StressRun {
  /** Closes `resource` when the case ends. */
  use<Resource extends { close(): unknown }>(resource: Resource): Resource;
  /** Prints a line of the table. Each check that is false is named there, and fails the run. */
  report(description: string, result: string, checks: Record<string, boolean>): void;
  readonly soakMs: number;
}

export type StressCase = (run: StressRun) => Promise<void>;

/** Runs as in a container: with the image's Node.js flags, and killed if it exceeds `MEMORY_LIMIT_MB`. */
export class MemoryLimitedAlertyg extends Alertyg {
  #memoryTimer: NodeJS.Timeout | undefined;

  constructor(options: AlertygOptions) {
    super({ ...options, nodeFlags: [...IMAGE_NODE_FLAGS, ...(options.nodeFlags ?? [])] });
  }

  override async start(changes?: Partial<AlertygOptions>): Promise<this> {
    clearInterval(this.#memoryTimer);
    await super.start(changes);
    this.#memoryTimer = setInterval(() => {
      if (!this.isAlive || !(this.memory.now > MEMORY_LIMIT_MB)) return;
      this.process.stderr += `Killed at ${formatCount(this.memory.now)} MB\n`;
      void this.kill();
    }, MEMORY_CHECK_INTERVAL_MS);
    return this;
  }

  get isAlive(): boolean {
    return statSync(`/proc/${this.process.pid}`, { throwIfNoEntry: false }) !== undefined;
  }

  get memory(): { now: number; peak: number } {
    return readMemoryMb(this.process.pid);
  }

  get cpuMs(): number {
    return readCpuMs(this.process.pid);
  }

  get openFileCount(): number {
    return readdirSync(`/proc/${this.process.pid}/fd`).length;
  }

  get storeMb(): number {
    return (
      readdirSync(this.dataDir).reduce((sum, name) => sum + statSync(join(this.dataDir, name)).size, 0) / 1e6
    );
  }

  override close(): Promise<void> {
    clearInterval(this.#memoryTimer);
    if (this.process.exit) console.error(this.process.output.slice(-2000));
    return super.close();
  }
}

/** Like "3 × 202, 1 × 503". */
export function formatValueCounts(values: readonly (string | number)[]): string {
  const counts = new Map<string | number, number>();
  for (const value of values.toSorted()) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].map(([value, occurrences]) => `${formatCount(occurrences)} × ${value}`).join(", ");
}
