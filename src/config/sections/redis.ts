import { z } from "zod";
import { createDurationSchema } from "../../common/duration.ts";
import { defineField, getFieldValues } from "../../common/fields.ts";
import { Secret } from "../../common/secret.ts";
import { validateRedisUrl } from "../../redis/url.ts";
import type { RedisSettings } from "../../store/redis/settings.ts";
import type { ParseContext } from "../parse-context.ts";
import type { Table } from "../table.ts";

const TIMEOUT_ENV_NAME = "REDIS_STARTUP_TIMEOUT";
const TIMEOUT_RANGE = ["1ms", "24h"] as const;
const timeoutSchema = createDurationSchema(...TIMEOUT_RANGE);
const envTimeoutSchema = createDurationSchema(...TIMEOUT_RANGE, { needsQuotes: false }).optional();

const urlSchema = z.string().transform((text, context) => {
  const message = validateRedisUrl(text);
  if (message !== undefined) context.issues.push({ code: "custom", message, input: text });
  return new Secret(text.trim());
});

const prefixSchema = z
  .string()
  .regex(/^[\w.:{}/-]{1,64}$/, "expected 1 to 64 letters, digits or any of _ . : { } / -");

/** The Redis keys of `[application]`. All of them are restart-only. */
export const REDIS_FIELDS = {
  url: defineField("redis_url", urlSchema.optional(), "secret"),
  prefix: defineField("redis_prefix", prefixSchema.default("alertyg:")),
  startupTimeoutMs: defineField("redis_startup_timeout", timeoutSchema.prefault("120s")),
  allowsDataLoss: defineField("redis_allow_data_loss", z.boolean().default(false)),
};

export function readRedis(context: ParseContext, values: Table): RedisSettings | undefined {
  const { url, ...settings } = getFieldValues(REDIS_FIELDS, values);
  // Other programs use the same environment variable, so it is validated only if the store is Redis.
  if (!url) return undefined;
  const text = context.env[TIMEOUT_ENV_NAME]?.trim() || undefined;
  const { data, error } = envTimeoutSchema.safeParse(text);
  for (const { message } of error?.issues ?? []) {
    context.addErrorLine(TIMEOUT_ENV_NAME, `${message}, found ${JSON.stringify(text)}`);
  }
  return { ...settings, url, startupTimeoutMs: data ?? settings.startupTimeoutMs };
}
