import type { Logger } from "../common/logger.ts";
import type { RedisSettings } from "./redis/settings.ts";
import type { RetentionPolicy } from "./retention.ts";
import { assertNoPendingDeliveries } from "./sqlite/pending-check.ts";
import { SqliteStore } from "./sqlite/sqlite-store.ts";
import type { Store } from "./store.ts";

export interface StoreSettings {
  readonly dataDir: string;
  readonly redis?: RedisSettings;
}

/** Rejects with a `StartupError`. The store may be unavailable until `waitUntilReady` resolves. */
export async function openStore(
  { dataDir, redis }: StoreSettings,
  retention: RetentionPolicy,
  log: Logger,
): Promise<Store> {
  if (!redis) return new SqliteStore({ dataDir, retention, log });
  const { RedisStore } = await import("./redis/redis-store.ts");
  assertNoPendingDeliveries(dataDir);
  return new RedisStore({ settings: redis, retention, log });
}
