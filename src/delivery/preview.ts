import type { Notification } from "../model/notification.ts";
import type { SeverityResolver } from "../model/severity.ts";
import { createMetadata } from "../store/store.ts";
import { createDelivery, parseDelivery, sortAlertsByPriority } from "./delivery.ts";
import { getPendingAlerts } from "./notification-log.ts";
import { GroupPriorityQueue } from "./queue/priority-queue.ts";
import { advanceDelivery, type BatchItem, createBatchItem, recordSentItem } from "./sending/batch-item.ts";
import { BatchSelector } from "./sending/batch-selector.ts";
import type { OutboundMessage } from "./sending/message-builder.ts";
import { getIntervalMs } from "./sending/rate-limiter.ts";
import { ThreadResolver } from "./sending/thread-resolver.ts";
import type { DestinationSettings } from "./settings.ts";

/**
 * Returns the messages that a healthy destination with an empty queue and no history would send. It runs the
 * worker's own steps (select, build, advance) on an in-memory queue, without the store and the network.
 */
export function previewMessages(
  settings: DestinationSettings,
  notification: Notification,
  getSeverity: SeverityResolver,
): OutboundMessage[] {
  const fields = { destination: settings.name, group: "", acceptedAt: Date.now(), priority: 0 };
  const stored = createDelivery(fields, "waiting", notification, { via: [] });
  const backlog = new GroupPriorityQueue(settings);
  const group = backlog.add(createMetadata(1, stored));
  const selector = new BatchSelector(backlog, getSeverity);
  const estimatedDrainMs = backlog.messageCount * getIntervalMs(settings, backlog.messageCount);
  const slot = { isOldestFirst: false, estimatedDrainMs, busyWorkerCount: 1 };
  const messages: OutboundMessage[] = [];
  let delivery = sortAlertsByPriority(parseDelivery(group.deliveries[0], stored), settings, getSeverity);
  while (delivery.remainingIndexes.length > 0) {
    const [selected] = selector.selectGroups(slot, { isHealthy: true, shouldProbe: false });
    const alerts = getPendingAlerts(delivery, selected?.maxAlertCount);
    const item = createBatchItem(delivery, alerts, [], settings, getSeverity);
    const message = selector.buildMessage([item], new ThreadResolver(settings), slot);
    messages.push(message);
    const record = { ...delivery.record };
    const completedAlerts = recordSentItem(record, message.items[0] as BatchItem, message.form);
    const remainder = advanceDelivery(delivery, completedAlerts, record, getSeverity);
    if (!remainder) break;
    backlog.advanceGroup(group, delivery, remainder);
    delivery = remainder;
  }
  return messages;
}
