import { gzipSync } from "node:zlib";
import { waitUntil } from "../../test/support/wait-until.ts";
import { formatCount, formatSeconds, withCleanup } from "../benchmark.ts";
import { Sink } from "../sink.ts";
import { generateHost, HOST_PATTERN } from "../workload.ts";
import { postBody, startHealthProbe } from "./client.ts";
import { formatValueCounts, MemoryLimitedAlertyg, type StressCase, type StressRun } from "./harness.ts";

const MAX_BODY_BYTES = 32 * 1024 * 1024;
const MAX_CONTENT_BYTES = MAX_BODY_BYTES - 1000;
const DRAIN_TIMEOUT_MS = 600_000;

const joinItems = (length: number, item: (index: number) => string) =>
  Array.from({ length }, (_, index) => item(index)).join();
const formatPairs = (length: number, value: string) =>
  joinItems(length, (index) => `"${index.toString(36)}_":${value}`);
const formatAlert = (labels = "", fields = "") =>
  `{"labels":{"instance":"${generateHost()}"${labels}}${fields}}`;
const formatGroup = (alerts: string, fields = "") => `{"receiver":"devops","alerts":[${alerts}]${fields}}`;
const formatGroupWithDescription = (text: string) =>
  formatGroup(formatAlert("", `,"annotations":{"description":"${text}"}`));

interface BodyCase {
  readonly description: string;
  readonly createBody: () => string | Buffer;
  readonly status: number;
  readonly isAlsoConcurrent?: boolean;
  readonly headers?: Record<string, string>;
}

const CHUNKED = { "transfer-encoding": "chunked" };
const createPaddedFactory = (bytes: number) => () => formatGroup(formatAlert()).padEnd(bytes);

const BODY_CASES: readonly BodyCase[] = [
  {
    description: "exactly 32 MiB",
    isAlsoConcurrent: true,
    createBody: createPaddedFactory(MAX_BODY_BYTES),
    status: 202,
  },
  {
    description: "exactly 32 MiB, chunked",
    createBody: createPaddedFactory(MAX_BODY_BYTES),
    status: 202,
    headers: CHUNKED,
  },
  { description: "one byte more", createBody: createPaddedFactory(MAX_BODY_BYTES + 1), status: 413 },
  {
    description: "one byte more, chunked",
    createBody: createPaddedFactory(MAX_BODY_BYTES + 1),
    status: 413,
    headers: CHUNKED,
  },
  {
    description: "256 MiB, chunked",
    createBody: () => Buffer.alloc(8 * MAX_BODY_BYTES, " "),
    status: 413,
    headers: CHUNKED,
  },
  {
    description: "256 MiB in gzip",
    createBody: () => gzipSync(Buffer.alloc(8 * MAX_BODY_BYTES, " ")),
    status: 415,
    headers: { "content-encoding": "gzip" },
  },
  {
    description: "lists 16 million deep",
    createBody: () => "[".repeat(MAX_BODY_BYTES / 2).padEnd(MAX_BODY_BYTES, "]"),
    status: 400,
  },
  {
    description: "11 million empty alerts",
    createBody: () => formatGroup(`${"{},".repeat(MAX_CONTENT_BYTES / 3)}{}`),
    status: 400,
  },
  {
    description: "100,000 tiny alerts",
    isAlsoConcurrent: true,
    createBody: () => formatGroup(joinItems(100_000, () => formatAlert())),
    status: 202,
  },
  {
    description: "100,000 alerts of 25 labels",
    isAlsoConcurrent: true,
    createBody: () =>
      formatGroup(joinItems(100_000, (index) => formatAlert(`,${formatPairs(24, `"${index % 997}"`)}`))),
    status: 202,
  },
  {
    description: "100,000 alerts, each for a channel that does not exist",
    createBody: () => formatGroup(joinItems(100_000, (index) => `{"labels":{"channel":"c${index}"}}`)),
    status: 202,
  },
  {
    description: "30,000 alerts of 80 labels that no other has",
    createBody: () =>
      formatGroup(
        joinItems(30_000, (index) =>
          formatAlert(`,${joinItems(80, (label) => `"${(index * 80 + label).toString(36)}_":"x"`)}`),
        ),
      ),
    status: 400,
  },
  {
    description: "one alert of 2.5 million labels",
    createBody: () => formatGroup(formatAlert(`,${formatPairs(2_500_000, '"x"')}`)),
    status: 400,
  },
  {
    description: "2.5 million unknown fields",
    createBody: () => formatGroup(formatAlert(), `,${formatPairs(2_500_000, "0")}`),
    status: 400,
  },
  {
    description: "a list of 16 million numbers",
    createBody: () => formatGroup(formatAlert(), `,"x":[${"0,".repeat(MAX_CONTENT_BYTES / 2)}0]`),
    status: 400,
  },
  {
    description: "a list of 1.9 million long numbers",
    isAlsoConcurrent: true,
    createBody: () => formatGroup(formatAlert(), `,"x":[${"1234567890123456,".repeat(1_900_000)}0]`),
    status: 202,
  },
  {
    description: "one annotation of 32 MiB of markup",
    createBody: () => formatGroupWithDescription("<&*_".repeat(MAX_CONTENT_BYTES / 4)),
    status: 202,
  },
  {
    description: "one annotation of 16 million lines",
    isAlsoConcurrent: true,
    createBody: () => formatGroupWithDescription("\\n".repeat(MAX_CONTENT_BYTES / 2)),
    status: 202,
  },
  {
    description: "one annotation of bytes that are not UTF-8",
    createBody: () => Buffer.from(formatGroupWithDescription("\xff".repeat(MAX_CONTENT_BYTES)), "latin1"),
    status: 202,
  },
  {
    description: "one label of 32 MiB",
    createBody: () => formatGroup(formatAlert(`,"path":"${"x".repeat(MAX_CONTENT_BYTES)}"`)),
    status: 202,
  },
  {
    description: "a group key of 32 MiB",
    createBody: () => formatGroup(formatAlert(), `,"groupKey":"${"x".repeat(MAX_CONTENT_BYTES)}"`),
    status: 202,
  },
];

function sendBodies(
  { description, createBody, status, headers }: BodyCase,
  concurrency: number,
  report: StressRun["report"],
): Promise<void> {
  return withCleanup(async (use) => {
    const sink = use(await new Sink().listen());
    const config = {
      defaults: { min_interval: "0s" },
      routes: { devops: { webhook_url: sink.createRoutes(["devops"]).devops } },
    };
    const alertyg = await use(new MemoryLimitedAlertyg({ config })).start();
    const bodies = Array.from({ length: concurrency }, () => Buffer.from(createBody()));
    const idleMs = alertyg.cpuMs;
    const stopProbe = startHealthProbe(alertyg.url);
    const statuses = await Promise.all(bodies.map((body) => postBody(alertyg.url, body, headers)));
    const isQueueEmpty = async () =>
      (await alertyg.getMetric("alertyg_delivery_queue_depth").catch(() => 0)) === 0;
    await waitUntil("the queue to empty", isQueueEmpty, DRAIN_TIMEOUT_MS).catch(() => {});
    const maxLatencyMs = await stopProbe();
    const name = `${concurrency > 1 ? `${concurrency} concurrent bodies` : "Body"}: ${description}`;
    if (!alertyg.isAlive)
      return report(name, formatValueCounts(statuses), { "stays within its memory": false });
    const hosts = bodies.flatMap(
      (body, index) => (statuses[index] === 202 && body.toString("latin1").match(HOST_PATTERN)) || [],
    );
    report(
      name,
      `${formatValueCounts(statuses)}; ${formatSeconds(alertyg.cpuMs - idleMs)} of CPU; peak ${formatCount(alertyg.memory.peak)} MB; /healthz within ${formatSeconds(maxLatencyMs)}`,
      {
        [`returns ${status}`]:
          statuses.includes(status) &&
          statuses.every((actual) => actual === status || (concurrency > 1 && actual === 503)),
        "every alert is delivered": hosts.every((host) => sink.receivedAtMs.has(host)),
      },
    );
  });
}

export const stressBodies: StressCase = async ({ report }) => {
  for (const bodyCase of BODY_CASES) await sendBodies(bodyCase, 1, report);
};

export const stressConcurrentBodies: StressCase = async ({ report }) => {
  for (const bodyCase of BODY_CASES) if (bodyCase.isAlsoConcurrent) await sendBodies(bodyCase, 8, report);
};
