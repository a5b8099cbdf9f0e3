import type { DatabaseSync } from "node:sqlite";
import type { Logger } from "../../common/logger.ts";
import { type Batch, Batcher } from "../batcher.ts";
import { StoreError } from "../store-error.ts";

export interface SqliteWriterOptions {
  readonly log: Logger;
  /** Runs last in each transaction. */
  readonly beforeCommit: () => void;
  readonly afterCommit: () => void;
  /** Must reload the in-memory state from the database. */
  readonly afterRollback: () => void;
}

type Operation<Result = unknown> = (now: number) => Result;

const PROBE_INTERVAL_MS = 250;
const PROBE_BYTES = 64 * 1024;

/** Runs the writes of one event-loop iteration in one transaction, so that they share one sync to disk. */
export class SqliteWriter {
  readonly #database: DatabaseSync;
  readonly #options: SqliteWriterOptions;
  readonly #batcher = new Batcher<Operation, unknown>((batch) => this.#runTransaction(batch));
  /** Set from a failed write until a probe succeeds. */
  #failure: StoreError | undefined;
  #probeTimer: NodeJS.Timeout | undefined;

  constructor(database: DatabaseSync, options: SqliteWriterOptions) {
    this.#database = database;
    this.#options = options;
  }

  get isAvailable(): boolean {
    return this.#failure === undefined && this.#database.isOpen;
  }

  write<Result>(operation: Operation<Result>): Promise<Result> {
    if (!this.#database.isOpen) return Promise.reject(new StoreError("the store is closed"));
    if (this.#failure) return Promise.reject(this.#failure);
    return this.#batcher.add(operation) as Promise<Result>;
  }

  close(): void {
    void this.#batcher.flush();
    clearInterval(this.#probeTimer);
    if (this.#database.isOpen) this.#database.close();
  }

  #runTransaction(batch: Batch<Operation, unknown>): void {
    const now = Date.now();
    let results: unknown[];
    try {
      this.#database.exec("BEGIN");
      results = batch.items.map((operation) => operation(now));
      this.#options.beforeCommit();
      this.#database.exec("COMMIT");
    } catch (error) {
      const failure = new StoreError(`the store cannot write: ${(error as Error).message}`);
      batch.reject(failure);
      this.#handleFailure(failure);
      return;
    }
    this.#options.afterCommit();
    batch.resolve(results);
  }

  #handleFailure(failure: StoreError): void {
    if (this.#database.isTransaction) this.#database.exec("ROLLBACK");
    this.#options.afterRollback();
    this.#failure = failure;
    this.#options.log.error(`${failure.message}; rejecting notifications with 503 until it recovers`);
    this.#probeTimer = setInterval(() => this.#probeWrite(), PROBE_INTERVAL_MS).unref();
  }

  #probeWrite(): void {
    try {
      this.#database.exec(`REPLACE INTO facts VALUES ('probe', randomblob(${PROBE_BYTES}))`);
      this.#database.exec("PRAGMA wal_checkpoint(RESTART)");
      this.#database.exec("DELETE FROM facts WHERE name = 'probe'");
    } catch {
      return;
    }
    clearInterval(this.#probeTimer);
    this.#failure = undefined;
    this.#options.log.info("the store can write again");
  }
}
