import { randomUUID } from "node:crypto";
import { type Alert, getGroupStatus } from "../../model/notification.ts";
import type { TtlEntry, TtlStore } from "../../store/store.ts";
import { type DestinationSettings, getThreadMode, type ThreadMode } from "../settings.ts";
import type { BatchItem } from "./batch-item.ts";

const THREAD_TTL_MS = 7 * 24 * 60 * 60 * 1000;

/** The owner of a thread: a group or, in `alert` mode, an alert. */
interface ThreadScope {
  readonly ttlKey: string;
  /** The alerts that are about to be sent. */
  readonly alerts: readonly Alert[];
  /** All of the scope's alerts in the notification. */
  readonly allAlerts: readonly Alert[];
}

/** Stored as JSON. `latestStartAt` is the latest start time of the alerts that were sent to the thread. */
type StoredThread = [threadKey: string, latestStartAt: number];

/** Selects the thread of one message, and creates the TTL entries to store once it is sent. */
export class ThreadResolver {
  readonly #mode: ThreadMode;
  readonly #destination: string;
  readonly #threads = new Map<string, StoredThread>();
  #newThreadKey: string | undefined;

  constructor(settings: DestinationSettings) {
    this.#mode = getThreadMode(settings);
    this.#destination = settings.name;
  }

  /** Loads the threads that `items` could reply to. */
  async loadThreads(items: readonly BatchItem[], store: TtlStore): Promise<void> {
    const scopes = this.#getScopes(items).filter(
      ({ alerts }) => this.#mode !== "resolved" || getGroupStatus(alerts) === "resolved",
    );
    if (scopes.length === 0) return;
    const values = await store.getTtlValues(scopes.map(({ ttlKey }) => ttlKey));
    for (const [index, { ttlKey, allAlerts }] of scopes.entries()) {
      const value = values[index];
      if (value === undefined) continue;
      const [threadKey, latestStartAt] = JSON.parse(value) as StoredThread;
      // A silenced alert gets no resolution. If all the alerts started later, they are a new incident.
      const status = this.#mode === "resolved" ? "resolved" : getGroupStatus(allAlerts);
      if (allAlerts.some((alert) => alert.status === status && Date.parse(alert.startsAt) <= latestStartAt)) {
        this.#threads.set(ttlKey, [threadKey, latestStartAt]);
      }
    }
  }

  getThreadKey(items: readonly BatchItem[]): string | undefined {
    const scopes = this.#getScopes(items);
    if (!scopes[0]) return undefined;
    const threadKey = this.#threads.get(scopes[0].ttlKey)?.[0];
    const isResolvedInThread = ({ ttlKey, alerts }: ThreadScope): boolean =>
      this.#threads.get(ttlKey)?.[0] === threadKey && getGroupStatus(alerts) === "resolved";
    const isReply =
      threadKey !== undefined &&
      items.every(({ delivery }) => delivery.notification.event === undefined) &&
      (scopes.length === 1 || scopes.every(isResolvedInThread));
    this.#newThreadKey ??= randomUUID();
    return isReply ? threadKey : this.#newThreadKey;
  }

  /** `item` was sent with `sentKey`. `isLast` is true if its delivery has no more alerts. */
  appendEntries(entries: TtlEntry[], item: BatchItem, sentKey: string, isLast: boolean, now: number): void {
    const isScopeComplete = this.#mode === "alert" ? item.chunkCursor === undefined : isLast;
    for (const { ttlKey, alerts, allAlerts } of this.#getScopes([item])) {
      const thread = this.#threads.get(ttlKey);
      if (isScopeComplete && getGroupStatus(allAlerts) === "resolved") {
        if (thread) entries.push({ key: ttlKey, value: "", expiresAt: 0 });
        continue;
      }
      const [threadKey, previous] = thread ?? [sentKey, -Infinity];
      const latestStartAt = alerts.reduce(
        (max, alert) => Math.max(max, Date.parse(alert.startsAt)),
        previous,
      );
      const value = JSON.stringify([threadKey, latestStartAt] satisfies StoredThread);
      entries.push({ key: ttlKey, value, expiresAt: now + THREAD_TTL_MS });
    }
  }

  #getScopes(items: readonly BatchItem[]): ThreadScope[] {
    const scopes: ThreadScope[] = [];
    const addScope = (id: string, alerts: readonly Alert[], allAlerts = alerts) =>
      scopes.push({ ttlKey: `${id}:thread:${this.#destination}`, alerts, allAlerts });
    for (const { delivery, renderInput } of items) {
      if (this.#mode === "off" || delivery.notification.event) continue;
      const { alerts } = renderInput.notification;
      if (this.#mode === "alert") for (const alert of alerts) addScope(alert.id, [alert]);
      else addScope(delivery.metadata.group, alerts, delivery.notification.alerts);
    }
    return scopes;
  }
}
