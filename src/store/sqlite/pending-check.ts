import { statSync } from "node:fs";
import { resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { StartupError } from "../../common/startup-error.ts";
import { DATABASE_FILE_NAME } from "./database.ts";
import { queryNumber } from "./query.ts";

/** With Redis as the store, nothing would send the deliveries in `dataDir`. Creates, locks and modifies no file. */
export function assertNoPendingDeliveries(dataDir: string): void {
  const path = resolve(dataDir, DATABASE_FILE_NAME);
  let waitingCount: number;
  try {
    waitingCount = countWaiting(path);
  } catch (error) {
    throw new StartupError(
      `redis_url is set, but ${path} cannot be checked for waiting deliveries (${(error as Error).message}). ` +
        "Make that file readable, or move it if it has no waiting deliveries",
    );
  }
  if (waitingCount === 0) return;
  throw new StartupError(
    `redis_url is set, but ${path} still has waiting deliveries (${waitingCount}). Run alertyG without redis_url ` +
      `until "alertyg queue" lists none, then set it again. To discard them instead, move that file`,
  );
}

function countWaiting(path: string): number {
  const hasContent = (file: string): boolean => (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > 0;
  if (!hasContent(path)) return 0;
  // After a crash, the latest deliveries are in the write-ahead log, which an immutable database would ignore.
  const parameters = hasContent(`${path}-wal`) ? "mode=ro&vfs=unix-none" : "mode=ro&immutable=1";
  // Only URI parameters can open a database without locks or auxiliary files.
  using database = new DatabaseSync(`${pathToFileURL(path)}?${parameters}`, { readOnly: true });
  database.exec("PRAGMA locking_mode = EXCLUSIVE");
  return queryNumber(database, "SELECT count(*) FROM deliveries WHERE state = 'waiting'");
}
