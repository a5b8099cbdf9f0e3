import { setTimeout as sleep } from "node:timers/promises";
import type { Lease, LeaseListener } from "../../lease-store.ts";
import type { WriteBatch } from "../../queue-store.ts";
import type { DeliveryMetadata } from "../../stored-delivery.ts";
import type { RedisReader } from "../reader.ts";
import { FencedError, type RedisWriter } from "../writer.ts";
import type { Session } from "./session.ts";

const READ_RETRY_DELAY_MS = 100;

export interface LeaseRequest {
  readonly partition: string;
  readonly destinations: readonly string[];
  readonly listener: LeaseListener;
}

/** One lease, from the attempt to acquire it until it ends. */
export class RedisLease implements Lease {
  readonly id: string;
  readonly transferLease: () => boolean;
  readonly #request: LeaseRequest;
  readonly #session: Session;
  readonly #writer: RedisWriter;
  /** Deliveries that are added before `onAcquired` has been called. */
  readonly #bufferedDeliveries: DeliveryMetadata[] = [];
  #isActivated = false;
  #isRevoked = false;
  #isEnded = false;

  constructor(request: LeaseRequest, session: Session, writer: RedisWriter, transferLease: () => boolean) {
    this.id = session.createLeaseId();
    this.transferLease = transferLease;
    this.#request = request;
    this.#session = session;
    this.#writer = writer;
    session.listeners.set(this.id, (delivery) => {
      if (this.#isActivated) request.listener.onDeliveryAdded(delivery);
      else this.#bufferedDeliveries.push(delivery);
    });
  }

  get isHeld(): boolean {
    return !this.#isEnded && this.#session.isLive;
  }

  async commit(batch: WriteBatch): Promise<number[]> {
    if (!this.isHeld) throw new FencedError();
    try {
      return await this.#writer.commit(batch, { partition: this.#request.partition, leaseId: this.id });
    } catch (error) {
      if (error instanceof FencedError && this.isHeld) this.#session.end();
      throw error;
    }
  }

  /** Called when Redis has granted the lease. Loads the waiting deliveries and passes them to the listener. */
  async activate(reader: RedisReader): Promise<void> {
    const { destinations, listener } = this.#request;
    let waiting: DeliveryMetadata[] | undefined;
    while (!waiting && this.isHeld) {
      waiting = await reader
        .listWaitingBeforeLease(this.id, destinations)
        .catch(() => sleep(READ_RETRY_DELAY_MS, undefined));
    }
    if (!waiting || !this.isHeld) return;
    this.#isActivated = true;
    listener.onAcquired(this, waiting);
    for (const delivery of this.#bufferedDeliveries.splice(0))
      if (this.isHeld) listener.onDeliveryAdded(delivery);
  }

  /** Ends the lease after the attempts in flight have settled, so that the next owner repeats none of them. */
  async revoke(onEnded: () => void): Promise<void> {
    if (this.#isRevoked) return;
    this.#isRevoked = true;
    if (this.#isActivated) await this.#request.listener.onRevoked();
    if (this.#isEnded) return;
    this.markLost();
    onEnded();
  }

  markLost(): void {
    const wasActive = this.#isActivated && !this.#isEnded;
    this.end();
    if (wasActive) this.#request.listener.onLost();
  }

  /** Ends the lease without calling the listener. */
  end(): void {
    this.#isEnded = true;
    this.#session.listeners.delete(this.id);
  }
}
