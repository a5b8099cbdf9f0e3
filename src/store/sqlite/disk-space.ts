import { statfsSync } from "node:fs";
import type { DatabaseSync } from "node:sqlite";
import { type PreparedQuery, prepareQuery } from "./query.ts";

const MEBIBYTE = 1024 * 1024;
/** History is deleted while the free space is below a threshold: half of the disk, clamped to this range. */
const MIN_THRESHOLD_BYTES = 32 * MEBIBYTE;
const MAX_THRESHOLD_BYTES = 64 * MEBIBYTE;
/** Reserved for recording the results of attempts. Without it, a queue on a full disk could never shrink. */
const RESERVE_BYTES = 16 * MEBIBYTE;
/** A queue up to this size may use the reserve, so that healthy destinations still get their alerts. */
const SMALL_QUEUE_BYTES = 256 * 1024;
const UNBOUNDED = { totalBytes: Number.POSITIVE_INFINITY, freeBytes: Number.POSITIVE_INFINITY };

/** Prevents the store from filling its disk, because SQLite cannot even delete rows on a full disk. */
export class DiskSpaceGuard {
  readonly #path: string | null;
  readonly #freePageBytes: PreparedQuery<[number]>;
  #thresholdBytes = 0;
  /** Includes the database's free pages. */
  #freeBytes = 0;
  /** Allocated since the last measurement. */
  #allocatedBytes = 0;

  constructor(database: DatabaseSync) {
    this.#path = database.location();
    this.#freePageBytes = prepareQuery(
      database,
      "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
    );
    this.#measureFreeSpace();
  }

  /** Returns the number of bytes of history to delete. */
  getDeficitBytes(): number {
    this.#measureFreeSpace();
    return Math.max(0, this.#thresholdBytes - this.#freeBytes);
  }

  /** Returns whether a queue of `queuedBytes` may grow by a body of `bytes`. */
  tryReserve(bytes: number, queuedBytes: number): boolean {
    if (this.#allocatedBytes > MEBIBYTE) this.#measureFreeSpace();
    // A body is written twice: to the write-ahead log, and then to the database file.
    const allocatedBytes = this.#allocatedBytes + 2 * bytes;
    const usesReserve = this.#freeBytes - allocatedBytes < RESERVE_BYTES;
    if (usesReserve && queuedBytes + bytes > SMALL_QUEUE_BYTES) return false;
    this.#allocatedBytes = allocatedBytes;
    return true;
  }

  formatWarning(): string {
    const formatBytes = (bytes: number): string => `${Math.floor(bytes / MEBIBYTE)} MiB`;
    return (
      `data_dir's disk is nearly full: ${formatBytes(this.#freeBytes)} free, below ${formatBytes(this.#thresholdBytes)}; ` +
      `deleting the oldest history. Below ${formatBytes(RESERVE_BYTES)}, large queues reject notifications`
    );
  }

  #measureFreeSpace(): void {
    const { totalBytes, freeBytes } = this.#statFileSystem();
    this.#allocatedBytes = 0;
    this.#thresholdBytes = Math.min(Math.max(totalBytes / 2, MIN_THRESHOLD_BYTES), MAX_THRESHOLD_BYTES);
    this.#freeBytes = freeBytes + (this.#freePageBytes.get()?.[0] ?? 0);
  }

  /** An in-memory database and some network file systems have no known size, and are treated as unbounded. */
  #statFileSystem(): { totalBytes: number; freeBytes: number } {
    if (this.#path === null) return UNBOUNDED;
    try {
      const { blocks, bavail, bsize } = statfsSync(this.#path);
      return blocks > 0 ? { totalBytes: blocks * bsize, freeBytes: bavail * bsize } : UNBOUNDED;
    } catch {
      return UNBOUNDED;
    }
  }
}
