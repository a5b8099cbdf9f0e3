import { Alertyg } from "./alertyg.ts";
import { closeAfterTest, createFixture, type FixtureOptions } from "./fixture.ts";
import { requireProgram } from "./programs.ts";
import { RedisServer } from "./redis.ts";
import { waitUntil } from "./wait-until.ts";

/** Starts a real Redis server for the current test. */
export function startRedis(context, settings?: Record<string, string | string[]>): Promise<RedisServer> {
  return closeAfterTest(new RedisServer(requireProgram(context, "redis-server"), settings)).start();
}

/** Starts a Chat mock, Redis and `count` replicas. The first replica acquires the leases before the others start. */
export async function startReplicas(context, count: number, options: FixtureOptions = {}) {
  const redis = await startRedis(context);
  const application = { redis_url: redis.url, ...options.application };
  const { chat, config } = await createFixture({ ...options, application });
  const addReplica = (replicaConfig: object = config) =>
    closeAfterTest(new Alertyg({ config: replicaConfig })).start();
  const replicas = [await addReplica()];
  await waitUntil("the first lease", () => redis.call("HLEN", "alertyg:owners"));
  while (replicas.length < count) replicas.push(await addReplica());
  return { redis, chat, config, replicas, addReplica };
}

/**
 * Waits until every live session has sent several more heartbeats. Each replica has then read the current
 * claims and has had the opportunity to acquire or revoke a lease, so a test can assert that it did not.
 */
export async function waitForHeartbeats(redis: RedisServer, prefix = "alertyg:", count = 4): Promise<void> {
  const getExpiries = async () => {
    const reply = (await redis.call("ZRANGE", `${prefix}sessions`, 0, -1, "WITHSCORES")) as string[];
    return reply.flatMap((sessionId, index) => (index % 2 ? [] : `${sessionId} ${reply[index + 1]}`));
  };
  for (let round = 0; round < count; round++) {
    const previous = new Set(await getExpiries());
    await waitUntil("a heartbeat from each session", async () =>
      previous.isDisjointFrom(new Set(await getExpiries())),
    );
  }
}

export function waitForHealthStatus(alertyg: Alertyg, status: number): Promise<unknown> {
  return alertyg.process.waitUntil(
    `/health to return ${status}`,
    async () => (await alertyg.request("/health")).status === status,
  );
}
