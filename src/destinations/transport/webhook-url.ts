import { computeShortHash } from "../../model/notification.ts";

/** A `webhook_url` value that prints each body as one line. */
export const STDOUT_URL = "stdout:";

function validateWebhookUrl(value: string): string | undefined {
  const url = URL.parse(value);
  if (url?.href === STDOUT_URL) return undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    return `expected a URL that starts with https:// or http://, or "${STDOUT_URL}"`;
  }
  if (/\s/.test(value.trim())) return "the URL contains a space or a line break";
  if (/&amp;|\\u0026/.test(value)) return 'the URL was copied with its "&" escaped; write a plain "&"';
  return undefined;
}

export const WEBHOOK_URL = { isRequired: true, validate: validateWebhookUrl } as const;

/** `scope` is the part of the URL that the service rate-limits by. It is secret, so the key has its hash. */
export function getWebhookRateLimit(
  url: URL,
  scope: string,
  intervalMs: number,
): { rateLimitKey?: string; intervalMs: number } {
  if (url.href === STDOUT_URL) return { intervalMs: 0 };
  return { rateLimitKey: `webhook:${computeShortHash(`${url.host}/${scope}`)}`, intervalMs };
}
