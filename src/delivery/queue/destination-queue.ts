import type { DestinationMetrics } from "../../common/metrics.ts";
import { type DeliveryMetadata, type Lease, requirePayloads, type WriteBatch } from "../../store/store.ts";
import type { DeliveryContext } from "../context.ts";
import { createDeadLetterBatch, reportDeadLetters } from "../dead-letters/dead-letters.ts";
import { type Delivery, parseDelivery, sortAlertsByPriority } from "../delivery.ts";
import type { DestinationSettings } from "../settings.ts";
import { mergeDeliveries } from "./merge.ts";
import { GroupPriorityQueue, type QueuedGroup } from "./priority-queue.ts";

/** Limits of one store read or write. */
export const MAX_BATCH_BYTES = 4 * 1024 * 1024;
const MAX_BATCH_GROUPS = 500;
const COMMIT_RETRY_DELAY_MS = 250;

/** The waiting deliveries of one destination. Keeps the in-memory backlog consistent with the store. */
export class DestinationQueue {
  readonly backlog: GroupPriorityQueue;
  readonly context: DeliveryContext;
  readonly metrics: DestinationMetrics;
  readonly lease: Lease;

  constructor(settings: DestinationSettings, context: DeliveryContext, lease: Lease) {
    this.backlog = new GroupPriorityQueue(settings);
    this.context = context;
    this.metrics = context.metrics.getDestinationMetrics(settings.name);
    this.lease = lease;
  }

  get settings(): DestinationSettings {
    return this.backlog.settings;
  }

  /** Retries while the lease is held. If sending continued instead, a crash could repeat several messages. */
  async commit(batch: WriteBatch): Promise<void> {
    for (;;) {
      try {
        await this.lease.commit(batch);
        return;
      } catch (error) {
        if (!this.lease.isHeld) throw error;
        await new Promise((resolve) => setTimeout(resolve, COMMIT_RETRY_DELAY_MS));
      }
    }
  }

  /** Returns the oldest delivery of each group. */
  async loadDeliveries(groups: readonly QueuedGroup[]): Promise<Delivery[]> {
    const cached = groups.map(({ split, deliveries }) =>
      split?.delivery.metadata === deliveries[0] ? split.delivery : undefined,
    );
    const uncached = groups.filter((_, index) => !cached[index]).map((group) => group.deliveries[0]);
    const loaded = (await this.#readDeliveries(uncached))
      .map((delivery) => sortAlertsByPriority(delivery, this.settings, this.context.getSeverity))
      .reverse();
    return cached.map((delivery) => delivery ?? (loaded.pop() as Delivery));
  }

  async mergeGroups(groups: readonly QueuedGroup[]): Promise<void> {
    for (const batch of splitIntoBatches(groups.filter((group) => group.deliveries.length > 1))) {
      const merges = await Promise.all(
        batch.map(async (group) => {
          const inputs = [...group.deliveries];
          const deliveries = await this.#readDeliveries(inputs);
          return { group, inputs, ...mergeDeliveries(deliveries, this.context.getSeverity) };
        }),
      );
      await this.commit({ updates: merges.flatMap(({ updates }) => updates) });
      for (const { group, inputs, metadata } of merges) {
        this.backlog.replaceDeliveries(group, inputs, metadata);
        this.metrics.merges.inc(inputs.length - 1);
      }
    }
  }

  /** Moves to the dead letters each group whose deliveries were all accepted by `maxAcceptedAt`. */
  async deadLetterGroups(maxAcceptedAt: number, reason: string): Promise<void> {
    const groups = this.backlog
      .listGroups()
      .filter(({ deliveries }) => deliveries.every(({ acceptedAt }) => acceptedAt <= maxAcceptedAt));
    for (const batch of splitIntoBatches(groups)) {
      await this.mergeGroups(batch);
      const deliveries = new Map(batch.map((group) => [group, group.deliveries[0]]));
      await this.commit(await createDeadLetterBatch([...deliveries.values()], reason, this.context));
      for (const [group, delivery] of deliveries) this.backlog.removeDelivery(group, delivery);
      this.context.metrics.deliveries.error.inc(batch.length);
    }
    reportDeadLetters(this.settings.name, groups.length, reason, this.context);
  }

  async #readDeliveries(metadata: readonly DeliveryMetadata[]): Promise<Delivery[]> {
    const payloads = await requirePayloads(this.context.store, metadata);
    return payloads.map((payload, index) => parseDelivery(metadata[index] as DeliveryMetadata, payload));
  }
}

export function* splitIntoBatches<T extends { bytes: number }>(items: readonly T[]): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    batch.push(item);
    bytes += item.bytes;
    if (batch.length < MAX_BATCH_GROUPS && bytes < MAX_BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}
