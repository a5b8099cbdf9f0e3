import { z } from "zod";
import { isObject } from "../../common/json.ts";
import { computeFingerprint } from "../../model/fingerprint.ts";
import {
  type Alert,
  type AlertStatus,
  type CommonFields,
  computeAlertId,
  type Labels,
  type Notification,
  ZERO_TIME,
} from "../../model/notification.ts";
import {
  createCaseInsensitiveSchema,
  normalizeTimestamp,
  optionalStringSchema,
  PayloadError,
  parsePayload,
  stringMapSchema,
} from "../payload.ts";

const MAX_ALERTS = 100_000;

const alertSchema = createCaseInsensitiveSchema({
  status: optionalStringSchema,
  labels: stringMapSchema,
  annotations: stringMapSchema,
  startsAt: optionalStringSchema,
  endsAt: optionalStringSchema,
  generatorURL: optionalStringSchema,
  fingerprint: optionalStringSchema,
  silenceURL: optionalStringSchema,
  dashboardURL: optionalStringSchema,
  panelURL: optionalStringSchema,
  imageURL: optionalStringSchema,
  valueString: optionalStringSchema,
  values: z.record(z.string(), z.unknown(), "expected an object").nullish(),
});

const groupSchema = createCaseInsensitiveSchema({
  // Alerts are validated individually, so that a long list of invalid alerts fails at the first one.
  alerts: z.custom<unknown[]>((value) => Array.isArray(value) && value.length > 0, {
    error: "expected a list of at least one alert",
  }),
  status: optionalStringSchema,
  receiver: optionalStringSchema,
  groupKey: z.union([z.string(), z.number()], "expected a string or a number").nullish(),
  groupLabels: stringMapSchema,
  commonLabels: stringMapSchema,
  commonAnnotations: stringMapSchema,
  routeLabels: stringMapSchema,
  externalURL: optionalStringSchema,
  truncatedAlerts: z.coerce
    .number("expected an integer")
    .int("expected an integer")
    .min(0, "expected 0 or more")
    .nullish(),
  notification_reason: optionalStringSchema,
  orgId: z.coerce.number("expected a number").nullish(),
  title: optionalStringSchema,
  message: optionalStringSchema,
  state: optionalStringSchema,
});

/** Parses the webhook body of Alertmanager, of Grafana, or of a script that imitates them. */
export function parseAlertmanagerPayload(json: unknown, source: string): Notification {
  rejectUnsupportedFormats(json);
  const group = parsePayload(groupSchema, json);
  if (group.alerts.length > MAX_ALERTS) {
    throw new PayloadError(`more than ${MAX_ALERTS} alerts in one group`, "alerts");
  }
  const groupStatus = parseStatus(group.status, () => "status");
  const { commonLabels, commonAnnotations, orgId, title, message, state } = group;
  const groupKey = String(group.groupKey ?? "");
  const alerts = group.alerts.map((alert, index) => parseAlert(alert, index, groupStatus));
  const common = commonLabels && { labels: commonLabels, annotations: commonAnnotations ?? {} };
  return {
    source,
    receiver: group.receiver ?? "",
    groupKey: groupKey === "0" ? "" : groupKey,
    groupLabels: group.groupLabels ?? {},
    common: common && !isRedundant(common, alerts) ? common : undefined,
    externalURL: group.externalURL ?? "",
    truncatedAlerts: group.truncatedAlerts ?? 0,
    notificationReason: group.notification_reason ?? undefined,
    routeLabels: group.routeLabels,
    grafana:
      orgId || title || message || state
        ? { orgId: orgId ?? 0, title: title ?? "", message: message ?? "", state: state ?? "" }
        : undefined,
    alerts,
  };
}

/** In a group of one alert, the common fields usually duplicate the alert's, and would be a third of the stored size. */
function isRedundant(common: CommonFields, alerts: readonly Alert[]): boolean {
  if (alerts.length > 1) return false;
  const { labels, annotations } = alerts[0] as Alert;
  return areLabelsEqual(common.labels, labels) && areLabelsEqual(common.annotations, annotations);
}

function areLabelsEqual(left: Labels, right: Labels): boolean {
  const names = Object.keys(left);
  return names.length === Object.keys(right).length && names.every((name) => left[name] === right[name]);
}

function rejectUnsupportedFormats(json: unknown): void {
  if (Array.isArray(json)) {
    throw new PayloadError(
      'expected a webhook body, {"alerts": […]}; a bare list is what Prometheus and vmalert send to Alertmanager',
    );
  }
  if (isObject(json) && !json.alerts && ("ruleName" in json || "evalMatches" in json)) {
    throw new PayloadError(
      "missing: this is Grafana's legacy alerting, which is not supported; use a Grafana Alerting contact point",
      "alerts",
    );
  }
}

function parseAlert(json: unknown, index: number, groupStatus: AlertStatus | undefined): Alert {
  const alert = parsePayload(alertSchema, json, ["alerts", index]);
  const parseTime = (name: "startsAt" | "endsAt"): string => {
    const time = normalizeTimestamp(alert[name]);
    if (time) return time;
    const field = `alerts[${index}].${name}`;
    throw new PayloadError("expected a time with its zone, like 2026-03-01T14:05:09Z", field);
  };
  const labels = alert.labels ?? {};
  const annotations = alert.annotations ?? {};
  const endsAt = parseTime("endsAt");
  const { silenceURL, dashboardURL, panelURL, imageURL, valueString, values } = alert;
  return {
    // Without this fallback, all alerts without labels would have the same id.
    id: computeAlertId(Object.keys(labels).length > 0 ? labels : annotations),
    status: parseStatus(alert.status, () => `alerts[${index}].status`) ?? inferStatus(endsAt, groupStatus),
    labels,
    annotations,
    startsAt: parseTime("startsAt"),
    endsAt,
    generatorURL: alert.generatorURL ?? "",
    fingerprint: alert.fingerprint || computeFingerprint(labels),
    grafana:
      silenceURL || dashboardURL || panelURL || imageURL || valueString || values
        ? {
            silenceURL: silenceURL ?? "",
            dashboardURL: dashboardURL ?? "",
            panelURL: panelURL ?? "",
            imageURL: imageURL ?? "",
            valueString: valueString ?? "",
            values: parseNumericValues(values ?? {}),
          }
        : undefined,
  };
}

function parseStatus(text: string | null | undefined, getField: () => string): AlertStatus | undefined {
  const status = text?.trim().toLowerCase();
  if (!status) return undefined;
  if (status === "firing" || status === "resolved") return status;
  throw new PayloadError('expected "firing" or "resolved"', getField());
}

/** A firing group can contain resolved alerts. Prometheus marks them with an `endsAt` in the past. */
function inferStatus(endsAt: string, groupStatus: AlertStatus | undefined): AlertStatus {
  if (groupStatus === "resolved") return "resolved";
  const endsAtMs = endsAt === ZERO_TIME ? 0 : Date.parse(endsAt);
  return endsAtMs > 0 && endsAtMs <= Date.now() ? "resolved" : "firing";
}

function parseNumericValues(values: Record<string, unknown>): Record<string, number> {
  const entries = Object.entries(values).filter(([, value]) => ["number", "string"].includes(typeof value));
  const numbers = entries.map(([name, value]) => [name, Number(value)] as const);
  return Object.fromEntries(numbers.filter(([, value]) => Number.isFinite(value)));
}
