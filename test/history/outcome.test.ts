import { expect, test } from "vitest";
import { formatOutcome } from "../../src/history/outcome.ts";

const createSentRecord = (form) => ({ attempts: [{ outcome: "sent", form }] });

test.for([
  { state: "sent", record: {}, outcome: "Sent", outcomeDetail: "" },
  {
    state: "sent",
    record: createSentRecord("digest"),
    outcome: "Sent in a digest",
    outcomeDetail: "in a digest",
  },
  {
    state: "sent",
    delayMs: 5000,
    record: createSentRecord("plain"),
    outcome: "Sent as a plain message, 5s after it was accepted",
    outcomeDetail: "as a plain message, 5s after it was accepted",
  },
  {
    state: "sent",
    record: { suppressed: 2 },
    outcome: "Sent; 2 resolutions omitted as already delivered",
    outcomeDetail: "2 resolutions omitted as already delivered",
  },
  { state: "dead", record: { reason: "404" }, outcome: "Dead letter: 404", outcomeDetail: "404" },
  {
    state: "dead",
    record: { reason: "404", done: "AQ" },
    outcome: "Dead letter, partly delivered: 404",
    outcomeDetail: "partly delivered: 404",
  },
  { state: "waiting", record: {}, outcome: "Waiting in the queue", outcomeDetail: "Waiting in the queue" },
])("formats $outcome with and without the state name", ({ state, delayMs = 0, record, ...expected }) => {
  expect(formatOutcome({ state, acceptedAt: 0, updatedAt: delayMs }, record)).toEqual(expected);
});
