import { z } from "zod";
import { createDurationSchema } from "../../common/duration.ts";
import { defineField, type Field, type FieldValues, getFieldValues } from "../../common/fields.ts";
import { createEnumSchema, createIntegerSchema, nonEmptyStringSchema } from "../../common/schemas.ts";
import { Secret } from "../../common/secret.ts";
import type { ParseContext } from "../parse-context.ts";
import { getSecretKeyVariants } from "../secrets.ts";
import { asTable, createTableSchema, readTable } from "../table.ts";
import { listenAddressSchema } from "./listen-address.ts";
import { proxyUrlSchema, readProxy } from "./proxy.ts";
import { REDIS_FIELDS, readRedis } from "./redis.ts";

const MEBIBYTE = 1024 * 1024;
const MINUTES_PER_YEAR = 525_600;

function isTimeZone(timeZone: string): boolean {
  try {
    // Intl also accepts an offset such as "+02:00", which is not an IANA name.
    return /^[a-z]/i.test(timeZone) && Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const tokenSchema = z
  .string()
  .trim()
  .regex(/^[ -~]+$/, "expected one line of ASCII, which an HTTP header can carry")
  .transform((text) => new Secret(text));

const minutesSchema = z
  .number("expected a number of minutes")
  .refine((count) => count >= 0 && count <= MINUTES_PER_YEAR, `expected 0 to ${MINUTES_PER_YEAR} minutes`)
  .transform((count) => Math.round(count * 60_000));

const timezoneSchema = z
  .string()
  .trim()
  .refine((zone) => zone === "" || isTimeZone(zone), 'expected an IANA time zone, such as "Europe/Berlin"');

const routeNameSchema = z.string().transform((name) => name || undefined);
// A body is decoded into one string, and V8 limits a string to less than 512 MiB.
const bodyLimitSchema = createIntegerSchema(1, 256 * MEBIBYTE);

/** The keys of `[application]`, except those in `REDIS_FIELDS`. */
export const APPLICATION_FIELDS = {
  address: defineField("addr", listenAddressSchema.prefault("0.0.0.0:7313"), "restart-only"),
  logLevel: defineField("log_level", createEnumSchema(["debug", "info", "warn", "error"]).default("info")),
  logger: defineField("logger", createEnumSchema(["text", "json"]).default("text"), "restart-only"),
  resolvedTtlMs: defineField("resolved_ttl_minutes", minutesSchema.prefault(30)),
  proxy: defineField("proxy_url", proxyUrlSchema.optional(), "secret", "restart-only"),
  /** An IANA time zone. If it is empty, times keep the offset that they were sent with. */
  timezone: defineField("timezone", timezoneSchema.default("")),
  dataDir: defineField("data_dir", nonEmptyStringSchema.default("data"), "restart-only"),
  routeLabel: defineField("route_label", nonEmptyStringSchema.default("channel")),
  fallbackRoute: defineField("fallback_route", routeNameSchema.optional()),
  duplicateWindowMs: defineField("duplicate_window", createDurationSchema("0s", "24h").prefault("30s")),
  shutdownTimeoutMs: defineField("shutdown_timeout", createDurationSchema("0s", "1h").prefault("8s")),
  historyMs: defineField("history", createDurationSchema("0s", "8760h").prefault("72h"), "restart-only"),
  maxBodyBytes: defineField("max_body_bytes", bodyLimitSchema.default(32 * MEBIBYTE), "restart-only"),
  maxInFlight: defineField("max_in_flight", createIntegerSchema(1, 1_000_000).default(1024), "restart-only"),
  dispatchToken: defineField("dispatch_token", tokenSchema.optional(), "secret"),
  openDispatch: defineField("open_dispatch", z.boolean().default(false)),
  adminToken: defineField("admin_token", tokenSchema.optional(), "secret"),
};

export const APPLICATION_SCHEMA = createTableSchema(
  Object.values({ ...APPLICATION_FIELDS, ...REDIS_FIELDS }),
);

export interface ApplicationSettings extends Omit<FieldValues<typeof APPLICATION_FIELDS>, "proxy"> {
  readonly proxy: ReturnType<typeof readProxy>;
  /** Undefined unless the store is Redis. */
  readonly redis: ReturnType<typeof readRedis>;
}

/** The settings that a reload does not change. The Redis keys form one setting, since they define the store. */
export const RESTART_ONLY_SETTINGS = Object.entries<Field>(APPLICATION_FIELDS)
  .filter(([, { flags }]) => flags.includes("restart-only"))
  .map(([name, { key }]) => ({ key, name: name as keyof ApplicationSettings }))
  .concat({ key: "redis_*", name: "redis" });

/** Returns `[application]` with the values of flags and environment variables applied. */
export function applyOverrides(context: ParseContext, section: unknown): Record<string, unknown> {
  const table = { ...asTable(context, ["application"], section) };
  for (const [key, { value }] of Object.entries(context.overrides)) {
    const isSecret = APPLICATION_SCHEMA.secrets?.includes(key);
    if (isSecret) for (const variant of getSecretKeyVariants(key)) delete table[variant];
    table[key] = value;
  }
  return table;
}

export function readApplication(context: ParseContext, section: unknown): ApplicationSettings {
  const table = applyOverrides(context, section);
  // This is the only secret that may be empty: the proxy environment variables then apply.
  if (table.proxy_url === "") delete table.proxy_url;

  // `dispatch_token: process.env.TOKEN` with an unset variable must be an error, not an open /dispatch.
  const tokenKeys = getSecretKeyVariants("dispatch_token").filter((key) => key in table);
  if (tokenKeys[0] && tokenKeys.every((key) => table[key] === undefined)) table[tokenKeys[0]] = "";

  const values = readTable(context, ["application"], table, APPLICATION_SCHEMA);
  const settings = getFieldValues(APPLICATION_FIELDS, values);
  return { ...settings, proxy: readProxy(context, settings.proxy), redis: readRedis(context, values) };
}
