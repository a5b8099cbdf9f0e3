import { formatSuggestion } from "../../common/diagnostics.ts";
import { truncateText } from "../../common/truncate.ts";
import type { NotificationSchema } from "../../sources/source-type.ts";

/** 80 characters and the ellipsis. */
const MAX_QUOTED_LENGTH = 81;
const MAX_LISTED_ITEMS = 6;

/** Values come from senders, so they are truncated and cannot contain terminal control characters. */
export function quoteValue(value: string): string {
  return JSON.stringify(truncateText(value, MAX_QUOTED_LENGTH)).replace(/[\u007f-\u009f]/g, "\ufffd");
}

/** Returns `a, b or c`. */
export function formatAlternatives(items: readonly string[]): string {
  const omittedCount = items.length - MAX_LISTED_ITEMS + 1;
  const listed = omittedCount > 1 ? [...items.slice(0, -omittedCount), `${omittedCount} others`] : items;
  return listed.length > 1 ? `${listed.slice(0, -1).join(", ")} or ${listed.at(-1)}` : listed.join();
}

export function formatUnknownAttribute(attribute: string, schemas: readonly NotificationSchema[]): string {
  const knownNames = schemas.flatMap(({ attributes }) => Object.keys(attributes));
  const prefix = schemas.length === 1 ? `${schemas[0]?.type} has no` : "none of its types has the";
  return `${prefix} attribute ${quoteValue(attribute)}${formatSuggestion(attribute, knownNames)}`;
}
