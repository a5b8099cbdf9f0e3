import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { waitUntil } from "../../test/support/wait-until.ts";
import { formatCount, formatSeconds, withCleanup } from "../benchmark.ts";
import { Sink } from "../sink.ts";
import { createLoad } from "../workload.ts";
import { formatValueCounts, MemoryLimitedAlertyg, type StressCase, type StressRun } from "./harness.ts";

const CONNECTION_COUNT = 2000;
const HEAD = "POST /dispatch HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n";
/** The 60 s that a request may take, and time for the server to notice. */
const CLOSE_TIMEOUT_MS = 70_000;

/** A TCP connection that buffers its response. */
class RawConnection {
  response = "";
  readonly socket: Socket;

  constructor(url: string) {
    this.socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    this.socket.on("data", (chunk) => {
      this.response += chunk;
    });
  }

  get status(): string {
    return /^HTTP\/1.1 (\d+)/.exec(this.response)?.[1] ?? "no response";
  }

  async sendRequest(request: Buffer): Promise<string> {
    this.response = "";
    this.socket.write(request);
    await waitUntil("a response", () => this.response || this.socket.closed, CLOSE_TIMEOUT_MS);
    return this.status;
  }

  close(): void {
    this.socket.destroy();
  }
}

async function createFixture(use: StressRun["use"]) {
  const sink = use(await new Sink().listen());
  const config = { routes: { devops: { webhook_url: sink.createRoutes(["devops"]).devops } } };
  const alertyg = await use(new MemoryLimitedAlertyg({ config })).start();
  const idleFileCount = alertyg.openFileCount;
  const openConnections = async (length: number) => {
    const connections = Array.from({ length }, () => use(new RawConnection(alertyg.url)));
    await Promise.all(connections.map(({ socket }) => once(socket, "connect")));
    return connections;
  };
  return { sink, alertyg, idleFileCount, openConnections };
}

interface ClientBehavior {
  readonly description: string;
  readonly initialBytes: string;
  /** Sent once a second from then on. */
  readonly periodicBytes?: string;
}

const CLIENT_BEHAVIORS: readonly ClientBehavior[] = [
  { description: "send nothing", initialBytes: "" },
  { description: "send a header a byte a second", initialBytes: `${HEAD}x-slow: `, periodicBytes: "x" },
  {
    description: "send a body a byte a second",
    initialBytes: `${HEAD}content-length: 1000\r\n\r\n`,
    periodicBytes: " ",
  },
  {
    description: "stop 256 KiB into a body",
    initialBytes: `${HEAD}content-length: 1000000\r\n\r\n${" ".repeat(256 * 1024)}`,
  },
  { description: "send what is not HTTP", initialBytes: "\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03" },
];

/** Meanwhile, a well-behaved client sends a request every 1.5 s, each on a new connection. */
function runSlowClients(
  { description, initialBytes, periodicBytes }: ClientBehavior,
  report: StressRun["report"],
): Promise<void> {
  return withCleanup(async (use) => {
    const { sink, alertyg, idleFileCount, openConnections } = await createFixture(use);
    const connections = await openConnections(CONNECTION_COUNT);
    const startMs = performance.now();
    const bytes = Buffer.from(initialBytes, "latin1");
    for (const { socket } of connections) socket.write(bytes);
    const statuses: string[] = [];
    const hosts: string[] = [];
    const getOpenConnections = () => connections.filter(({ socket }) => !socket.closed);
    do {
      await sleep(1500);
      if (periodicBytes) for (const { socket } of getOpenConnections()) socket.write(periodicBytes);
      const load = createLoad({ groupCount: 1, channels: ["devops"] });
      const [connection] = (await openConnections(1)) as [RawConnection];
      statuses.push(await connection.sendRequest(load.requests[0] as Buffer));
      if (connection.status === "202") hosts.push(...load.hosts);
      connection.close();
    } while (getOpenConnections().length > 0 && performance.now() - startMs < CLOSE_TIMEOUT_MS);
    const elapsedMs = performance.now() - startMs;
    await sink.waitForAlerts(hosts);
    report(
      `${formatCount(CONNECTION_COUNT)} connections that ${description}`,
      `${formatValueCounts(connections.map(({ status }) => status))}; ${formatCount(alertyg.openFileCount - idleFileCount)} more open files after ${formatSeconds(elapsedMs)}; ` +
        `other requests ${formatValueCounts(statuses)}; peak ${formatCount(alertyg.memory.peak)} MB`,
      {
        "others are served": statuses.every((status) => status === "202"),
        "the connections are closed":
          getOpenConnections().length === 0 && alertyg.openFileCount < idleFileCount + 10,
        "a slow client gets no 4xx, which Alertmanager would not retry":
          !initialBytes.startsWith(HEAD) || connections.every(({ status }) => !status.startsWith("4")),
      },
    );
  });
}

export const stressSlowClients: StressCase = async ({ report }) => {
  await Promise.all(CLIENT_BEHAVIORS.map((behavior) => runSlowClients(behavior, report)));
};

export const stressConnections: StressCase = async ({ use, report }) => {
  const { sink, alertyg, openConnections } = await createFixture(use);
  const connections = await openConnections(CONNECTION_COUNT);
  const { requests, hosts } = createLoad({ groupCount: 4 * CONNECTION_COUNT, channels: ["devops"] });
  const remainingRequests = requests.values();
  const statuses: string[] = [];
  const startMs = performance.now();
  await Promise.all(
    connections.map(async (connection) => {
      for (const request of remainingRequests) {
        do statuses.push(await connection.sendRequest(request));
        while (connection.status === "503");
      }
    }),
  );
  const elapsedMs = performance.now() - startMs;
  await sink.waitForAlerts(hosts);
  report(
    `${formatCount(CONNECTION_COUNT)} connections that all send, and retry after a 503`,
    `${formatValueCounts(statuses)} in ${formatSeconds(elapsedMs)}; all delivered; peak ${formatCount(alertyg.memory.peak)} MB`,
    { "returns 202 or 503": statuses.every((status) => status === "202" || status === "503") },
  );

  const [nonReadingClient] = (await openConnections(1)) as [RawConnection];
  const beforeMs = alertyg.cpuMs;
  nonReadingClient.socket.pause().write("GET /metrics HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n".repeat(200_000));
  await sleep(10_000);
  const { status } = await alertyg.request("/health");
  report(
    "A connection that asks for /metrics 200,000 times and reads nothing",
    `${formatSeconds(alertyg.cpuMs - beforeMs)} of CPU; peak ${formatCount(alertyg.memory.peak)} MB`,
    { "others are served": status === 200 },
  );

  const [chunkingClient] = (await openConnections(1)) as [RawConnection];
  const startedMs = alertyg.cpuMs;
  const body = `${"1\r\n \r\n".repeat(4_000_000)}0\r\n\r\n`;
  await chunkingClient.sendRequest(Buffer.from(`${HEAD}transfer-encoding: chunked\r\n\r\n${body}`));
  report(
    "A body of 4 million chunks of one space",
    `${chunkingClient.status}; ${formatSeconds(alertyg.cpuMs - startedMs)} of CPU; peak ${formatCount(alertyg.memory.peak)} MB`,
    { "returns 400": chunkingClient.status === "400" },
  );
};
