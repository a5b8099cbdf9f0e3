import sortedBtree from "sorted-btree";
import type { DeliveryMetadata } from "../../store/store.ts";
import { type Delivery, PRIORITY_COUNT } from "../delivery.ts";
import { type DestinationSettings, estimateMessageCount } from "../settings.ts";

function createTree<Key>(compareKeys: (a: Key, b: Key) => number) {
  return new sortedBtree.default<Key, QueuedGroup>(undefined, compareKeys);
}

/** In-memory state of a group whose message has failed. `decideRetry` computes it. */
export interface GroupRetryState {
  /** Number of failed attempts of the group's next message. */
  readonly failureCount: number;
  /** The outage in which that message first failed. */
  readonly outageId: number | undefined;
  /** Maximum number of alerts in a message with this group. It is halved to isolate a poison alert. */
  readonly maxBatchSize: number;
  /** End of the group's own backoff, on the monotonic clock. Other groups are sent in the meantime. */
  readonly delayedUntil?: number;
}

export interface QueuedGroup {
  /** In ascending id order. There is more than one only until they are merged. */
  deliveries: [DeliveryMetadata, ...DeliveryMetadata[]];
  priority: number;
  bytes: number;
  /** Must be changed through `setRetryState`, because the indexes and totals depend on it. */
  retryState: GroupRetryState | undefined;
  /** Cached between the messages of a split group, with the number of alerts in the last message. */
  split: { readonly delivery: Delivery; readonly lastBatchSize: number } | undefined;
}

/** The waiting groups of one destination, in sending order. A group is *ready* unless it is delayed. */
export class GroupPriorityQueue {
  /** Totals of the ready groups. */
  alertCount = 0;
  messageCount = 0;
  #settings: DestinationSettings;
  readonly #groups = new Map<string, QueuedGroup>();
  /** One tree for each priority, keyed by the id of the group's oldest delivery. */
  readonly #ready = Array.from({ length: PRIORITY_COUNT }, () => createTree<number>((a, b) => a - b));
  /** Keyed by `delayedUntil` and that id. */
  readonly #delayed = createTree<[number, number]>((a, b) => a[0] - b[0] || a[1] - b[1]);

  constructor(settings: DestinationSettings) {
    this.#settings = settings;
  }

  get settings(): DestinationSettings {
    return this.#settings;
  }

  get size(): number {
    return this.#groups.size;
  }

  get hasReadyGroup(): boolean {
    return this.#groups.size > this.#delayed.size;
  }

  /** Recomputes the totals, and ends all delays, because the new settings may have fixed their cause. */
  configure(settings: DestinationSettings): void {
    this.#settings = settings;
    this.alertCount = 0;
    this.messageCount = 0;
    for (const group of this.#groups.values()) this.#updateTotals(group, group.deliveries, 1);
    this.promoteDelayedGroups(Infinity);
  }

  get(groupId: string): QueuedGroup | undefined {
    return this.#groups.get(groupId);
  }

  listGroups(): QueuedGroup[] {
    return [...this.#groups.values()];
  }

  add(delivery: DeliveryMetadata): QueuedGroup {
    const { priority, bytes } = delivery;
    let group = this.#groups.get(delivery.group);
    if (group) {
      this.#removeFromIndex(group);
      insertById(group.deliveries, delivery);
      group.priority = Math.min(group.priority, priority);
      group.bytes += bytes;
    } else {
      group = { deliveries: [delivery], priority, bytes, retryState: undefined, split: undefined };
      this.#groups.set(delivery.group, group);
    }
    this.#updateTotals(group, [delivery], 1);
    this.#addToIndex(group);
    return group;
  }

  /** Removes deliveries from a group and inserts `replacement`. An empty group is removed. */
  replaceDeliveries(group: QueuedGroup, removed: DeliveryMetadata[], replacement?: DeliveryMetadata): void {
    this.#removeFromIndex(group);
    this.#updateTotals(group, removed, -1);
    const removedIds = new Set(removed.map(({ id }) => id));
    const deliveries = group.deliveries.filter(({ id }) => !removedIds.has(id));
    if (replacement) {
      this.#updateTotals(group, [replacement], 1);
      insertById(deliveries, replacement);
    }
    group.split = undefined;
    if (deliveries.length === 0) {
      this.#groups.delete(group.deliveries[0].group);
      return;
    }
    group.deliveries = deliveries as QueuedGroup["deliveries"];
    group.priority = deliveries.reduce((min, { priority }) => Math.min(min, priority), PRIORITY_COUNT);
    group.bytes = deliveries.reduce((sum, { bytes }) => sum + bytes, 0);
    this.#addToIndex(group);
  }

  /** Replaces a partially sent delivery with its remainder. */
  advanceGroup(group: QueuedGroup, previous: Delivery, remainder: Delivery): void {
    this.replaceDeliveries(group, [previous.metadata], remainder.metadata);
    const lastBatchSize = previous.remainingIndexes.length - remainder.remainingIndexes.length;
    group.split = { delivery: remainder, lastBatchSize };
  }

  /** Removes a delivery that no longer waits. The group's next delivery does not inherit the retry state. */
  removeDelivery(group: QueuedGroup, delivery: DeliveryMetadata): void {
    this.setRetryState(group, undefined);
    this.replaceDeliveries(group, [delivery]);
  }

  setRetryState(group: QueuedGroup, retryState: GroupRetryState | undefined): void {
    if (retryState === group.retryState) return;
    this.#removeFromIndex(group);
    this.#updateTotals(group, group.deliveries, -1);
    group.retryState = retryState;
    this.#updateTotals(group, group.deliveries, 1);
    this.#addToIndex(group);
  }

  /** Ends the delays that have expired. Returns when a group is next ready: `now`, later, or `Infinity`. */
  promoteDelayedGroups(now: number): number {
    for (let key = this.#delayed.minKey(); key && key[0] <= now; key = this.#delayed.minKey()) {
      const group = this.#delayed.get(key) as QueuedGroup;
      this.setRetryState(group, { ...(group.retryState as GroupRetryState), delayedUntil: undefined });
    }
    return this.hasReadyGroup ? now : (this.#delayed.minKey()?.[0] ?? Infinity);
  }

  /** Returns the ready group with the highest priority or, with `isOldestFirst`, the oldest ready group. */
  peekGroup(isOldestFirst: boolean): QueuedGroup | undefined {
    let first: QueuedGroup | undefined;
    for (const tree of this.#ready) {
      const id = tree.minKey();
      if (id === undefined || (first && first.deliveries[0].id < id)) continue;
      first = tree.get(id);
      if (!isOldestFirst) break;
    }
    return first;
  }

  /** Returns the first `count` ready groups, in the order of `peekGroup`. */
  peekGroups(count: number, isOldestFirst: boolean): QueuedGroup[] {
    const groups: QueuedGroup[] = [];
    for (const tree of this.#ready) {
      const endIndex = isOldestFirst ? groups.length + count : count;
      for (const group of tree.values()) {
        if (groups.length >= endIndex) break;
        groups.push(group);
      }
    }
    if (!isOldestFirst) return groups;
    return groups.sort((a, b) => a.deliveries[0].id - b.deliveries[0].id).slice(0, count);
  }

  /** Returns the lowest id of all waiting deliveries, including those of delayed groups. */
  getOldestId(): number {
    let id = this.peekGroup(true)?.deliveries[0].id ?? Infinity;
    if (this.#delayed.size > 0) for (const key of this.#delayed.keys()) id = Math.min(id, key[1]);
    return id;
  }

  /** Returns the ready group with the fewest failures. Priority breaks ties. */
  findLeastFailed(): QueuedGroup | undefined {
    let best: QueuedGroup | undefined;
    for (const tree of this.#ready) {
      for (const group of tree.values()) {
        if (!group.retryState) return group;
        if (!best?.retryState || group.retryState.failureCount < best.retryState.failureCount) best = group;
      }
    }
    return best;
  }

  #updateTotals({ retryState }: QueuedGroup, deliveries: readonly DeliveryMetadata[], sign: 1 | -1): void {
    if (retryState?.delayedUntil !== undefined) return;
    for (const delivery of deliveries) {
      this.alertCount += sign * delivery.alertCount;
      this.messageCount += sign * estimateMessageCount(delivery, this.#settings);
    }
  }

  #addToIndex(group: QueuedGroup): void {
    const delayedUntil = group.retryState?.delayedUntil;
    if (delayedUntil === undefined) this.#ready[group.priority]?.set(group.deliveries[0].id, group);
    else this.#delayed.set([delayedUntil, group.deliveries[0].id], group);
  }

  #removeFromIndex({ retryState, priority, deliveries }: QueuedGroup): void {
    const delayedUntil = retryState?.delayedUntil;
    if (delayedUntil === undefined) this.#ready[priority]?.delete(deliveries[0].id);
    else this.#delayed.delete([delayedUntil, deliveries[0].id]);
  }
}

/** Searches from the end, because a new delivery has the highest id unless it was replayed. */
function insertById(deliveries: DeliveryMetadata[], delivery: DeliveryMetadata): void {
  deliveries.splice(deliveries.findLastIndex(({ id }) => id < delivery.id) + 1, 0, delivery);
}
