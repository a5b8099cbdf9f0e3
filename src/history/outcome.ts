import type { DeliveryRecord } from "../delivery/delivery.ts";
import { formatCount } from "../render/built-in/text-format.ts";
import { formatDuration } from "../render/built-in/time-formatter.ts";
import type { StoredDelivery } from "../store/store.ts";

const MESSAGE_KIND_DETAILS = { card: "", plain: "as a plain message", digest: "in a digest" } as const;
/** A shorter delay is not reported. */
const MIN_REPORTED_DELAY_MS = 1000;

/** Describes what happened to a delivery. `outcomeDetail` omits a leading state name, such as "Sent". */
export function formatOutcome(delivery: StoredDelivery, record: DeliveryRecord) {
  const { suppressed, refused } = record;
  const notes = [
    suppressed &&
      delivery.state !== "suppressed" &&
      `${formatCount(suppressed, "resolution")} omitted as already delivered`,
    refused && `${formatCount(refused, "alert")} rejected, and stored as a separate dead letter`,
  ];
  const [detail, sentence = detail] = formatState(delivery, record);
  return {
    outcome: [sentence, ...notes].filter(Boolean).join("; "),
    outcomeDetail: [detail, ...notes].filter(Boolean).join("; "),
  };
}

function formatState(
  { state, acceptedAt, updatedAt }: StoredDelivery,
  { attempts = [], reason = "no reason was recorded", mergedInto, done }: DeliveryRecord,
): [detail: string, sentenceWithStateName?: string] {
  const partial = done === undefined ? "" : ", partly delivered";
  switch (state) {
    case "waiting": {
      const failure = attempts.at(-1)?.reason;
      if (!failure) return [`Waiting in the queue${partial}`];
      return [`Waiting for a retry${partial}; the last attempt failed: ${failure}`];
    }
    case "sent": {
      const kind =
        MESSAGE_KIND_DETAILS[attempts.findLast(({ outcome }) => outcome === "sent")?.form ?? "card"];
      const delayMs = updatedAt - acceptedAt;
      const delay =
        delayMs < MIN_REPORTED_DELAY_MS ? [] : [`${formatDuration(delayMs)} after it was accepted`];
      return [[kind, ...delay].filter(Boolean).join(", "), [`Sent ${kind}`.trim(), ...delay].join(", ")];
    }
    case "merged":
      return [`Merged into delivery ${mergedInto}, which was waiting for the same group`];
    case "suppressed":
      return ["Not sent: the destination had already received its resolutions, or a later state"];
    case "duplicate":
      return ["Not sent: a duplicate of the group's previous notification"];
    case "unrouted":
      return [`Not sent: ${reason}`];
    case "dead":
      return [partial ? `partly delivered: ${reason}` : reason, `Dead letter${partial}: ${reason}`];
    case "rerouted":
      return [`Replayed as a new notification, after: ${reason}`];
    case "discarded":
      return [`after: ${reason}`, `Discarded, after: ${reason}`];
  }
}
