import { randomUUID } from "node:crypto";
import {
  computeShortHash,
  type Labels,
  type Notification,
  type NotificationEvent,
  ZERO_TIME,
} from "../model/notification.ts";
import { normalizeTimestamp, omitEmptyValues } from "./payload.ts";

export interface EventDetails extends NotificationEvent {
  /** The attributes that rules match, including `severity`. */
  readonly attributes: Labels;
  /** If it is missing or is not RFC 3339, the current time is used. */
  readonly time?: string | null;
  /** The sender's id for the event, used for deduplication. */
  readonly senderId?: string;
}

export function createEventNotification(source: string, details: EventDetails): Notification {
  const { type, title, text, url, author, senderId = "" } = details;
  const time = normalizeTimestamp(details.time) ?? ZERO_TIME;
  const id = computeShortHash(senderId ? `${source}\n${senderId}` : randomUUID());
  return {
    source,
    receiver: "",
    groupKey: senderId,
    groupLabels: {},
    externalURL: "",
    truncatedAlerts: 0,
    event: { type, title, text, url, author, facts: omitEmptyValues(details.facts) },
    alerts: [
      {
        id,
        status: "firing",
        labels: omitEmptyValues(details.attributes),
        annotations: omitEmptyValues({ summary: title, description: text }),
        startsAt: time === ZERO_TIME ? new Date().toISOString() : time,
        endsAt: ZERO_TIME,
        generatorURL: url,
        fingerprint: Buffer.from(id, "base64url").toString("hex", 0, 8),
      },
    ],
  };
}
