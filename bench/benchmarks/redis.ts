import { setTimeout as sleep } from "node:timers/promises";
import { GoogleChat } from "../../test/support/google-chat/mock.ts";
import { findProgram } from "../../test/support/programs.ts";
import { RedisServer } from "../../test/support/redis.ts";
import {
  type Benchmark,
  type BenchmarkContext,
  computeMedian,
  formatCount,
  formatSeconds,
  type Measurement,
  withCleanup,
} from "../benchmark.ts";
import { measureCpuCosts } from "../cpu-cost.ts";
import { assertAllDelivered, DELIVERY_TIMEOUT_MS, waitForAlerts } from "../delivery-monitor.ts";
import { readCpuMs } from "../resource-usage.ts";
import { postAll } from "../sender.ts";
import { Sink } from "../sink.ts";
import type { SystemUnderTest } from "../system-under-test.ts";
import { createLoad, generateChannels } from "../workload.ts";
import { LARGE_GROUP_BENCHMARKS } from "./large-group.ts";
import { LATENCY_BENCHMARKS } from "./latency.ts";
import { SEARCH_BENCHMARKS } from "./search.ts";
import { STORM_BENCHMARKS } from "./storm.ts";

/** Runs `benchmark` with every alertyG as a replica on one new Redis, which syncs each write. */
function createRedisBenchmark(
  benchmark: (
    context: BenchmarkContext,
    redis: RedisServer,
    sqliteSystem: SystemUnderTest,
  ) => Promise<Measurement[]>,
): Benchmark {
  return (context) =>
    withCleanup(async (use) => {
      const program = findProgram("redis-server");
      if (!program)
        return [
          { description: "On Redis", target: "", alertyg: "redis-server is not on PATH", isMet: undefined },
        ];
      const redis = await use(new RedisServer(program)).start();
      const sections = { application: { redis_url: redis.url } };
      const alertyg: SystemUnderTest = { start: (setup) => context.alertyg.start({ ...setup, sections }) };
      const measurements = await benchmark(
        { ...context, alertyg, baseline: undefined },
        redis,
        context.alertyg,
      );
      return measurements.map((measurement) => ({
        ...measurement,
        description: `On Redis: ${measurement.description}`,
      }));
    });
}

const measureThroughput = createRedisBenchmark(
  async ({ alertyg, roundCount, scale }, redis, sqliteSystem) => {
    const [webhooks, groupCount] = [generateChannels(50), Math.ceil(20_000 * scale)];
    const createLoads = () => [createLoad({ groupCount, channels: webhooks })];
    const candidates = [alertyg, sqliteSystem].map((system) => ({
      system,
      channels: webhooks,
      createLoads,
    }));
    const [redisCostsMs = [], sqliteCostsMs = []] = await measureCpuCosts(candidates, roundCount);
    const toMicrosecondsPerGroup = (ms: number) => (ms * 1000) / groupCount;
    const [alertygUs, redisUs] = [
      toMicrosecondsPerGroup(computeMedian(redisCostsMs)),
      toMicrosecondsPerGroup(readCpuMs(redis.process.pid) / (roundCount + 1)),
    ];
    return [
      {
        description: "Groups of 1 delivered per CPU second, 50 webhooks",
        target: "",
        alertyg:
          `${formatCount(1e6 / (alertygUs + redisUs))} (${formatCount(alertygUs)} µs in alertyG, ${formatCount(redisUs)} µs in Redis): ` +
          `${(toMicrosecondsPerGroup(computeMedian(sqliteCostsMs)) / (alertygUs + redisUs)).toFixed(2)} × SQLite`,
        isMet: undefined,
      },
    ];
  },
);

const measureFailover = createRedisBenchmark(({ alertyg }) =>
  withCleanup(async (use) => {
    const chat = use(await GoogleChat.start());
    const setup = { routes: { devops: chat.webhook() } };
    const [leaseHolder, other] = [use(await alertyg.start(setup)), use(await alertyg.start(setup))];
    // Distinct texts need about 16 messages, so a backlog remains after the kill.
    const { requests, hosts } = createLoad({
      groupCount: 1000,
      channels: ["devops"],
      hasDistinctTexts: true,
    });
    await postAll(other.url, requests);
    await chat.waitForRequest(2);
    process.kill(leaseHolder.pid, "SIGKILL");
    const [killedMs, requestCount] = [performance.now(), chat.requests.length];
    const elapsedMs = (await chat.waitForRequest(requestCount + 1)).atMs - killedMs;
    assertAllDelivered(chat.violations, await waitForAlerts(chat, hosts, killedMs, DELIVERY_TIMEOUT_MS));
    const description = "From SIGKILL of the lease holder in a storm to the next message";
    return [{ description, target: "6 s", alertyg: formatSeconds(elapsedMs), isMet: elapsedMs <= 6000 }];
  }),
);

const IDLE_MS = 10_000;

const measureIdleCpu = createRedisBenchmark(({ alertyg }, redis) =>
  withCleanup(async (use) => {
    const setup = { routes: use(await new Sink().listen()).createRoutes(generateChannels(1000)) };
    const replicas = [use(await alertyg.start(setup)), use(await alertyg.start(setup))];
    await sleep(3000);
    const pids = [...replicas.map(({ pid }) => pid), redis.process.pid];
    const before = pids.map(readCpuMs);
    await sleep(IDLE_MS);
    const shares = pids.map(
      (pid, index) => `${((100 * (readCpuMs(pid) - (before[index] as number))) / IDLE_MS).toFixed(1)}%`,
    );
    const description = "CPU of two idle replicas and of Redis, with 1,000 destinations";
    return [{ description, target: "", alertyg: shares.join(", "), isMet: undefined }];
  }),
);

const STORE_INDEPENDENT_BENCHMARKS = Object.entries({
  ...STORM_BENCHMARKS,
  ...LARGE_GROUP_BENCHMARKS,
  ...LATENCY_BENCHMARKS,
  ...SEARCH_BENCHMARKS,
});

export const REDIS_BENCHMARKS: Record<string, Benchmark> = {
  ...Object.fromEntries(
    STORE_INDEPENDENT_BENCHMARKS.map(([name, benchmark]) => [
      `redis-${name}`,
      createRedisBenchmark(benchmark),
    ]),
  ),
  "redis-throughput": measureThroughput,
  "redis-failover": measureFailover,
  "redis-idle": measureIdleCpu,
};
