import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { StartupError } from "../../common/startup-error.ts";
import { queryNumber } from "./query.ts";

export const DATABASE_FILE_NAME = "alertyg.db";

/** Migration n upgrades the schema from version n to n + 1. A released migration must never change. */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE deliveries (
     id INTEGER PRIMARY KEY,
     destination TEXT NOT NULL,
     group_key TEXT NOT NULL,
     state TEXT NOT NULL,
     accepted_at INTEGER NOT NULL,
     updated_at INTEGER NOT NULL,
     rank INTEGER NOT NULL,
     alerts INTEGER NOT NULL,
     bytes INTEGER NOT NULL,
     record TEXT NOT NULL
   );
   CREATE INDEX dead_letters ON deliveries (id) WHERE state = 'dead';
   CREATE TABLE bodies (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
   CREATE TABLE memos (id INTEGER PRIMARY KEY, entries TEXT NOT NULL);
   CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;`,
];

// Long enough for an exiting process to release the lock.
const LOCK_TIMEOUT_MS = 1000;
const WAL_LIMIT_BYTES = 16 * 1024 * 1024;

// Primary result codes: https://www.sqlite.org/rescode.html
const SQLITE_BUSY = 5;
const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;

/** Opens the database with an exclusive lock and migrates it. Without `dataDir`, the database is in memory. */
export function openDatabase(dataDir: string | undefined): DatabaseSync {
  if (dataDir === undefined) {
    const database = new DatabaseSync(":memory:");
    database.exec(MIGRATIONS.join(""));
    return database;
  }
  const directory = resolve(dataDir);
  let database: DatabaseSync | undefined;
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    database = new DatabaseSync(join(directory, DATABASE_FILE_NAME), { timeout: LOCK_TIMEOUT_MS });
    database.exec("PRAGMA locking_mode = EXCLUSIVE");
    const version = queryNumber(database, "PRAGMA user_version");
    if (version > MIGRATIONS.length) {
      throw new StartupError(
        `data_dir ${directory} has schema version ${version}, from a newer alertyG; this release supports up to ` +
          `version ${MIGRATIONS.length}. Run the newer release, or use another data_dir`,
      );
    }
    database.exec("PRAGMA journal_mode = WAL");
    database.exec("PRAGMA synchronous = FULL");
    // On macOS, a plain fsync does not flush the drive's cache.
    database.exec("PRAGMA fullfsync = ON");
    // A container's root file system, including /tmp, may be read-only.
    database.exec("PRAGMA temp_store = MEMORY");
    // The cache is small because each commit traverses it, and the kernel also caches the file.
    database.exec("PRAGMA cache_size = -1000");
    database.exec(`PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
    // Writing the version, even an unchanged one, acquires the lock and verifies that the file is writable.
    database.exec(
      `BEGIN; ${MIGRATIONS.slice(version).join("")} PRAGMA user_version = ${MIGRATIONS.length}; COMMIT`,
    );
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof StartupError) throw error;
    throw new StartupError(formatOpenError(error as Error, directory));
  }
}

function formatOpenError({ errcode = 0, message }: Error & { errcode?: number }, directory: string): string {
  // The low byte of an extended result code is its primary code.
  const code = errcode & 0xff;
  if (code === SQLITE_BUSY) {
    return `data_dir ${directory} is in use by another alertyG. Stop that process, or use another data_dir`;
  }
  if (code === SQLITE_NOTADB || code === SQLITE_CORRUPT) {
    return `data_dir ${directory} contains a corrupt ${DATABASE_FILE_NAME} (${message}). Move that file to start with an empty store`;
  }
  return `data_dir ${directory} cannot be written (${message}). Check its owner, its mount and the free space`;
}
