import type { RedisConnection } from "../../../redis/connection.ts";
import { decodeMetadata, type EncodedMetadata, LEASE_ID_INDEX } from "../schema.ts";
import type { Session } from "./session.ts";

/** A `heads` event has the metadata of added deliveries. A `version` event means that the claims have changed. */
type SessionEvent = [id: string, fields: [type: "heads" | "version", value: string]];

/**
 * Waits up to `blockMs` for the session's next events, and calls its listeners. Returns true if another
 * replica has changed its claims. After a failure, the next call resumes at the same event.
 * All leases of a session share one stream, because the cost of XREAD grows with the number of streams.
 */
export async function readSessionEvents(
  connection: RedisConnection,
  prefix: string,
  session: Session,
  blockMs: number,
): Promise<boolean> {
  const streams = ["STREAMS", `${prefix}inbox:${session.id}`, session.lastEventId];
  const reply = await connection.send("XREAD", "COUNT", 100, "BLOCK", blockMs, ...streams);
  let haveClaimsChanged = false;
  for (const [id, [type, value]] of (reply as [[string, SessionEvent[]]] | null)?.[0][1] ?? []) {
    session.lastEventId = id;
    if (type === "version") {
      haveClaimsChanged = true;
      continue;
    }
    for (const encoded of JSON.parse(value) as EncodedMetadata[]) {
      session.listeners.get(encoded[LEASE_ID_INDEX])?.(decodeMetadata(encoded));
    }
  }
  return haveClaimsChanged;
}
