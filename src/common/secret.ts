import { hash, timingSafeEqual } from "node:crypto";

export const REDACTED = "[redacted]";

/** A token, password or webhook URL. It cannot be printed, logged or serialized by accident. */
export class Secret {
  readonly #value: string;

  constructor(value: string) {
    this.#value = value;
  }

  reveal(): string {
    return this.#value;
  }

  /** Compares in constant time. */
  matches(candidate: string): boolean {
    return timingSafeEqual(hash("sha256", candidate, "buffer"), hash("sha256", this.#value, "buffer"));
  }

  toString(): string {
    return REDACTED;
  }

  toJSON(): string {
    return REDACTED;
  }
}

/** Replaces every configured secret in a text, such as the response of a service. */
export type Redact = (text: string) => string;
