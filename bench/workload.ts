import {
  type AlertPayload,
  createFiringAlert,
  createPayload,
  generateNames,
} from "../test/support/payloads.ts";
import { serializeRequest } from "./sender.ts";

/** Every alert of a run has a unique host, which identifies it in any message. */
export const HOST_PATTERN = /node-\d{7}/g;

const RULES = [
  ["NodeFilesystemAlmostFull", "Filesystem has less than 5% space left", "node_filesystem_avail_bytes"],
  ["NodeHighLoad", "Load is above 2 per core", "node_load15"],
  ["NodeMemoryHighUtilization", "Host is running out of memory", "node_memory_MemAvailable_bytes"],
  ["NodeNetworkReceiveErrs", "Network interface is reporting errors", "node_network_receive_errs_total"],
  ["NodeClockSkewDetected", "Clock skew detected", "node_timex_offset_seconds"],
] as const;

export interface Load {
  readonly requests: readonly Buffer[];
  readonly hosts: readonly string[];
}

export interface LoadOptions {
  readonly groupCount: number;
  readonly alertsPerGroup?: number;
  /** The groups are distributed round-robin. */
  readonly channels: readonly string[];
  /** Each group has a unique name and summary. By default, all groups come from five rules. */
  readonly hasDistinctTexts?: boolean;
  readonly severity?: string;
}

export const generateChannels = (count: number) => generateNames("team", count);

let lastHostId = 0;
let lastGroupId = 0;

export const generateHost = () => `node-${`${++lastHostId}`.padStart(7, "0")}`;

function createAlert(
  groupId: number,
  channel: string,
  { hasDistinctTexts, severity = "warning" }: LoadOptions,
): AlertPayload {
  const [rule, summary, metric] = RULES[groupId % RULES.length] as (typeof RULES)[number];
  const instance = `${generateHost()}:9100`;
  const id = lastHostId;
  const value = ((id * 7919) % 10_000) / 100;
  return createFiringAlert(
    hasDistinctTexts ? `${rule}${groupId}` : rule,
    { channel, severity, instance, cluster: "prod-eu-1", job: "node-exporter", namespace: "monitoring" },
    {
      annotations: {
        description: `${metric} on ${instance} has been at ${value} for more than 15 minutes.`,
        runbook_url: `https://runbooks.example.com/node/${rule.toLowerCase()}`,
        summary: hasDistinctTexts ? `${summary} in pool ${groupId}` : summary,
      },
      startsAt: new Date(Date.now() - 60_000 - (id % 50_000)).toISOString(),
      generatorURL: `https://prometheus.example.com/graph?g0.expr=${metric}%7Bjob%3D%22node-exporter%22%7D+%3E+2&g0.tab=1`,
    },
  );
}

/** Notifications as Alertmanager sends them for node-exporter rules. Every group and alert of a run is unique. */
export function createLoad(options: LoadOptions): Load {
  const hosts: string[] = [];
  const requests = Array.from({ length: options.groupCount }, (_, index) => {
    const groupId = ++lastGroupId;
    const channel = options.channels[index % options.channels.length] as string;
    const alerts = Array.from({ length: options.alertsPerGroup ?? 1 }, () =>
      createAlert(groupId, channel, options),
    );
    for (const { labels } of alerts) hosts.push(...(labels.instance?.match(HOST_PATTERN) ?? []));
    const payload = createPayload(alerts, { groupBy: ["alertname", "channel", "instance"] });
    // Groups of several alerts share their labels, as if each matched a different Alertmanager route.
    return serializeRequest({
      ...payload,
      groupKey: payload.groupKey.replace("{}", `{}/{rack="${groupId}"}`),
    });
  });
  return { requests, hosts };
}
