import {
  type Alert,
  type AlertStatus,
  type CommonFields,
  getCommonFields,
  getGroupStatus,
  getLabel,
  type Notification,
  type NotificationEvent,
} from "../../model/notification.ts";
import {
  ANY,
  createMapType,
  createSliceType,
  createStructType,
  createTimestampType,
  defineFunction,
  defineRootFunction,
  FLOAT64,
  type GoFunction,
  type GoType,
  INT,
  PARSED_MAP,
  STRING,
  TEXT,
  type Text,
} from "../../template/engine.ts";
import { getAlertSilenceUrl } from "../links.ts";
import { LABELS } from "./label-types.ts";

export type CustomData = Readonly<Record<string, unknown>>;

/** The dot with `per = "group"`. Derived fields are computed on first access. */
export class GroupData {
  readonly notification: Notification;
  readonly customData: CustomData;
  /** Returns the rendered header, or "" while the header itself is being rendered. */
  getTitle: () => Text = () => "";
  #alerts: readonly AlertData[] | undefined;
  #common: CommonFields | undefined;
  #status: AlertStatus | undefined;

  constructor(notification: Notification, customData: CustomData = {}) {
    this.notification = notification;
    this.customData = customData;
  }

  get alerts(): readonly AlertData[] {
    this.#alerts ??= this.notification.alerts.map((alert) => ({ alert, group: this }));
    return this.#alerts;
  }

  get common(): CommonFields {
    this.#common ??= getCommonFields(this.notification);
    return this.#common;
  }

  get status(): AlertStatus {
    this.#status ??= getGroupStatus(this.notification.alerts);
    return this.#status;
  }
}

/** One of `.Alerts`, and the dot with `per = "alert"`. */
export interface AlertData {
  readonly alert: Alert;
  readonly group: GroupData;
}

export interface DataTypes {
  readonly group: GoType<GroupData>;
  readonly alert: GoType<AlertData>;
  /** `group`, with the additional fields of calert's group mode. */
  readonly calertGroup: GoType<GroupData>;
  readonly functions: Readonly<Record<string, GoFunction>>;
  readonly timezone: string;
}

const EVENT = createStructType<NotificationEvent>("template.Event")
  .addField("Type", STRING, (event) => event.type, "type")
  .addField("Title", STRING, (event) => event.title, "title")
  .addField("Text", STRING, (event) => event.text, "text")
  .addField("URL", STRING, (event) => event.url, "url")
  .addField("Author", STRING, (event) => event.author, "author")
  .addField("Facts", LABELS, (event) => event.facts, "facts");

const filterFiring = (alerts: readonly AlertData[]) =>
  alerts.filter(({ alert }) => alert.status === "firing");
const filterResolved = (alerts: readonly AlertData[]) =>
  alerts.filter(({ alert }) => alert.status === "resolved");

/**
 * Only Alertmanager's fields are struct fields. The others are methods, so that printing the dot or passing it
 * to `json` has the same output as in Alertmanager. An empty `timezone` keeps each time's own zone.
 */
export function createDataTypes(timezone = ""): DataTypes {
  const time = createTimestampType(timezone || undefined);
  const alert = createStructType<AlertData>("template.Alert")
    .addField("Status", STRING, (data) => data.alert.status, "status")
    .addField("Labels", LABELS, (data) => data.alert.labels, "labels")
    .addField("Annotations", LABELS, (data) => data.alert.annotations, "annotations")
    .addField("StartsAt", time, (data) => data.alert.startsAt, "startsAt")
    .addField("EndsAt", time, (data) => data.alert.endsAt, "endsAt")
    .addField("GeneratorURL", STRING, (data) => data.alert.generatorURL, "generatorURL")
    .addField("Fingerprint", STRING, (data) => data.alert.fingerprint, "fingerprint")
    .addMethod("SilenceURL", [], STRING, (data) => getAlertSilenceUrl(data.alert, data.group.notification))
    .addMethod("DashboardURL", [], STRING, (data) => data.alert.grafana?.dashboardURL ?? "")
    .addMethod("PanelURL", [], STRING, (data) => data.alert.grafana?.panelURL ?? "")
    .addMethod("ImageURL", [], STRING, (data) => data.alert.grafana?.imageURL ?? "")
    .addMethod("ValueString", [], STRING, (data) => data.alert.grafana?.valueString ?? "")
    .addMethod("Values", [], createMapType(FLOAT64), (data) => data.alert.grafana?.values ?? {});

  const list = createSliceType(alert);
  const alerts = createSliceType(alert, "template.Alerts")
    .addMethod("Firing", [], list, filterFiring)
    .addMethod("Resolved", [], list, filterResolved);

  const getReason = (data: GroupData) => data.notification.notificationReason ?? "";
  const group = createStructType<GroupData>("template.Data")
    .addField("Receiver", STRING, (data) => data.notification.receiver, "receiver")
    .addField("Status", STRING, (data) => data.status, "status")
    .addField("Alerts", alerts, (data) => data.alerts, "alerts")
    .addField("NotificationReason", STRING, getReason, "notification_reason")
    .addField("GroupLabels", LABELS, (data) => data.notification.groupLabels, "groupLabels")
    .addField("CommonLabels", LABELS, (data) => data.common.labels, "commonLabels")
    .addField("CommonAnnotations", LABELS, (data) => data.common.annotations, "commonAnnotations")
    .addField("RouteLabels", LABELS, (data) => data.notification.routeLabels ?? {}, "routeLabels")
    .addField("ExternalURL", STRING, (data) => data.notification.externalURL, "externalURL")
    .addMethod("GroupKey", [], STRING, (data) => data.notification.groupKey)
    .addMethod("TruncatedAlerts", [], INT, (data) => data.notification.truncatedAlerts)
    .addMethod("State", [], STRING, (data) => data.notification.grafana?.state ?? "")
    .addMethod("Message", [], STRING, (data) => data.notification.grafana?.message ?? "")
    .addMethod("GrafanaTitle", [], STRING, (data) => data.notification.grafana?.title ?? "");
  addSharedMethods(group, (data) => data);
  addSharedMethods(alert, (data) => data.group);
  alert.addMethod("Group", [], group, (data) => data.group);

  const functions = {
    firing: defineFunction([list], list, filterFiring),
    resolved: defineFunction([list], list, filterResolved),
    routeLabels: defineRootFunction([STRING], STRING, (root: GroupData | AlertData, name) => {
      const { notification } = root instanceof GroupData ? root : root.group;
      return getLabel(notification.routeLabels ?? {}, name) ?? "";
    }),
  };
  return { group, alert, calertGroup: createCalertGroupType(group), functions, timezone };
}

// Only for calert files. In other templates, `.Labels` on a group is an error that start-up must report.
function createCalertGroupType(group: GoType<GroupData>): GoType<GroupData> {
  const type = createStructType<GroupData>(group.name);
  type.fields = group.fields;
  type.methods = new Map(group.methods);
  const getFirstAlert = (data: GroupData): Alert => data.notification.alerts[0] as Alert;
  return type
    .addMethod("AlertName", [], STRING, (data) => getLabel(getFirstAlert(data).labels, "alertname") ?? "")
    .addMethod("FiringCount", [], INT, (data) => filterFiring(data.alerts).length)
    .addMethod("ResolvedCount", [], INT, (data) => filterResolved(data.alerts).length)
    .addMethod("Labels", [], LABELS, (data) => data.common.labels)
    .addMethod("Annotations", [], LABELS, (data) => data.common.annotations)
    .addMethod("GeneratorURL", [], STRING, (data) => getFirstAlert(data).generatorURL);
}

function addSharedMethods<Data>(type: GoType<Data>, getGroup: (data: Data) => GroupData): void {
  type
    .addMethod("Title", [], TEXT, (data) => getGroup(data).getTitle())
    .addMethod("Subject", [], TEXT, (data) => getGroup(data).getTitle())
    .addMethod("OrgID", [], INT, (data) => getGroup(data).notification.grafana?.orgId ?? 0)
    .addMethod("CustomData", [], PARSED_MAP, (data) => getGroup(data).customData)
    .addMethod("Event", [], ANY, (data) => {
      const { event } = getGroup(data).notification;
      return event ? EVENT.wrap(event) : null;
    });
}
