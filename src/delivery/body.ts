import type { Alert, Labels, Notification } from "../model/notification.ts";

/** The array form has the same names as the first alert, and contains only the values that differ. */
type StoredLabels = Labels | [Labels];

/** The alerts of a group are similar, so each is stored as its difference from the first. */
interface StoredAlert extends Omit<Alert, "labels" | "annotations" | "generatorURL"> {
  labels: StoredLabels;
  annotations: StoredLabels;
  generatorURL: string | null;
}

const PAIR_SYNTAX_LENGTH = '"":"",'.length;

/**
 * Every pair occurs in `body` as `"name":"value"`, so that substring searches find it.
 * `bytes` includes the omitted values, because it is used to estimate the size of the messages.
 */
export function serializeBody(notification: Notification): { body: string; bytes: number } {
  const first = notification.alerts[0] as Alert;
  let omittedBytes = 0;

  function diffLabels(labels: Labels, base: Labels): StoredLabels {
    const names = Object.keys(labels);
    const baseNames = Object.keys(base);
    const matchesBase = (name: string, index: number) => name === baseNames[index] && name !== "__proto__";
    if (names.length !== baseNames.length || !names.every(matchesBase)) return labels;
    const difference: Record<string, string> = {};
    for (const name of names) {
      const value = labels[name] as string;
      if (value === base[name]) omittedBytes += name.length + value.length + PAIR_SYNTAX_LENGTH;
      else difference[name] = value;
    }
    return [difference];
  }

  const alerts = notification.alerts.map((alert, index): StoredAlert => {
    if (index === 0) return alert;
    const stored: StoredAlert = { ...alert };
    stored.labels = diffLabels(alert.labels, first.labels);
    stored.annotations = diffLabels(alert.annotations, first.annotations);
    if (alert.generatorURL === first.generatorURL) {
      stored.generatorURL = null;
      omittedBytes += first.generatorURL.length;
    }
    return stored;
  });
  const body = JSON.stringify(alerts.length === 1 ? notification : { ...notification, alerts });
  return { body, bytes: Buffer.byteLength(body) + omittedBytes };
}

export function parseBody(body: string): Notification {
  const notification = JSON.parse(body) as Notification;
  const first = notification.alerts[0] as Alert;
  for (const alert of notification.alerts as readonly StoredAlert[]) {
    if (Array.isArray(alert.labels)) alert.labels = { ...first.labels, ...alert.labels[0] };
    if (Array.isArray(alert.annotations))
      alert.annotations = { ...first.annotations, ...alert.annotations[0] };
    alert.generatorURL ??= first.generatorURL;
  }
  return notification;
}
