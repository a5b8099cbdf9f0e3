import { z } from "zod";
import { RequestError } from "../../common/request-error.ts";
import type { Secret } from "../../common/secret.ts";
import { ALERT_TYPE, DISPATCH_SOURCE } from "../../model/notification.ts";
import { HEADER_TOKEN_SETTING, hasBasicPassword, hasBearerToken, verifySignature } from "../credentials.ts";
import { parseJson } from "../parse-json.ts";
import { type ConfiguredSource, defineSourceType, type GetHeader } from "../source-type.ts";
import { parseAlertmanagerPayload } from "./parser.ts";

// Chosen by alertyG, not by Grafana. It tolerates clock skew.
const MAX_SIGNATURE_AGE_SECONDS = 300;

const headerNameSchema = z
  .string()
  .trim()
  .regex(/^[\w-]+$/, "expected the name of an HTTP header");

export const alertmanagerSourceType = defineSourceType({
  name: "alertmanager",
  shape: {
    signature_header: headerNameSchema.default("X-Grafana-Alerting-Signature"),
    timestamp_header: headerNameSchema.optional(),
  },
  secrets: { secret: HEADER_TOKEN_SETTING },
  schemas: [
    { type: ALERT_TYPE, attributes: { status: ["firing", "resolved"] }, allowsUnknownAttributes: true },
  ],
  parseSavedPayload: parseAlertmanagerPayload,
  create({ secret, signature_header: signatureHeader, timestamp_header: timestampHeader }, source) {
    const signatureKey = signatureHeader.toLowerCase();
    return {
      webhook: {
        authorize(getHeader) {
          if (getHeader(signatureKey)) return;
          if (hasBearerToken(getHeader, secret) || hasBasicPassword(getHeader, secret)) return;
          const message = `expected the source's secret, as Authorization: Bearer …, or a signature in ${signatureHeader}`;
          throw new RequestError("unauthorized", message);
        },
        parseBody(body, getHeader) {
          const signature = getHeader(signatureKey);
          const prefix = signature && timestampHeader ? getSignedPrefix(getHeader, timestampHeader) : "";
          if (signature && !verifySignature(secret, signature, body, prefix)) {
            const message = `${signatureHeader} does not match; the sender must use the same secret and timestamp_header`;
            throw new RequestError("bad_signature", message);
          }
          return parseAlertmanagerPayload(parseJson(body), source);
        },
      },
    };
  },
});

/** With a timestamp header, Grafana signs `<Unix seconds>:<body>` to prevent replay attacks. */
function getSignedPrefix(getHeader: GetHeader, timestampHeader: string): string {
  const seconds = getHeader(timestampHeader.toLowerCase()) ?? "";
  if (!/^\d+$/.test(seconds)) {
    throw new RequestError("bad_signature", `expected ${timestampHeader}, in Unix seconds`);
  }
  if (Math.abs(Date.now() / 1000 - Number(seconds)) > MAX_SIGNATURE_AGE_SECONDS) {
    const message = `${timestampHeader} is more than ${MAX_SIGNATURE_AGE_SECONDS} seconds from this server's clock`;
    throw new RequestError("bad_signature", message);
  }
  return `${seconds}:`;
}

/** The source of `/dispatch`. It always exists, and is the only source whose secret is optional. */
export function createDispatchSource(token: Secret | undefined): ConfiguredSource {
  return {
    name: DISPATCH_SOURCE,
    type: alertmanagerSourceType,
    webhook: {
      authorize(getHeader) {
        if (token === undefined || hasBearerToken(getHeader, token)) return;
        throw new RequestError("unauthorized", "expected the dispatch_token, as Authorization: Bearer …");
      },
      parseBody: (body) => parseAlertmanagerPayload(parseJson(body), DISPATCH_SOURCE),
    },
  };
}
