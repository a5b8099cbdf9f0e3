import { z } from "zod";
import type { SecretTable } from "../../common/settings.ts";
import { defineDestinationType } from "../destination-type.ts";
import { createHttpSender, validateHeaderValue } from "../transport/http-sender.ts";
import { createTlsOptions, TLS_SECRETS, TLS_SHAPE, validateTls } from "../transport/tls.ts";
import { WEBHOOK_URL } from "../transport/webhook-url.ts";
import { getFormat, MAX_BODY_BYTES } from "./webhook-formats.ts";

const METHOD = z.preprocess(
  (method: "POST" | "PUT" | "PATCH") => (typeof method === "string" ? method.trim().toUpperCase() : method),
  z.enum(["POST", "PUT", "PATCH"]),
);

const HEADERS: SecretTable = {
  validateName(name) {
    // https://www.rfc-editor.org/rfc/rfc9110#name-tokens
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return "is not a valid header name";
    const connectionHeaders =
      /^(?:content-length|transfer-encoding|connection|keep-alive|upgrade|expect|proxy-authorization)$/i;
    return connectionHeaders.test(name) ? "is a connection-level header and cannot be set" : undefined;
  },
  validate: validateHeaderValue,
  secretNames: /auth|token|key|secret|pass|cookie|sig|credential|session/i,
};

export const webhook = defineDestinationType({
  name: "webhook",
  shape: { method: METHOD.default("POST"), ...TLS_SHAPE },
  secrets: { webhook_url: WEBHOOK_URL, ...TLS_SECRETS },
  tables: { headers: HEADERS },
  validateMention: () => undefined,
  validateSettings: validateTls,
  create(settings) {
    const pairs = Object.entries(settings.headers).map(
      ([name, value]) => [name.toLowerCase(), value.reveal().trim()] as const,
    );
    const headers = Object.fromEntries(pairs);
    return {
      intervalMs: 0,
      messageBytes: MAX_BODY_BYTES,
      format: getFormat(headers["content-type"] ?? "application/json"),
      isMachineReadable: true,
      send: createHttpSender({
        url: new URL(settings.webhook_url.reveal()),
        method: settings.method,
        headers,
        // A response may echo a credential without its scheme, such as "Bearer".
        secrets: pairs.flatMap(([name, value]) =>
          name === "content-type" ? [] : [value, value.replace(/^\w+ +/, "")],
        ),
        tls: createTlsOptions(settings),
      }),
    };
  },
});
