import { setTimeout as sleep } from "node:timers/promises";
import { AdminClient } from "../../test/support/admin-client.ts";
import { GoogleChat, matchSpace } from "../../test/support/google-chat/mock.ts";
import type { Fault } from "../../test/support/mock-server.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../../test/support/payloads.ts";
import { RedisServer } from "../../test/support/redis.ts";
import { computeMedian, formatCount } from "../benchmark.ts";
import { DELIVERY_TIMEOUT_MS } from "../delivery-monitor.ts";
import { Sender, serializeRequest } from "../sender.ts";
import { generateChannels, generateHost, HOST_PATTERN } from "../workload.ts";
import { MemoryLimitedAlertyg, type StressCase, type StressRun } from "./harness.ts";

const CHANNELS = generateChannels(10);
/** Enough for the store to rewrite its TTL journal twice in 15 minutes. */
const GROUPS_PER_SECOND = 100;
/** Each group changes its state every two minutes, which is longer than a fault delays it. */
const GROUP_COUNT = 120 * GROUPS_PER_SECOND;
const SENDER_COUNT = 10;
const FAULT_MS = 12_000;
const FAULT_GAP_MS = 8000;
const SEVERITIES = ["critical", "warning", "warning", "info"];

/** Groups that alternately fire and resolve, and the alerts that are not delivered yet. */
class SoakWorkload {
  readonly pendingHosts = new Set<string>();
  acceptedCount = 0;
  /** The number of alerts that were not delivered before their next state change. */
  lateCount = 0;
  readonly #hosts = Array.from({ length: GROUP_COUNT }, (_, index) =>
    Array.from({ length: 1 + (index % 3) }, generateHost),
  );
  readonly #startedAt = Date.now();
  #requestCount = 0;

  async postNext(sender: Sender): Promise<void> {
    const index = this.#requestCount % GROUP_COUNT;
    const round = Math.floor(this.#requestCount++ / GROUP_COUNT);
    const hosts = this.#hosts[index] as string[];
    const startsAt = new Date(this.#startedAt + (round >> 1) * 240_000).toISOString();
    const labels = {
      channel: CHANNELS[index % CHANNELS.length],
      severity: SEVERITIES[index % 4],
      rack: `r${index}`,
    };
    const alerts = hosts.map((instance) =>
      createFiringAlert(`Rule${index % 7}`, { ...labels, instance }, { startsAt }),
    );
    for (const host of hosts) {
      if (this.pendingHosts.has(host)) this.lateCount++;
      this.pendingHosts.add(host);
    }
    const changed = round % 2 === 0 ? alerts : alerts.map((alert) => createResolvedAlert(alert, 2));
    await sender.post(
      serializeRequest(createPayload(changed, { groupBy: ["alertname", "channel", "rack"] })),
    );
    this.acceptedCount += hosts.length;
  }

  consumeMessages(chat: GoogleChat): void {
    chat.requests.length = 0;
    for (const { text } of chat.messages.splice(0))
      for (const host of text.match(HOST_PATTERN) ?? []) this.pendingHosts.delete(host);
  }
}

export const soakSqlite: StressCase = (run) => runSoak(undefined, run);

export const soakRedis: StressCase = async (run) =>
  runSoak(await run.use(new RedisServer("redis-server")).start(), run);

/** On Redis there are two replicas, and each figure is their sum. */
async function runSoak(redis: RedisServer | undefined, { use, report, soakMs }: StressRun): Promise<void> {
  const chat = use(await GoogleChat.start());
  const config = {
    application: { history: "30s", ...(redis && { redis_url: redis.url }) },
    defaults: { timeout: "3s", retry_max_backoff: "4s" },
    routes: Object.fromEntries(CHANNELS.map((name) => [name, { webhook_url: chat.webhook(name) }])),
  };
  const replicas = await Promise.all(
    Array.from({ length: redis ? 2 : 1 }, () => use(new MemoryLimitedAlertyg({ config })).start()),
  );
  const getReplica = (index: number) => replicas[index % replicas.length] as MemoryLimitedAlertyg;
  const sumOverReplicas = (read: (replica: MemoryLimitedAlertyg) => number) =>
    replicas.reduce((sum, replica) => sum + read(replica), 0);
  const readStoreMb = async () => (redis ? (await redis.getUsedMemoryBytes()) / 1e6 : getReplica(0).storeMb);
  const senders = await Promise.all(
    Array.from({ length: SENDER_COUNT }, async (_, index) =>
      use(await Sender.connect(getReplica(index).url)),
    ),
  );
  const workload = new SoakWorkload();
  const startMs = performance.now();
  const isRunning = () => performance.now() - startMs < soakMs;

  const createFaultStep = (fault: Fault, space?: string) => async () => {
    const removeFault = chat.injectFault(fault, { when: space ? matchSpace(space) : undefined });
    await sleep(FAULT_MS);
    removeFault();
  };
  const faults = [
    createFaultStep({ status: 503 }),
    createFaultStep({ status: 429, headers: { "retry-after": "3" } }),
    createFaultStep({ status: 400 }, CHANNELS[0]),
    createFaultStep({ status: 404 }, CHANNELS[1]),
    createFaultStep("hang"),
    createFaultStep("reset after accepting"),
    () => chat.stopListening().then(() => sleep(FAULT_MS).then(() => chat.listen())),
  ];
  let faultCount = 0;
  let replayedCount = 0;
  async function injectFaults(): Promise<void> {
    while (isRunning()) {
      const fault = faults[faultCount++ % faults.length]?.();
      await sleep(FAULT_MS / 2);
      for (const adminClient of replicas.map((replica) => new AdminClient(replica))) {
        adminClient.writeFile("config.toml", { ...config, templates: { header: `Reload ${faultCount}` } });
        await adminClient.requestJson("reload", {});
      }
      await fault;
      replayedCount += (await new AdminClient(getReplica(faultCount)).requestJson("replay", { all: true }))
        .ids.length;
      await sleep(FAULT_GAP_MS);
    }
  }

  const samples: { memoryMb: number; storeMb: number; files: number }[] = [];
  async function sendLoad(): Promise<void> {
    for (let second = 1; isRunning(); second++) {
      for (let index = 0; index < GROUPS_PER_SECOND; index += SENDER_COUNT) {
        await Promise.all(senders.map((sender) => workload.postNext(sender)));
      }
      await sleep(Math.max(0, startMs + second * 1000 - performance.now()));
      workload.consumeMessages(chat);
      samples.push({
        memoryMb: sumOverReplicas((replica) => replica.memory.now),
        storeMb: await readStoreMb(),
        files: sumOverReplicas((replica) => replica.openFileCount),
      });
    }
  }

  await Promise.all([injectFaults(), sendLoad()]);
  const coreShare = sumOverReplicas((replica) => replica.cpuMs) / (performance.now() - startMs);
  const deadlineMs = performance.now() + DELIVERY_TIMEOUT_MS;
  for (; workload.pendingHosts.size > 0 && performance.now() < deadlineMs; await sleep(200))
    workload.consumeMessages(chat);

  const title = redis ? "Soak of two replicas" : "Soak";
  const invalidMessages = chat.violations.filter((violation) => !violation.startsWith("quota"));
  report(
    `${title}, ${formatCount(soakMs / 60_000)} min: ${faultCount} faults, each with a reload`,
    `${formatCount(workload.acceptedCount)} alerts accepted, ${workload.pendingHosts.size} lost, ${workload.lateCount} over 2 min late; ` +
      `${formatCount(replayedCount)} dead letters replayed; ${chat.rateLimitedCount} requests over the rate limit; ` +
      `${(100 * coreShare).toFixed(1)}% of a core`,
    {
      "every alert is delivered": workload.pendingHosts.size === 0 && workload.lateCount === 0,
      [`messages are valid: ${invalidMessages[0]}`]: invalidMessages.length === 0,
    },
  );
  const fifth = Math.floor(samples.length / 5);
  for (const [description, key, growth] of [
    ["resident memory, MB", "memoryMb", 1.1],
    ["the store, MB", "storeMb", 1.2],
    ["open files", "files", 1.2],
  ] as const) {
    const medians = [0, 1, 2, 3, 4].map((index) =>
      computeMedian(samples.slice(index * fifth, (index + 1) * fifth).map((sample) => sample[key])),
    );
    const maximum = Math.max(...samples.map((sample) => sample[key]));
    report(
      `${title}: ${description}`,
      `median of each fifth: ${medians.map((value) => +value.toFixed(1)).join(", ")}; highest ${+maximum.toFixed(1)}`,
      { "stops growing": (medians[4] as number) <= growth * (medians[2] as number) },
    );
  }
}
