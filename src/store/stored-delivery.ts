/** Redis stores a state as its index in this list, so a new state must be appended. */
export const DELIVERY_STATES = [
  "waiting",
  "sent",
  "merged",
  "suppressed",
  "duplicate",
  "unrouted",
  "dead",
  "rerouted",
  "discarded",
] as const;

/** A delivery stays `waiting` while it is being sent, so that a crash cannot lose it. */
export type DeliveryState = (typeof DELIVERY_STATES)[number];

/** The part of a waiting delivery that is kept in memory. */
export interface DeliveryMetadata {
  /** Increases in the order of acceptance, and is never reused. */
  readonly id: number;
  readonly destination: string;
  readonly group: string;
  readonly acceptedAt: number;
  /** A lower value is more urgent. */
  readonly priority: number;
  /** The number of alerts that remain to be delivered. */
  readonly alertCount: number;
  /** The size of the notification. The stored body may be smaller. */
  readonly bytes: number;
}

/** Two JSON strings that the store does not parse. */
export interface DeliveryPayload {
  /** The notification. It is large, and only a merge rewrites it. */
  readonly body: string;
  /** The delivery's progress. It is small, and every attempt rewrites it. */
  readonly record: string;
}

export interface NewDelivery extends Omit<DeliveryMetadata, "id">, DeliveryPayload {
  readonly state: DeliveryState;
}

export interface StoredDelivery extends DeliveryMetadata, DeliveryPayload {
  readonly state: DeliveryState;
  readonly updatedAt: number;
}

export function createMetadata(id: number, delivery: Omit<DeliveryMetadata, "id">): DeliveryMetadata {
  const { destination, group, acceptedAt, priority, alertCount, bytes } = delivery;
  return { id, destination, group, acceptedAt, priority, alertCount, bytes };
}
