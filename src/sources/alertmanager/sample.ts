import { DISPATCH_SOURCE, type Labels, type Notification } from "../../model/notification.ts";
import type { AlertGroup } from "../custom/public-types.ts";
import { parseAlertmanagerPayload } from "./parser.ts";

export type SampleAlert = AlertGroup["alerts"][number];
type GroupFields = Omit<AlertGroup, "alerts">;

function formatMinutesAgo(minutes: number): string {
  return new Date(Date.now() - minutes * 60_000).toISOString();
}

/** An Alertmanager webhook payload. `startsAt`, and `endsAt` of a resolved alert, default to the current time. */
export function createAlertPayload(alerts: readonly SampleAlert[], group: GroupFields = {}): AlertGroup {
  const now = formatMinutesAgo(0);
  return {
    ...group,
    alerts: alerts.map((alert) => ({
      startsAt: now,
      endsAt: alert.status === "resolved" ? now : undefined,
      ...alert,
    })),
  };
}

/** The notification that `source` would parse from `createAlertPayload`. Throws a `PayloadError`. */
export function createAlertNotification(
  alerts: readonly SampleAlert[],
  group?: GroupFields,
  source = DISPATCH_SOURCE,
): Notification {
  return parseAlertmanagerPayload(createAlertPayload(alerts, group), source);
}

/** A realistic group for rendering templates. `labels` are added to the group and to each alert. */
export function createSampleGroup(firingCount: number, resolvedCount: number, labels?: Labels): Notification {
  const groupLabels = { alertname: "DiskAlmostFull", ...labels };
  const alerts = Array.from({ length: firingCount + resolvedCount }, (_, index) => ({
    status: index < firingCount ? "firing" : "resolved",
    labels: {
      alertname: groupLabels.alertname,
      instance: `db-${index + 1}:9100`,
      job: "node",
      mountpoint: "/var/lib/postgresql",
      severity: "critical",
      ...labels,
    },
    annotations: {
      summary: "The database disk is almost full",
      description: `The disk of db-${index + 1} is ${91 + (index % 8)}% full.`,
      runbook_url: "https://runbooks.example.com/disk-almost-full",
    },
    startsAt: formatMinutesAgo(14),
    endsAt: index < firingCount ? undefined : formatMinutesAgo(2),
    generatorURL: "https://prometheus.example.com/graph?g0.expr=disk_used_ratio%20%3E%200.9",
  }));
  const externalURL = "https://alertmanager.example.com";
  return createAlertNotification(alerts, { receiver: "alertyg", groupLabels, externalURL });
}
