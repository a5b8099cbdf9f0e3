import { expect, test } from "vitest";
import { decideRetry, INITIAL_RETRY_STATE } from "../../../src/delivery/sending/retry-policy.ts";

const NOW = 1_000_000;
const WALL_NOW = 1_800_000_000_000;
const SETTINGS = {
  retryBackoffMs: 1000,
  retryMaxBackoffMs: 60_000,
  retryForMs: 600_000,
  retryCount: Infinity,
  timeoutMs: 10_000,
  minIntervalMs: 1000,
};

const SENT = { kind: "sent" };
const SERVER_ERROR = { kind: "retry", reason: "500" };
const RATE_LIMITED = { kind: "retry", reason: "429", isRateLimit: true };
const MESSAGE_REJECTED = { kind: "rejected", scope: "message", reason: "400" };
const DESTINATION_REJECTED = { kind: "rejected", scope: "destination", reason: "403" };

const NEW_GROUP = { retryState: undefined };
const OTHER_GROUP = { retryState: undefined };
/** Failed once in outage 0. It is a poison candidate in any later outage. */
const FAILED_GROUP = { retryState: { failureCount: 1, outageId: 0, maxBatchSize: Infinity } };
const BISECTED_GROUP = { retryState: { failureCount: 0, outageId: undefined, maxBatchSize: 4 } };
const RECOVERED = { isHealthy: true, shouldProbe: false, backoffUntil: 0, outageId: 1 };

/** Returns the state in outage 0, which `FAILED_GROUP` started. */
function createOutageState(outage = {}, state = {}) {
  const defaults = {
    startedAt: NOW - 1000,
    failureCount: 1,
    rejectionCount: 0,
    firstFailedGroup: FAILED_GROUP,
  };
  return { ...INITIAL_RETRY_STATE, backoffUntil: NOW, ...state, outage: { ...defaults, ...outage } };
}

function createAttempt(result, { groups = [NEW_GROUP], record = {}, settings = {}, ...fields } = {}) {
  return {
    type: "attempt",
    result,
    form: groups.length > 1 ? "digest" : "card",
    alertCount: groups.length,
    items: groups.map((group) => ({ group, record })),
    hasUntriedGroup: false,
    settings: { ...SETTINGS, ...settings },
    monotonicNow: NOW,
    wallNow: WALL_NOW,
    getRandom: () => 0,
    ...fields,
  };
}

const createFailureCommitted = (reason: string, settings = {}) => ({
  type: "failureCommitted",
  reason,
  settings: { ...SETTINGS, ...settings },
  monotonicNow: NOW,
  wallNow: WALL_NOW,
});

const createFailedRecord = (failingMs: number, gapMs: number) => ({
  failures: 1,
  failingMs,
  attempts: [{ at: WALL_NOW - gapMs }],
});

/** Makes any mutation of the policy's inputs throw. */
function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

const CASES = [
  {
    name: "a success ends the outage",
    state: createOutageState({}, { shouldProbe: true }),
    event: createAttempt(SENT, { groups: [FAILED_GROUP] }),
    expected: {
      state: RECOVERED,
      items: [expect.toSatisfy(({ action, retryState }) => action === "complete" && !retryState)],
    },
  },
  {
    name: "a success without an outage keeps the outage id",
    state: RECOVERED,
    event: createAttempt(SENT),
    expected: { state: RECOVERED },
  },
  {
    name: "a successful digest doubles a limit that a rejection set",
    event: createAttempt(SENT, { groups: [BISECTED_GROUP], form: "digest" }),
    expected: { items: [{ action: "complete", retryState: { maxBatchSize: 8 } }] },
  },
  {
    name: "a rejected card is retried as a plain message, and ends the outage",
    state: createOutageState(),
    event: createAttempt(MESSAGE_REJECTED),
    expected: {
      state: RECOVERED,
      items: [{ action: "retry", retryState: undefined, changes: { isPlain: true } }],
    },
  },
  {
    name: "a rejected digest is bisected",
    event: createAttempt(MESSAGE_REJECTED, { form: "digest", alertCount: 9 }),
    expected: {
      items: [{ action: "retry", changes: undefined, retryState: { failureCount: 0, maxBatchSize: 5 } }],
    },
  },
  {
    name: "a rejected digest of one alert is retried as a plain message",
    event: createAttempt(MESSAGE_REJECTED, { form: "digest" }),
    expected: { items: [{ action: "retry", changes: { isPlain: true } }] },
  },
  {
    name: "the alerts of a rejected plain message become a dead letter",
    event: createAttempt(MESSAGE_REJECTED, { form: "plain" }),
    expected: { items: [{ action: "deadLetterAlerts", reason: "400" }] },
  },
  {
    name: "a first failure starts an unconfirmed outage",
    event: createAttempt(SERVER_ERROR),
    expected: {
      state: {
        isHealthy: false,
        shouldProbe: false,
        backoffUntil: NOW + 1000,
        outage: { isConfirmed: false },
      },
      items: [{ action: "retry", changes: { failures: 1, failingMs: 0 }, isDeferred: false }],
    },
  },
  {
    name: "jitter shortens the backoff by up to 25%",
    event: createAttempt(SERVER_ERROR, { getRandom: () => 1 }),
    expected: { state: { backoffUntil: NOW + 750 } },
  },
  {
    name: "the backoff is limited to retry_max_backoff",
    state: createOutageState({ failureCount: 5000 }),
    event: createAttempt(SERVER_ERROR),
    expected: { state: { backoffUntil: NOW + 60_000 } },
  },
  {
    name: "a second failure of one group doubles the backoff, bisects the group and requests a probe",
    state: createOutageState(),
    event: createAttempt(SERVER_ERROR, { groups: [FAILED_GROUP], alertCount: 10 }),
    expected: {
      state: { shouldProbe: true, backoffUntil: NOW + 2000, outage: { isConfirmed: false } },
      items: [
        { isDeferred: true, retryState: { failureCount: 2, maxBatchSize: 5, delayedUntil: undefined } },
      ],
    },
  },
  {
    name: "a failed probe confirms the outage",
    state: createOutageState({ failureCount: 2 }, { shouldProbe: true }),
    event: createAttempt(SERVER_ERROR),
    expected: { state: { shouldProbe: false, outage: { isConfirmed: true } } },
  },
  {
    name: "a rate limit confirms the outage, and causes no probe or bisection",
    state: createOutageState(),
    event: createAttempt(RATE_LIMITED, { groups: [FAILED_GROUP], alertCount: 10 }),
    expected: {
      state: { shouldProbe: false, outage: { isConfirmed: true } },
      items: [{ isDeferred: false, retryState: { maxBatchSize: Infinity } }],
    },
  },
  {
    name: "Retry-After confirms the outage, and is limited to one hour",
    event: createAttempt({ ...SERVER_ERROR, retryAfterMs: 86_400_000 }),
    expected: { state: { backoffUntil: NOW + 3_600_000, outage: { isConfirmed: true } } },
  },
  {
    name: "a poison candidate is delayed",
    state: RECOVERED,
    event: createAttempt(SERVER_ERROR, { groups: [FAILED_GROUP] }),
    expected: {
      state: { shouldProbe: false, backoffUntil: NOW + 1000, outage: { firstFailedGroup: undefined } },
      items: [{ retryState: { outageId: 0, delayedUntil: NOW + 2000 } }],
    },
  },
  {
    name: "a poison candidate does not delay an untried group",
    state: RECOVERED,
    event: createAttempt(SERVER_ERROR, { groups: [FAILED_GROUP], hasUntriedGroup: true }),
    expected: { state: { shouldProbe: true, backoffUntil: 0 } },
  },
  {
    name: "a digest with a poison candidate is bisected, and does not count toward retry_count",
    state: RECOVERED,
    event: createAttempt(SERVER_ERROR, { groups: [NEW_GROUP, FAILED_GROUP], settings: { retryCount: 0 } }),
    expected: {
      items: Array(2).fill({ action: "retry", retryState: { maxBatchSize: 1, delayedUntil: undefined } }),
    },
  },
  {
    name: "a digest counts toward retry_count in a confirmed outage",
    event: createAttempt(RATE_LIMITED, { groups: [NEW_GROUP, OTHER_GROUP], settings: { retryCount: 0 } }),
    expected: {
      items: Array(2).fill({ action: "deadLetterDelivery", reason: "retry_count (0) exceeded: 429" }),
    },
  },
  {
    name: "the last retry that retry_count allows is made",
    event: createAttempt(SERVER_ERROR, { record: { failures: 1 }, settings: { retryCount: 2 } }),
    expected: { items: [{ action: "retry", changes: { failures: 2 } }] },
  },
  {
    name: "a delivery that has failed for retry_for becomes a dead letter",
    event: createAttempt(SERVER_ERROR, { record: createFailedRecord(590_000, 10_000) }),
    expected: { items: [{ action: "deadLetterDelivery", reason: "retry_for (600 s) exceeded: 500" }] },
  },
  {
    name: "a long gap between attempts counts only as the longest regular gap",
    event: createAttempt(SERVER_ERROR, { record: createFailedRecord(0, 86_400_000) }),
    expected: { items: [{ action: "retry", changes: { failingMs: 71_000 } }] },
  },
  {
    name: "a wall clock that moved back does not reduce the failing time",
    event: createAttempt(SERVER_ERROR, { record: createFailedRecord(5000, -60_000) }),
    expected: { items: [{ changes: { failingMs: 5000 } }] },
  },
  {
    name: "a rejection of the destination is counted and retried",
    state: createOutageState({ rejectionCount: 1 }),
    event: createAttempt(DESTINATION_REJECTED),
    expected: { state: { outage: { rejectionCount: 2 } }, items: [{ action: "retry" }] },
  },
  {
    name: "another kind of failure resets the rejection count",
    state: createOutageState({ rejectionCount: 2 }),
    event: createAttempt(SERVER_ERROR),
    expected: { state: { outage: { rejectionCount: 0 } } },
  },
  {
    name: "the second rejection of the destination keeps the queue",
    state: createOutageState({ rejectionCount: 2 }),
    event: createFailureCommitted("403"),
    expected: { queueExpiry: undefined },
  },
  {
    name: "the third rejection of the destination expires the whole queue",
    state: createOutageState({ rejectionCount: 3 }),
    event: createFailureCommitted("403"),
    expected: {
      queueExpiry: { maxAcceptedAt: Infinity, reason: "the destination rejects all messages: 403" },
    },
  },
  {
    name: "retry_count lowers the number of rejections that expires the queue",
    state: createOutageState({ rejectionCount: 1 }),
    event: createFailureCommitted("403", { retryCount: 0 }),
    expected: { queueExpiry: { maxAcceptedAt: Infinity } },
  },
  {
    name: "a rejected message does not expire the queue",
    state: RECOVERED,
    event: createFailureCommitted("400", { retryCount: 0, retryForMs: 0 }),
    expected: { queueExpiry: undefined },
  },
  {
    name: "an outage of retry_for expires the groups of that age",
    state: createOutageState({ startedAt: NOW - 600_000, failureCount: 3 }),
    event: createFailureCommitted("500"),
    expected: { queueExpiry: { maxAcceptedAt: WALL_NOW - 600_000 } },
  },
  {
    name: "an outage of retry_for expires nothing before its first probe",
    state: createOutageState({ startedAt: NOW - 600_000, failureCount: 2 }),
    event: createFailureCommitted("500"),
    expected: { queueExpiry: undefined },
  },
  {
    name: "a new group is probed immediately in an unconfirmed outage",
    state: createOutageState({ failureCount: 2 }),
    event: { type: "deliveryAdded", group: NEW_GROUP },
    expected: { state: { shouldProbe: true, backoffUntil: 0 } },
  },
  ...[
    { name: "a new group after a single failure", outage: {}, group: NEW_GROUP },
    {
      name: "a new group in a confirmed outage",
      outage: { failureCount: 3, isConfirmed: true },
      group: NEW_GROUP,
    },
    { name: "a new delivery of a failed group", outage: { failureCount: 2 }, group: FAILED_GROUP },
  ].map(({ name, outage, group }) => ({
    name: `${name} waits for the backoff`,
    state: createOutageState(outage),
    event: { type: "deliveryAdded", group },
    expected: { state: { shouldProbe: false, backoffUntil: NOW } },
  })),
  {
    name: "new settings end the backoff, but not the outage",
    state: createOutageState(),
    event: { type: "settingsChanged" },
    expected: { state: { backoffUntil: 0, outage: { failureCount: 1 } } },
  },
  {
    name: "dead-lettering the whole queue ends the outage",
    state: createOutageState({ rejectionCount: 3 }),
    event: { type: "queueDeadLettered" },
    expected: { state: RECOVERED },
  },
];

for (const { name, state = INITIAL_RETRY_STATE, event, expected } of CASES) {
  test(name, () => {
    expect(decideRetry(deepFreeze(state), deepFreeze(event))).toMatchObject(expected);
  });
}
