import type { z } from "zod";
import { isObject, type JsonObject } from "../common/json.ts";
import { InvalidPayloadError } from "../render/format.ts";

export function isBlank(text: unknown): boolean {
  return typeof text !== "string" || text.trim() === "";
}

export function filterObjects(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** Returns "" for a missing or non-string field. */
export function asString(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Parses template output. `revive` receives each value, innermost first, and returns undefined to drop it. */
export function parseObject(output: string, revive?: (key: string, value: unknown) => unknown): JsonObject {
  const parsed: unknown = JSON.parse(output, revive);
  if (!isObject(parsed)) throw new InvalidPayloadError("expected the template to write a JSON object");
  return parsed;
}

/** Like `JSON.stringify`, but replaces lone surrogates, which strict parsers reject. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (match) => (match.length === 2 ? match : "\ufffd"));
}

/** Returns undefined if `text` is not JSON that matches `schema`, such as a proxy's error page. */
export function tryParseJson<Schema extends z.ZodType>(
  schema: Schema,
  text: string,
): z.output<Schema> | undefined {
  try {
    return text === "" ? undefined : schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
