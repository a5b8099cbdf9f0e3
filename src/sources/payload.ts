import { z } from "zod";
import { isObject } from "../common/json.ts";
import { RequestError } from "../common/request-error.ts";
import { type Labels, ZERO_TIME } from "../model/notification.ts";

/** The input is invalid. `field` is the path of the invalid value, and prefixes the message. */
export class PayloadError extends RequestError {
  constructor(message: string, field?: string) {
    super("invalid_payload", field ? `${field}: ${message}` : message, { field });
  }
}

/** Throws a `PayloadError` for the first invalid field. `root` is the path of `json` in the payload. */
export function parsePayload<T>(schema: z.ZodType<T>, json: unknown, root: readonly PropertyKey[] = []): T {
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0] as z.core.$ZodIssue;
  throw new PayloadError(message, z.core.toDotPath([...root, ...path]).slice(0, 200) || undefined);
}

/** An object schema whose keys match case-insensitively, as in Go's encoding/json. */
export function createCaseInsensitiveSchema<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = new Set(Object.keys(shape));
  const byLowerCase = new Map([...names].map((name) => [name.toLowerCase(), name]));
  const normalizeKeys = (value: unknown): unknown => {
    if (!isObject(value)) return value;
    let normalized = value;
    for (const key in value) {
      const name = names.has(key) ? undefined : byLowerCase.get(key.toLowerCase());
      if (name !== undefined && !(name in normalized)) normalized = { ...normalized, [name]: value[key] };
    }
    return normalized;
  };
  return z.preprocess(normalizeKeys, z.object(shape, "expected a JSON object"));
}

export function omitEmptyValues<Value>(values: Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ""));
}

export const optionalStringSchema = z.string("expected a string").nullish();

/** Scripts send numbers and booleans as values, and Go sends `null` for an empty map. */
export const stringMapSchema = z
  .unknown()
  .transform((value, context): Labels | undefined => {
    const addIssue = (message: string, path: string[]): never => {
      context.issues.push({ code: "custom", input: value, message, path });
      return z.NEVER;
    };
    if (value === null) return undefined;
    if (!isObject(value)) return addIssue("expected an object of names and values", []);
    if (Object.values(value).every((item) => typeof item === "string")) return value as Labels;
    const entries = Object.entries(value);
    const nested = entries.find(([, item]) => typeof item === "object" && item !== null);
    if (nested) return addIssue("expected a string, not an object or a list", [nested[0]]);
    return Object.fromEntries(entries.map(([name, item]) => [name, String(item ?? "")]));
  })
  .optional();

const RFC_3339 = z.regexes.datetime({ offset: true, precision: null });
const ZERO_DATE = "0001-01-01";
const SECONDS_COLON_INDEX = "2006-01-02T15:04".length;

/** Returns strict RFC 3339, `ZERO_TIME` for an unset timestamp, or undefined for an invalid one. */
export function normalizeTimestamp(text: string | null | undefined): string | undefined {
  // Other languages write Go's zero time with an offset or a fraction, or with no zone.
  if (!text || text.startsWith(ZERO_DATE)) return ZERO_TIME;
  const isValid = (time: string): boolean => RFC_3339.test(time) && time[SECONDS_COLON_INDEX] === ":";
  if (isValid(text)) return text;
  const normalized = text
    .trim()
    .toUpperCase()
    .replace(" ", "T")
    .replace(/([+-]\d\d)(\d\d)$/, "$1:$2");
  return isValid(normalized) ? normalized : undefined;
}
