import type { DeliveryMetadata, Lease } from "../../store/store.ts";
import type { DeliveryContext } from "../context.ts";
import { createDeadLetterBatch, reportDeadLetters } from "../dead-letters/dead-letters.ts";
import { splitIntoBatches } from "../queue/destination-queue.ts";

const REASON = "the destination was removed from the config";
const LEASE_TIMEOUT_MS = 1000;

/** Moves the queue of a removed destination to the dead letters. After a failure, the next call continues. */
export async function deadLetterOrphanedQueue(partitionKey: string, name: string, context: DeliveryContext) {
  async function deadLetterAll(lease: Lease, waiting: readonly DeliveryMetadata[]): Promise<void> {
    for (const batch of splitIntoBatches(waiting)) {
      await lease.commit(await createDeadLetterBatch(batch, REASON, context));
      context.metrics.deliveries.error.inc(batch.length);
      reportDeadLetters(name, batch.length, REASON, context);
    }
  }

  const { promise: finished, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, LEASE_TIMEOUT_MS).unref();
  const claim = context.store.requestLease(partitionKey, [name], {
    onAcquired(lease, waiting) {
      clearTimeout(timer);
      deadLetterAll(lease, waiting).then(resolve, () => resolve());
    },
    onDeliveryAdded: () => {},
    onRevoked: () => finished,
    onLost: resolve,
  });
  await finished;
  await claim.release();
}
