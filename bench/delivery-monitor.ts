import { setTimeout as sleep } from "node:timers/promises";
import type { GoogleChat } from "../test/support/google-chat/mock.ts";
import { formatCount, formatSeconds } from "./benchmark.ts";
import { HOST_PATTERN } from "./workload.ts";

/** Alerts that are not delivered within this time count as lost. */
export const DELIVERY_TIMEOUT_MS = 180_000;

export interface DeliveryProgress {
  readonly deliveredCount: number;
  readonly totalCount: number;
  /** The time until the last alert was delivered, or the timeout. */
  readonly elapsedMs: number;
  /** The number of messages that the space received in that time. */
  readonly messageCount: number;
}

/** Waits until the Chat mock has received the alerts of `hosts`, or until `timeoutMs` after `startMs`. */
export async function waitForAlerts(
  chat: GoogleChat,
  hosts: readonly string[],
  startMs: number,
  timeoutMs: number,
): Promise<DeliveryProgress> {
  const missingHosts = new Set(hosts);
  let messageCount = 0;
  const getProgress = (elapsedMs: number) => ({
    deliveredCount: hosts.length - missingHosts.size,
    totalCount: hosts.length,
    elapsedMs,
    messageCount,
  });
  for (; performance.now() - startMs < timeoutMs; await sleep(20)) {
    for (const { text, request } of chat.messages.slice(messageCount)) {
      messageCount++;
      for (const host of text.match(HOST_PATTERN) ?? []) missingHosts.delete(host);
      if (missingHosts.size === 0) return getProgress(request.atMs - startMs);
    }
  }
  return getProgress(timeoutMs);
}

export function formatProgress({ deliveredCount, totalCount, elapsedMs }: DeliveryProgress): string {
  return deliveredCount === totalCount
    ? formatSeconds(elapsedMs)
    : `${formatCount(deliveredCount)} of ${formatCount(totalCount)} in ${formatSeconds(elapsedMs)}`;
}

/** A 429 is only a missed target, which the table reports. Any other violation is an error. */
export function assertAllDelivered(violations: readonly string[], ...results: DeliveryProgress[]): void {
  const invalidMessage = violations.find((violation) => !violation.startsWith("quota"));
  if (invalidMessage) throw new Error(`Google Chat would reject or truncate a message: ${invalidMessage}`);
  const incomplete = results.find(({ deliveredCount, totalCount }) => deliveredCount < totalCount);
  if (incomplete) throw new Error(`Alerts were lost. Delivered: ${formatProgress(incomplete)}`);
}
