import type { JsonObject } from "../../common/json.ts";
import {
  type Alert,
  getCommonFields,
  getGroupStatus,
  intersectLabels,
  type Notification,
} from "../../model/notification.ts";
import type { MessageContext, RenderedText } from "../../render/format.ts";

function serializeAlert(alert: Alert): JsonObject {
  const { status, labels, annotations, startsAt, endsAt, generatorURL, fingerprint, grafana } = alert;
  return { status, labels, annotations, startsAt, endsAt, generatorURL, fingerprint, ...grafana };
}

function serializeEvents({ event, groupKey, alerts: [alert] }: Notification): object[] {
  return event ? [{ id: groupKey, ...event, time: alert?.startsAt, attributes: alert?.labels }] : [];
}

/**
 * Creates a superset of Alertmanager's webhook payload. Groups, events and digests have the same keys. In a
 * digest, a field is empty if the groups have different values.
 */
export function createWebhookPayload(
  { title, text }: RenderedText,
  { notifications, mentions }: MessageContext,
  note: string,
): JsonObject {
  const groups = notifications.filter(({ event }) => event === undefined);
  const alerts = groups.flatMap((group) => group.alerts);
  const commonFields = groups.map(getCommonFields);
  const getSharedField = (key: "source" | "receiver" | "groupKey" | "externalURL"): string =>
    notifications.every((notification) => notification[key] === notifications[0]?.[key])
      ? (notifications[0]?.[key] ?? "")
      : "";
  return {
    version: "4",
    source: getSharedField("source"),
    receiver: getSharedField("receiver"),
    status: alerts.length > 0 ? getGroupStatus(alerts) : "",
    groupKey: getSharedField("groupKey"),
    groupLabels: intersectLabels(groups.map((group) => group.groupLabels)),
    commonLabels: intersectLabels(commonFields.map((common) => common.labels)),
    commonAnnotations: intersectLabels(commonFields.map((common) => common.annotations)),
    externalURL: getSharedField("externalURL"),
    truncatedAlerts: groups.reduce((sum, group) => sum + group.truncatedAlerts, 0),
    alerts: alerts.map(serializeAlert),
    events: notifications.flatMap(serializeEvents),
    title,
    text,
    note,
    mentions,
  };
}
