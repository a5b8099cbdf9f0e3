// The same mapping as homerun's `/pitch/alertmanager`, so that the filters of its catchers keep working:
// https://github.com/stuttgart-things/homerun2-omni-pitcher
import { truncateText } from "../../common/truncate.ts";
import {
  type Alert,
  getCommonFields,
  getLabel,
  type Labels,
  type Notification,
  ZERO_TIME,
} from "../../model/notification.ts";

// homerun rejects a larger `payload`.
const MAX_PAYLOAD_BYTES = 256 * 1024;
// Not vendor limits. They keep the fields that cannot be split well below the request size limit.
const MAX_FIELD_LENGTH = 4096;
const MAX_TAGS_LENGTH = 32_768;
const EXCLUDED_TAG_LABELS = new Set(["alertname", "severity", "status", "fingerprint", "alerts"]);
const SEVERITIES = new Map([
  ...["critical", "page"].map((name) => [name, "critical"] as const),
  ...["warning", "warn"].map((name) => [name, "warning"] as const),
  ...["info", "informational", "none", ""].map((name) => [name, "info"] as const),
]);

/** homerun's Message. Empty fields are undefined; `title` and `message` are never blank. */
export interface HomerunMessage {
  readonly title: string;
  readonly message: string;
  readonly severity: string;
  readonly author?: string;
  readonly timestamp?: string;
  readonly system?: string;
  readonly tags?: string;
  readonly assigneeaddress?: string;
  readonly assigneename?: string;
  readonly artifacts?: string;
  readonly url?: string;
  /** The complete alert. Older homerun versions ignore it. */
  readonly payload?: object;
}

export function truncateField(text: string | undefined, maxLength = MAX_FIELD_LENGTH): string | undefined {
  if (text === undefined || text.trim() === "") return undefined;
  return truncateText(text, maxLength);
}

function getTitle({ event }: Notification, { labels }: Alert): string {
  const candidates = [event?.title, event?.type, getLabel(labels, "alertname")];
  return truncateField(candidates.find((candidate) => candidate?.trim())) ?? "Alert";
}

/** The `message` of a notification's first alert, or of its event. */
export function getMessageText(notification: Notification): string {
  const alert = notification.alerts[0] as Alert;
  const title = getTitle(notification, alert);
  if (notification.event) return notification.event.text.trim() ? notification.event.text : title;
  const texts = [alert.annotations, getCommonFields(notification).annotations].flatMap((annotations) => [
    getLabel(annotations, "summary"),
    getLabel(annotations, "description"),
  ]);
  const text = texts.find((candidate) => candidate?.trim());
  if (text === undefined) return `${title} is ${alert.status}`;
  return alert.status === "resolved" ? `Resolved: ${text}` : text;
}

function formatLabelTags(labels: Labels): string[] {
  const names = Object.keys(labels).filter((name) => !EXCLUDED_TAG_LABELS.has(name));
  return names.sort().map((name) => `${name}=${labels[name]}`);
}

function joinTags(tags: readonly string[]): string | undefined {
  return truncateField(tags.map((tag) => tag.replaceAll(",", ";")).join(), MAX_TAGS_LENGTH);
}

/** The Message for a notification's first alert, or for its event. */
export function toHomerunMessage(notification: Notification): HomerunMessage {
  const { event, source, receiver, externalURL } = notification;
  const alert = notification.alerts[0] as Alert;
  const { status, labels, annotations, startsAt, endsAt, fingerprint, generatorURL } = alert;
  const getLabelField = (name: string): string | undefined => truncateField(getLabel(labels, name));
  const time = status === "resolved" && endsAt !== ZERO_TIME ? endsAt : startsAt;
  const shared = {
    title: getTitle(notification, alert),
    message: getMessageText(notification),
    timestamp: time === ZERO_TIME ? undefined : time,
  };
  if (event) {
    // If the event was received as a Message, its attributes are the Message's fields, which are copied back.
    const tags =
      event.type === "message"
        ? truncateField(getLabel(labels, "tags"), MAX_TAGS_LENGTH)
        : joinTags([`type=${event.type}`, ...formatLabelTags(labels)]);
    return {
      ...shared,
      severity: getLabelField("severity") ?? "info",
      author: truncateField(event.author),
      system: getLabelField("system") ?? source,
      tags,
      assigneeaddress: getLabelField("assigneeaddress"),
      assigneename: getLabelField("assigneename"),
      artifacts: getLabelField("artifacts"),
      url: truncateField(event.url),
    };
  }
  const severity = getLabelField("severity") ?? "";
  const payload = { status, labels, annotations, startsAt, endsAt };
  return {
    ...shared,
    severity: status === "resolved" ? "success" : (SEVERITIES.get(severity.trim().toLowerCase()) ?? severity),
    author: "alertmanager",
    system: truncateField(receiver),
    tags: joinTags([`status=${status}`, `fingerprint=${fingerprint}`, ...formatLabelTags(labels)]),
    url: truncateField(generatorURL) ?? truncateField(externalURL),
    payload: Buffer.byteLength(JSON.stringify(payload)) <= MAX_PAYLOAD_BYTES ? payload : undefined,
  };
}
