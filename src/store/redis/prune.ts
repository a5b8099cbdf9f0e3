import type { Logger } from "../../common/logger.ts";
import { RETENTION_CATEGORIES, type RetentionPolicy } from "../retention.ts";
import { loadScript } from "./load-script.ts";
import type { ScriptClient } from "./script-client.ts";

const PRUNE_SCRIPT = loadScript("prune");
const BATCH_SIZE = 256;

/** Deletes the deliveries that exceed the retention policy, in small batches. Replicas may run it concurrently. */
export async function pruneDeliveries(
  client: ScriptClient,
  retention: RetentionPolicy,
  log: Logger,
): Promise<void> {
  for (const category of RETENTION_CATEGORIES) {
    const { maxAgeMs, maxCount, maxBytes } = retention[category];
    const args = [category, maxAgeMs, maxCount, maxBytes, BATCH_SIZE];
    for (let count = BATCH_SIZE; count === BATCH_SIZE;) {
      count = await client.runWriteScript<number>(PRUNE_SCRIPT, args);
      if (category === "deadLetters" && count > 0) log.warn({ count }, "removed the oldest dead letters");
    }
  }
}
