import type { QueueStats } from "../queue-store.ts";
import type { DeliveryMetadata, DeliveryState } from "../stored-delivery.ts";

/** The waiting deliveries and the dead letter count of one destination. */
class QueueCounters {
  bytes = 0;
  deadLetterCount = 0;
  /** Nearly every group has a single delivery, and a map for each group would double the memory use. */
  readonly groups = new Map<string, DeliveryMetadata | Map<number, DeliveryMetadata>>();

  addDelivery(delivery: DeliveryMetadata): void {
    const { id, group, bytes } = delivery;
    const existing = this.groups.get(group);
    this.bytes += bytes;
    if (!existing) this.groups.set(group, delivery);
    else if (existing instanceof Map) existing.set(id, delivery);
    else this.groups.set(group, new Map([[existing.id, existing]]).set(id, delivery));
  }

  removeDelivery({ id, group, bytes }: DeliveryMetadata): void {
    const existing = this.groups.get(group);
    this.bytes -= bytes;
    if (existing instanceof Map) existing.delete(id);
    if (!(existing instanceof Map) || existing.size === 0) this.groups.delete(group);
  }

  *iterateWaiting(): Generator<DeliveryMetadata> {
    for (const deliveries of this.groups.values()) {
      if (deliveries instanceof Map) yield* deliveries.values();
      else yield deliveries;
    }
  }
}

const createQueueCounters = (): QueueCounters => new QueueCounters();

/** In-memory aggregates of the `deliveries` table, so that no request has to query them. */
export class DeliveryCounters {
  readonly history = { count: 0, bytes: 0 };
  readonly deadLetters = { count: 0, bytes: 0 };
  readonly #queues = new Map<string, QueueCounters>();

  getQueue(destination: string): QueueCounters {
    return this.#queues.getOrInsertComputed(destination, createQueueCounters);
  }

  addDelivery(delivery: DeliveryMetadata, state: DeliveryState): void {
    if (state === "waiting") this.getQueue(delivery.destination).addDelivery(delivery);
    else this.addFinished(delivery.destination, state, 1, delivery.bytes);
  }

  removeDelivery(delivery: DeliveryMetadata, state: DeliveryState): void {
    if (state === "waiting") this.getQueue(delivery.destination).removeDelivery(delivery);
    else this.addFinished(delivery.destination, state, -1, -delivery.bytes);
  }

  /** Counts deliveries in any state except `waiting`. `count` and `bytes` are negative for a removal. */
  addFinished(destination: string, state: DeliveryState, count: number, bytes: number): void {
    const totals = state === "dead" ? this.deadLetters : this.history;
    totals.count += count;
    totals.bytes += bytes;
    if (state === "dead") this.getQueue(destination).deadLetterCount += count;
  }

  listNonEmptyQueues(): string[] {
    return [...this.#queues].flatMap(([destination, { groups }]) => (groups.size > 0 ? [destination] : []));
  }

  getQueueStats(): Map<string, QueueStats> {
    const stats = new Map<string, QueueStats>();
    for (const [destination, queue] of this.#queues) {
      const { groups, bytes, deadLetterCount } = queue;
      if (groups.size + deadLetterCount === 0) continue;
      let oldestAcceptedAt: number | undefined;
      for (const { acceptedAt } of queue.iterateWaiting()) {
        oldestAcceptedAt = Math.min(oldestAcceptedAt ?? acceptedAt, acceptedAt);
      }
      stats.set(destination, { groupCount: groups.size, bytes, deadLetterCount, oldestAcceptedAt });
    }
    return stats;
  }
}
