import type { AlertStatus, Labels } from "../model/notification.ts";
import { createAlertPayload, type SampleAlert } from "../sources/alertmanager/sample.ts";
import type { AlertGroup } from "../sources/custom/public-types.ts";
import type { ScenarioName } from "./demo-state.ts";

const FIRING_DURATION_MS = 5 * 60_000;
const STORM_POD_COUNT = 180;
const STORM_SHARD_COUNT = 19;
const SERVICES = ["checkout", "search", "accounts", "images"];

function createAlert(labels: Labels, annotations: Labels): SampleAlert {
  const startsAt = new Date(Date.now() - FIRING_DURATION_MS).toISOString();
  return { labels: { channel: "devops", ...labels }, annotations, startsAt };
}

/** One group per alert, as with `group_by: ["..."]`. This is the worst case for a rate limit. */
function createPayload(alert: SampleAlert, status: AlertStatus): AlertGroup {
  return createAlertPayload([{ ...alert, status, generatorURL: "https://prometheus.example.com/graph" }], {
    receiver: "alertyg",
    groupKey: JSON.stringify(alert.labels),
    groupLabels: alert.labels,
    externalURL: "https://alertmanager.example.com",
  });
}

/** Creates 200 alerts: one for a rack's power failure, and 199 for its effects. */
function createRackFailureAlerts(rack: string): SampleAlert[] {
  return [
    createAlert(
      { alertname: "RackPowerLost", severity: "critical", rack },
      { summary: `Both feeds of rack ${rack} are down` },
    ),
    ...Array.from({ length: STORM_POD_COUNT }, (_, index) => {
      const pod = `${SERVICES[index % SERVICES.length]}-${100 + index}`;
      const labels = { alertname: "PodNotReady", severity: "warning", rack, pod };
      return createAlert(labels, { summary: `Pod ${pod} has not been ready for 5 minutes` });
    }),
    ...Array.from({ length: STORM_SHARD_COUNT }, (_, index) => {
      const labels = { alertname: "ReplicaLagging", severity: "info", rack, shard: `shard-${index + 1}` };
      return createAlert(labels, { summary: "A replica is over a minute behind" });
    }),
  ];
}

/** Creates Alertmanager payloads. Each run uses new labels, so that none is dropped as a duplicate. */
export class Scenarios {
  #diskCount = 0;
  #rackCount = 0;
  readonly #firingAlerts: SampleAlert[] = [];

  createPayloads(scenario: ScenarioName): AlertGroup[] {
    if (scenario === "storm")
      return createRackFailureAlerts(`r${++this.#rackCount}`).map((alert) => createPayload(alert, "firing"));
    if (scenario === "resolution")
      return [createPayload(this.#firingAlerts.pop() ?? this.#createDiskAlert(), "resolved")];
    const disk = this.#createDiskAlert();
    this.#firingAlerts.push(disk);
    return [createPayload(disk, "firing")];
  }

  #createDiskAlert(): SampleAlert {
    const instance = `db-${++this.#diskCount}`;
    return createAlert(
      { alertname: "DiskAlmostFull", severity: "critical", instance, mountpoint: "/var" },
      {
        summary: `The disk of ${instance} is 94% full`,
        description: "At this rate it fills up in two hours.",
        runbook_url: "https://runbooks.example.com/disk-almost-full",
      },
    );
  }
}
