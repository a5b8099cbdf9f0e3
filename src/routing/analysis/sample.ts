import { ALERT_TYPE, getLabel, type Labels, type Notification } from "../../model/notification.ts";
import { createAlertNotification } from "../../sources/alertmanager/sample.ts";
import { createEventNotification } from "../../sources/event.ts";
import { PayloadError } from "../../sources/payload.ts";
import { allowsAttribute, type NotificationSchema } from "../../sources/source-type.ts";
import { formatUnknownAttribute } from "./messages.ts";

/** Creates a dry run's notification from `labels`. Throws a `PayloadError` for an invalid attribute. */
export function createSampleNotification(
  source: string,
  schema: NotificationSchema,
  labels: Labels,
): Notification {
  const { type } = schema;
  if (type === ALERT_TYPE) {
    const { status, receiver = "", ...alertLabels } = labels;
    const group = { status, receiver: receiver.replaceAll("\\", "\\\\") };
    return createAlertNotification([{ labels: alertLabels, startsAt: undefined }], group, source);
  }
  const entries = Object.entries(labels).map(([name, value]) => [name.toLowerCase(), value] as const);
  const lowercased = Object.fromEntries(entries);
  const unknownName = Object.keys(lowercased).find((name) => !allowsAttribute(schema, name));
  if (unknownName !== undefined) throw new PayloadError(formatUnknownAttribute(unknownName, [schema]));
  const attributes = schema.deriveAttributes?.(lowercased) ?? lowercased;
  const title = getLabel(attributes, "title") ?? type;
  const event = { type, title, text: "", url: "", author: "", facts: {}, attributes };
  return createEventNotification(source, event);
}
