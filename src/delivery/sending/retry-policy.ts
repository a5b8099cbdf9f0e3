import type { AttemptResult } from "../../destinations/destination.ts";
import type { AttemptRecord, DeliveryRecord } from "../delivery.ts";
import type { GroupRetryState } from "../queue/priority-queue.ts";
import type { DestinationSettings } from "../settings.ts";
import { clampRetryAfterMs } from "./rate-limiter.ts";

/** More than one, because a working Google Chat webhook has been seen to respond with 401 occasionally. */
const MAX_DESTINATION_REJECTIONS = 3;
const MAX_JITTER_RATIO = 0.25;
const NO_FAILURES: GroupRetryState = { failureCount: 0, outageId: undefined, maxBatchSize: Infinity };

/** Groups are compared by identity. */
type Group = { readonly retryState: GroupRetryState | undefined };
type Failure = Exclude<AttemptResult, { kind: "sent" }>;

/** A run of consecutive failed attempts. */
interface Outage {
  readonly startedAt: number;
  readonly failureCount: number;
  /** Number of consecutive attempts in which the service rejected the destination. */
  readonly rejectionCount: number;
  /** The first group that failed without being a poison candidate. */
  readonly firstFailedGroup?: Group | undefined;
  /** Two unrelated messages have failed, or a response attributed the failure to the destination. */
  readonly isConfirmed?: boolean;
}

export interface DestinationHealth {
  /** The last attempt was accepted, or rejected because of its content. */
  readonly isHealthy: boolean;
  /** The next message must contain only the group with the fewest failures. */
  readonly shouldProbe: boolean;
}

/** The retry state of one destination. Its times are on the monotonic clock. */
export interface RetryState extends DestinationHealth {
  readonly backoffUntil: number;
  /** Id of the current outage or, if there is none, of the next. */
  readonly outageId: number;
  readonly outage?: Outage;
}

export const INITIAL_RETRY_STATE: RetryState = {
  isHealthy: false,
  shouldProbe: false,
  backoffUntil: 0,
  outageId: 0,
};

interface TimedEvent {
  readonly settings: DestinationSettings;
  readonly monotonicNow: number;
  readonly wallNow: number;
}

export interface AttemptEvent extends TimedEvent {
  readonly type: "attempt";
  readonly result: AttemptResult;
  readonly form: AttemptRecord["form"];
  readonly alertCount: number;
  readonly items: readonly { readonly group: Group; readonly record: DeliveryRecord }[];
  /** The backlog has a ready group without a retry state. Only read after a failure. */
  readonly hasUntriedGroup: boolean;
  /** Returns a number in [0, 1), for the jitter. */
  readonly getRandom: () => number;
}

export type RetryEvent =
  | AttemptEvent
  // Separate from the attempt, because a reload can change the settings while a commit is being retried.
  | (TimedEvent & { readonly type: "failureCommitted"; readonly reason: string })
  | { readonly type: "deliveryAdded"; readonly group: Group }
  | { readonly type: "settingsChanged" | "queueDeadLettered" };

/** `retryState` is the group's new state. With `isDeferred`, the group's other alerts are sent first. */
export type ItemDecision = { retryState?: GroupRetryState } & (
  | { action: "complete" }
  | { action: "retry"; changes?: Partial<DeliveryRecord>; isDeferred?: boolean }
  | { action: "deadLetterAlerts" | "deadLetterDelivery"; reason: string }
);

export interface RetryDecision {
  readonly state: RetryState;
  /** One for each item of the attempt. */
  readonly items?: readonly ItemDecision[];
  /** Dead-letters the groups accepted by `maxAcceptedAt`. If that is `Infinity`, send `queueDeadLettered` next. */
  readonly queueExpiry?: { readonly maxAcceptedAt: number; readonly reason: string };
}

/**
 * The whole retry policy. It reads no clock and mutates nothing; the worker applies the decision.
 *
 * An outage delays the whole destination, with exponential backoff. Every second attempt in it is a *probe*
 * with another group. A group that fails again after a probe has succeeded is a *poison candidate*: its
 * message is bisected and, once the group is alone in it, delayed while the other groups are sent.
 */
export function decideRetry(state: RetryState, event: RetryEvent): RetryDecision {
  switch (event.type) {
    case "settingsChanged":
      return { state: { ...state, backoffUntil: 0 } };
    case "failureCommitted":
      return { state, queueExpiry: state.outage && decideQueueExpiry(state.outage, event, event.reason) };
    case "queueDeadLettered":
      return { state: endOutage(state) };
    case "deliveryAdded": {
      // A new group does not wait for a backoff that a single message may have caused.
      const isUntriedInOutage = (state.outage?.failureCount ?? 0) >= 2 && !event.group.retryState;
      return { state: isUntriedInOutage ? probeImmediately(state) : state };
    }
  }
  const { result } = event;
  if (result.kind === "retry" || (result.kind === "rejected" && result.scope === "destination")) {
    return decideAfterFailure(state, event, result);
  }
  const items = event.items.map(({ group }) => decideAfterResponse(group, event));
  return { state: endOutage(state), items };
}

/** The destination accepted the message, or rejected its content. */
function decideAfterResponse({ retryState }: Group, event: AttemptEvent): ItemDecision {
  const { result, form, alertCount } = event;
  if (result.kind === "sent") {
    // If a rejection set the limit, the rejected alert may still be queued, so the limit grows gradually.
    if (form !== "digest" || retryState?.failureCount !== 0) return { action: "complete" };
    return { action: "complete", retryState: { ...retryState, maxBatchSize: 2 * retryState.maxBatchSize } };
  }
  if (form === "plain") return { action: "deadLetterAlerts", reason: result.reason };
  // A digest has a single alert if the next entry did not fit. It cannot be bisected.
  const changes = form === "card" || alertCount === 1 ? { isPlain: true, piece: undefined } : undefined;
  if (form === "card") return { action: "retry", retryState, changes };
  const maxBatchSize = Math.ceil(alertCount / 2);
  return { action: "retry", retryState: { ...(retryState ?? NO_FAILURES), maxBatchSize }, changes };
}

function decideAfterFailure(state: RetryState, event: AttemptEvent, failure: Failure): RetryDecision {
  const { items, settings, monotonicNow: now } = event;
  const retryAfterMs = failure.kind === "retry" ? clampRetryAfterMs(failure.retryAfterMs) : 0;
  const failedInEarlierOutage = ({ retryState }: Group) =>
    (retryState?.outageId ?? state.outageId) !== state.outageId;
  let cause: "destination" | "message" | "unknown" = "unknown";
  if (failure.kind === "rejected" || failure.isRateLimit || retryAfterMs !== 0) cause = "destination";
  else if (items.some(({ group }) => failedInEarlierOutage(group))) cause = "message";

  const firstGroup = items[0]?.group;
  const previous = state.outage ?? { startedAt: now, failureCount: 0, rejectionCount: 0 };
  const firstFailedGroup = previous.firstFailedGroup ?? (cause === "message" ? undefined : firstGroup);
  const outage: Outage = {
    startedAt: previous.startedAt,
    failureCount: previous.failureCount + 1,
    rejectionCount: failure.kind === "rejected" ? previous.rejectionCount + 1 : 0,
    firstFailedGroup,
    isConfirmed:
      previous.isConfirmed ||
      cause === "destination" ||
      (cause === "unknown" && firstGroup !== firstFailedGroup),
  };

  const isSingleGroup = items.length === 1;
  const isPoisonIsolated = isSingleGroup && cause === "message";
  const itemDecisions = items.map(({ group, record }): ItemDecision => {
    const { failureCount, outageId = state.outageId, maxBatchSize } = group.retryState ?? NO_FAILURES;
    const isRepeatedFailure = isSingleGroup && cause !== "destination" && failureCount > 0;
    const retryState = {
      failureCount: failureCount + 1,
      outageId,
      maxBatchSize: cause === "message" || isRepeatedFailure ? Math.ceil(event.alertCount / 2) : maxBatchSize,
      delayedUntil: isPoisonIsolated ? now + getBackoffMs(failureCount + 1, event) : undefined,
    };
    // A failed digest counts toward `retry_count` and `retry_for` only if the outage is confirmed.
    if (!isSingleGroup && !outage.isConfirmed) return { action: "retry", retryState };
    const changes = countFailure(record, event, retryAfterMs);
    if (changes.failures > settings.retryCount) {
      const reason = `retry_count (${settings.retryCount}) exceeded: ${failure.reason}`;
      return { action: "deadLetterDelivery", retryState, reason };
    }
    if (changes.failingMs >= settings.retryForMs) {
      return { action: "deadLetterDelivery", retryState, reason: formatExpiry(settings, failure.reason) };
    }
    return { action: "retry", retryState, changes, isDeferred: isRepeatedFailure };
  });

  const nextState: RetryState = {
    isHealthy: false,
    shouldProbe: cause !== "destination" && outage.failureCount >= 2 && !state.shouldProbe,
    backoffUntil: now + Math.max(retryAfterMs, getBackoffMs(outage.failureCount, event)),
    outageId: state.outageId,
    outage,
  };
  return {
    state: isPoisonIsolated && event.hasUntriedGroup ? probeImmediately(nextState) : nextState,
    items: itemDecisions,
  };
}

/** Returns the stored counters that `retry_count` and `retry_for` limit, including this failure. */
function countFailure(record: DeliveryRecord, { settings, wallNow }: AttemptEvent, retryAfterMs: number) {
  const { failures = 0, failingMs = 0, attempts } = record;
  // A longer gap means that the process was stopped or the clock jumped, which does not count as failing.
  const maxGapMs = settings.retryMaxBackoffMs + settings.timeoutMs + settings.minIntervalMs + retryAfterMs;
  const gapMs = failures > 0 ? wallNow - (attempts?.at(-1)?.at ?? wallNow) : 0;
  return { failures: failures + 1, failingMs: failingMs + Math.max(0, Math.min(gapMs, maxGapMs)) };
}

/** Covers the groups that get no attempt of their own while the whole destination fails. */
function decideQueueExpiry(outage: Outage, { settings, monotonicNow, wallNow }: TimedEvent, reason: string) {
  if (outage.rejectionCount >= Math.min(MAX_DESTINATION_REJECTIONS, settings.retryCount + 1)) {
    return { maxAcceptedAt: Infinity, reason: `the destination rejects all messages: ${reason}` };
  }
  // The third attempt of an outage is its first probe, so one poison message cannot expire the queue.
  if (outage.failureCount < 3 || monotonicNow - outage.startedAt < settings.retryForMs) return undefined;
  return { maxAcceptedAt: wallNow - settings.retryForMs, reason: formatExpiry(settings, reason) };
}

function formatExpiry({ retryForMs }: DestinationSettings, reason: string): string {
  return `retry_for (${retryForMs / 1000} s) exceeded: ${reason}`;
}

function getBackoffMs(failureCount: number, { settings, getRandom }: AttemptEvent): number {
  const exponentialMs = settings.retryBackoffMs * 2 ** Math.min(failureCount - 1, 40);
  return Math.min(settings.retryMaxBackoffMs, exponentialMs) * (1 - MAX_JITTER_RATIO * getRandom());
}

function probeImmediately(state: RetryState): RetryState {
  return state.outage?.isConfirmed ? state : { ...state, shouldProbe: true, backoffUntil: 0 };
}

function endOutage({ outage, outageId }: RetryState): RetryState {
  return { isHealthy: true, shouldProbe: false, backoffUntil: 0, outageId: outage ? outageId + 1 : outageId };
}
