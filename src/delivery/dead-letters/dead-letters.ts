import { type DeliveryMetadata, requirePayloads, type WriteBatch } from "../../store/store.ts";
import type { DeliveryContext } from "../context.ts";
import { createStateUpdate, parseRecord } from "../delivery.ts";
import { createLastDeadLetterEntry } from "../notification-log.ts";

/** `deliveries` must be one or more waiting deliveries of one destination. */
export async function createDeadLetterBatch(
  deliveries: readonly DeliveryMetadata[],
  reason: string,
  context: DeliveryContext,
): Promise<WriteBatch> {
  const updates = (await requirePayloads(context.store, deliveries)).map(({ record }, index) =>
    createStateUpdate(deliveries[index] as DeliveryMetadata, "dead", { ...parseRecord(record), reason }),
  );
  const { destination } = deliveries[0] as DeliveryMetadata;
  return { updates, ttlEntries: [createLastDeadLetterEntry(destination, Date.now(), context)] };
}

export function reportDeadLetters(name: string, count: number, reason: string, context: DeliveryContext) {
  if (count === 0) return;
  context.metrics.getDestinationMetrics(name).deadLetters.inc(count);
  context.log.error({ destination: name, count }, `dead letter: ${reason}`);
}
