/*
 * The Redis keys, each after the prefix. Their names are part of the stored format.
 *
 *     format                   the schema version
 *     last-id                  the highest delivery id
 *     deliveries               hash: ID → metadata, IDr → record, IDb → body
 *     waiting:DESTINATION      sorted set of ids, by acceptance time
 *     groups:DESTINATION       hash: group → number of waiting deliveries
 *     queued                   hash: destination → bytes of its waiting deliveries
 *     dead                     hash: destination → number of dead letters
 *     history, deadLetters     sorted sets of zero-padded ids, by time of the last update
 *     sizes                    hash: "history" or "deadLetters" → bytes
 *     blocks, block:N          the search index
 *     memo:KEY                 the TTL map
 *     sessions                 sorted set of live sessions, by expiry
 *     claims:SESSION           hash: claim key → time of its last change, then " LEASE" if held or "!" if transferred
 *     owners                   hash: lane:PARTITION or to:DESTINATION → lease id
 *     version                  increases with each change to sessions and claims
 *     inbox:SESSION            the session's event stream
 *     configs                  sorted set of replicas, by expiry
 *     config:REPLICA           set of the replica's destinations
 *     serial:REPLICA           the sequence number of the replica's last write; expires
 *     receipt:IDEMPOTENCY_KEY  the result of a commit; expires
 */
import { DELIVERY_STATES, type DeliveryMetadata, type DeliveryState, type StoredDelivery } from "../store.ts";

/** Increase it with any change that an older release would misread. */
export const SCHEMA_VERSION = 1;

/** Stored as JSON. `leaseId` is the lease whose owner was notified of the delivery, or empty. */
export type EncodedMetadata = [
  id: number,
  destination: string,
  group: string,
  acceptedAt: number,
  priority: number,
  alertCount: number,
  bytes: number,
  state: number,
  updatedAt: number,
  leaseId: string,
];

const STATE_INDEX = 7;
export const UPDATED_AT_INDEX = 8;
export const LEASE_ID_INDEX = 9;

export function encodeState(state: DeliveryState): number {
  return DELIVERY_STATES.indexOf(state) + 1;
}

export function decodeMetadata(encoded: EncodedMetadata): DeliveryMetadata {
  const [id, destination, group, acceptedAt, priority, alertCount, bytes] = encoded;
  return { id, destination, group, acceptedAt, priority, alertCount, bytes };
}

export function decodeDelivery(metadataJson: string, record: string, body: string): StoredDelivery {
  const encoded = JSON.parse(metadataJson) as EncodedMetadata;
  const state = DELIVERY_STATES[encoded[STATE_INDEX] - 1] as DeliveryState;
  return { ...decodeMetadata(encoded), state, updatedAt: encoded[UPDATED_AT_INDEX], record, body };
}
