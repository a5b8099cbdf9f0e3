import { createHmac, timingSafeEqual } from "node:crypto";
import type { Secret } from "../common/secret.ts";
import type { GetHeader } from "./source-type.ts";

/** Declares a secret that clients send in an HTTP header. */
export const HEADER_TOKEN_SETTING = {
  isRequired: true,
  validate: (value: string) =>
    /^[!-~]([ -~]*[!-~])?$/.test(value)
      ? undefined
      : "expected one line of ASCII with no space at either end, because it is sent in an HTTP header",
} as const;

export function hasBearerToken(getHeader: GetHeader, token: Secret): boolean {
  const value = /^bearer +(.+)$/i.exec(getHeader("authorization") ?? "")?.[1];
  return value !== undefined && token.matches(value);
}

/** Checks the password of Basic authentication. The user name is ignored. */
export function hasBasicPassword(getHeader: GetHeader, password: Secret): boolean {
  const encoded = /^basic +(.+)$/i.exec(getHeader("authorization") ?? "")?.[1];
  if (encoded === undefined) return false;
  const credentials = Buffer.from(encoded, "base64").toString();
  return password.matches(credentials.slice(credentials.indexOf(":") + 1));
}

/** Whether `hex` is the HMAC-SHA256 of `prefix` followed by `body`. Compares in constant time. */
export function verifySignature(secret: Secret, hex: string, body: Buffer, prefix = ""): boolean {
  if (!/^[\da-f]{64}$/i.test(hex)) return false;
  const hmac = createHmac("sha256", secret.reveal()).update(prefix).update(body);
  return timingSafeEqual(hmac.digest(), Buffer.from(hex, "hex"));
}
