import type { Config } from "../config/config.ts";
import { DISPATCH_SOURCE, type Notification } from "../model/notification.ts";
import { parseNotificationInput } from "../sources/custom/parser.ts";
import type { AlertGroup } from "../sources/custom/public-types.ts";
import { PayloadError } from "../sources/payload.ts";
import { NotificationError } from "./notification-error.ts";

const PARENT_BY_KEY = new Map([
  ...["label", "alertname", "name", "severity"].map((key) => [key, "labels"] as const),
  ...["annotation", "summary", "description", "title", "message"].map((key) => [key, "annotations"] as const),
]);

/** In routing rules, the source of a notification from a program is `dispatch`. */
export function parseNotification(input: unknown, { application }: Config): Notification {
  try {
    const notification = parseNotificationInput(input, DISPATCH_SOURCE, application.maxBodyBytes);
    if (!notification.event) validateAlerts(input as AlertGroup);
    return notification;
  } catch (error) {
    throw error instanceof PayloadError ? new NotificationError("invalid_payload", error.message) : error;
  }
}

/**
 * Unknown keys are allowed, since a program may forward a payload from Grafana or a newer Alertmanager.
 * This rejects only the errors that would deliver an alert without its text.
 */
function validateAlerts({ alerts }: AlertGroup): void {
  for (const [index, alert] of alerts.entries()) {
    for (const [key, value] of Object.entries(alert)) {
      const field = `alerts[${index}].${key}`;
      if (value instanceof Map) throw new PayloadError("expected a plain object, found a Map", field);
      const parent = PARENT_BY_KEY.get(key);
      if (parent) throw new PayloadError(`it belongs under ${parent}`, field);
    }
  }
}
