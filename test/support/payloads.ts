type Labels = Record<string, string>;

export interface AlertPayload {
  status: "firing" | "resolved";
  labels: Labels;
  annotations: Labels;
  startsAt: string;
  endsAt: string;
  generatorURL: string;
  fingerprint: string;
}

export interface GroupPayload {
  receiver: string;
  status: "firing" | "resolved";
  alerts: AlertPayload[];
  groupLabels: Labels;
  commonLabels: Labels;
  commonAnnotations: Labels;
  externalURL: string;
  version: string;
  groupKey: string;
  truncatedAlerts: number;
}

export const ALERTMANAGER_HEADERS = {
  "content-type": "application/json",
  "user-agent": "Alertmanager/0.25.0",
};

const sortLabels = (labels: Labels) => Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1));

/** Alertmanager's fingerprint: FNV-1a 64 over the sorted labels, with 0xff after each name and value. */
export function computeFingerprint(labels: Labels): string {
  // In two halves, since BigInt is too slow for the benchmark's loads. The prime is 2^40 + 0x1b3.
  let high = 0xcbf29ce4;
  let low = 0x84222325;
  const add = (byte: number) => {
    low = (low ^ byte) >>> 0;
    const product = low * 0x1b3;
    high = (high * 0x1b3 + Math.floor(product / 2 ** 32) + (low << 8)) >>> 0;
    low = product >>> 0;
  };
  for (const part of sortLabels(labels).flat()) {
    for (const byte of Buffer.from(part)) add(byte);
    add(0xff);
  }
  return high.toString(16).padStart(8, "0") + low.toString(16).padStart(8, "0");
}

/** A firing warning for the channel "devops", unless the labels say otherwise. Undefined removes a label. */
export function createFiringAlert(
  alertname: string,
  moreLabels: Record<string, string | undefined> = {},
  fields: Partial<AlertPayload> = {},
): AlertPayload {
  const allLabels = { alertname, channel: "devops", job: "node", severity: "warning", ...moreLabels };
  const labels = Object.fromEntries(sortLabels(allLabels).filter(([, value]) => value !== undefined));
  return {
    status: "firing",
    labels,
    annotations: { summary: "A threshold was crossed" },
    startsAt: "2026-03-14T09:26:53.589Z",
    endsAt: "0001-01-01T00:00:00Z",
    generatorURL: "https://prometheus.example.com/graph?g0.expr=up+%3D%3D+0&g0.tab=1",
    fingerprint: computeFingerprint(labels),
    ...fields,
  };
}

const addMinutes = (time: string, minutes: number) =>
  new Date(Date.parse(time) + minutes * 60_000).toISOString();

export function createResolvedAlert(alert: AlertPayload, afterMinutes = 12): AlertPayload {
  return { ...alert, status: "resolved", endsAt: addMinutes(alert.startsAt, afterMinutes) };
}

/** The same alert, firing again with a later `startsAt`. */
export function createRefiredAlert(alert: AlertPayload, afterMinutes = 60): AlertPayload {
  const startsAt = addMinutes(alert.startsAt, afterMinutes);
  return { ...alert, status: "firing", startsAt, endsAt: "0001-01-01T00:00:00Z" };
}

function intersectLabels(maps: Labels[]): Labels {
  const shared = Object.entries(maps[0] ?? {}).filter(([k, v]) => maps.every((map) => map[k] === v));
  return Object.fromEntries(shared);
}

/** What Alertmanager posts for these alerts under `group_by: [alertname, channel]`. */
export function createPayload(
  alertOrAlerts: AlertPayload | AlertPayload[],
  { groupBy = ["alertname", "channel"], ...fields }: Partial<GroupPayload> & { groupBy?: string[] } = {},
): GroupPayload {
  const alerts = [alertOrAlerts].flat();
  const commonLabels = intersectLabels(alerts.map((alert) => alert.labels));
  const groupLabels =
    fields.groupLabels ??
    Object.fromEntries(sortLabels(commonLabels).filter(([name]) => groupBy.includes(name)));
  const pairs = sortLabels(groupLabels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return {
    receiver: "alertyg",
    status: alerts.some((alert) => alert.status === "firing") ? "firing" : "resolved",
    alerts,
    groupLabels,
    commonLabels,
    commonAnnotations: intersectLabels(alerts.map((alert) => alert.annotations)),
    externalURL: "https://alertmanager.example.com",
    version: "4",
    groupKey: `{}:{${pairs.join(", ")}}`,
    truncatedAlerts: 0,
    ...fields,
  };
}

/** No name is a substring of another, so a search for one name has one match. */
export function generateNames(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${`${index}`.padStart(6, "0")}`);
}
