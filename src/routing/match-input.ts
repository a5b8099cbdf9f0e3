import { type Alert, getLabel, type Labels, type Notification } from "../model/notification.ts";
import { parseTag, splitTags } from "../sources/message/tags.ts";

/** The attributes of one alert or event that rules match. */
export interface MatchInput {
  readonly isEvent: boolean;
  readonly labels: Labels;
  /** These override labels with the same name. */
  readonly builtInAttributes: ReadonlyMap<string, readonly string[]>;
}

/** Returns the unescaped receiver name, then the name without the Prometheus Operator's `namespace/config/`. */
export function getReceiverNames(receiver: string): string[] {
  const name = receiver.replace(/\\(.)/g, "$1");
  const unprefixed = name.replace(/^[^/]+\/[^/]+\//, "");
  return unprefixed === name ? [name] : [name, unprefixed];
}

/** Computes the attributes that a notification's alerts share only once. */
export function createMatchInputFactory({ event, receiver }: Notification): (alert: Alert) => MatchInput {
  if (event) return ({ labels }) => ({ isEvent: true, labels, builtInAttributes: getTagAttributes(labels) });
  const receivers = getReceiverNames(receiver);
  const createAttributes = (status: string) => new Map().set("status", [status]).set("receiver", receivers);
  const byStatus = { firing: createAttributes("firing"), resolved: createAttributes("resolved") };
  return ({ labels, status }) => ({ isEvent: false, labels, builtInAttributes: byStatus[status] });
}

/** A label has one value, but tags can give one name several values, as in `team=db,team=web`. */
function getTagAttributes(labels: Labels): Map<string, string[]> {
  const attributes = new Map<string, string[]>();
  const text = getLabel(labels, "tags");
  if (!text) return attributes;
  const tags = splitTags(text);
  for (const [name, value] of tags.map(parseTag)) if (value) attributes.getOrInsert(name, []).push(value);
  // A label that differs from the last tag came from a field of the message, and a field overrides tags.
  for (const [name, values] of attributes)
    if (values.at(-1) !== getLabel(labels, name)) attributes.delete(name);
  return attributes.set("tags", [text, ...tags]);
}

/** A condition matches if it matches any of these values. A missing attribute is empty, as in Prometheus. */
export function getAttributeValues(input: MatchInput, attribute: string): readonly string[] {
  return input.builtInAttributes.get(attribute) ?? [getLabel(input.labels, attribute) ?? ""];
}
