import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Alertyg } from "../support/alertyg.ts";
import { closeAfterTest, createFixture } from "../support/fixture.ts";
import { findFreePort } from "../support/loopback.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";
import { startRedis } from "../support/replicas.ts";
import { startTlsProxy } from "../support/tls-proxy.ts";

const UNREADABLE_SETTINGS_WARNING = "cannot read the Redis settings";

const createRedisFixture = (redis_url, application = {}, options = {}) =>
  createFixture({ application: { redis_url, ...application }, ...options });

async function runUntilStartupError(alertyg: Alertyg) {
  const { code, stderr } = await alertyg.run();
  expect(code).toBe(1);
  return stderr;
}

test("waits for Redis with /healthz 200 and /health 503, and becomes ready when Redis starts", async (context) => {
  const redis = await startRedis(context);
  await redis.kill();
  const { alertyg } = await createRedisFixture(redis.url);
  const started = alertyg.start();
  await alertyg.waitForLog(/waitMs=1000/);
  await alertyg.process.waitUntil("the server's address", () => alertyg.url);
  const responses = [
    await alertyg.request("/healthz"),
    await alertyg.request("/health"),
    await alertyg.post(createPayload(createFiringAlert("A"))),
  ];
  expect(responses.map(({ status }) => status)).toEqual([200, 503, 503]);
  await redis.start();
  await started;
});

test("SIGTERM ends the wait for Redis", async () => {
  const { alertyg } = await createRedisFixture(`redis://127.0.0.1:${await findFreePort()}`);
  alertyg.start().catch(() => {});
  await alertyg.waitForLog(/waiting for Redis/);
  expect((await alertyg.stop()).code).toBe(0);
});

test("exits after REDIS_STARTUP_TIMEOUT with the last error, and prints no password", async (context) => {
  const redis = await startRedis(context, { requirepass: "right" });
  const env = { REDIS_STARTUP_TIMEOUT: "300ms" };
  const { alertyg } = await createRedisFixture(
    `redis://:Wr0ngPassw0rd@127.0.0.1:${redis.port}`,
    { log_level: "debug" },
    { env },
  );
  expect(await runUntilStartupError(alertyg)).toMatch(
    /not ready within redis_startup_timeout \(0.3s\), after \d attempts: WRONGPASS/,
  );
  expect(alertyg.output).not.toMatch(/Wr0ngPassw0rd|redis:\/\//);
});

test("redis_allow_data_loss starts with a warning on a server that can lose alerts", async (context) => {
  const redis = await startRedis(context, { appendonly: "no" });
  const { alertyg } = await createRedisFixture(redis.url, { redis_allow_data_loss: true });
  await alertyg.start();
  await alertyg.waitForLog(/Redis can lose alerts/);
});

test("works over TLS as a user that may use only its prefix, with no CONFIG or INFO", async (context) => {
  const redis = await startRedis(context);
  await redis.call("ACL", "SETUSER", "bridge", "on", ">p@ss/w0rd#", "~team:*", "+@all", "-@dangerous");
  const proxy = closeAfterTest(await startTlsProxy(requireProgram(context, "openssl"), redis.url));
  const url = `rediss://bridge:p%40ss%2Fw0rd%23@${new URL(proxy.origin).host}`;
  const settings = {
    redis_prefix: "team:",
    admin_token: "a-long-enough-token",
  };
  const { alertyg, chat, config } = await createRedisFixture(url, {
    ...settings,
    redis_startup_timeout: "1ms",
  });
  expect(await runUntilStartupError(alertyg)).toMatch(/self.signed certificate/);

  await alertyg.start({
    config: { ...config, application: { ...settings, redis_url: url } },
    files: { "ca.pem": proxy.certificate },
    env: { NODE_EXTRA_CA_CERTS: "ca.pem" },
  });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
  await alertyg.waitForDeliveryCount(1);
  expect(alertyg.output).toContain(UNREADABLE_SETTINGS_WARNING);
  expect(existsSync(alertyg.dataDir)).toBe(false);
  const { pathname, searchParams } = chat.requests[0].url;
  const directory = (await redis.call("CONFIG", "GET", "dir"))[1];
  const files = readdirSync(directory, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith("incr.aof"),
  );
  const written = files.map((name) => readFileSync(join(directory, name), "latin1")).join() + alertyg.output;
  expect(written).toContain("DiskFull");
  for (const secret of [pathname, searchParams.get("token"), "w0rd"]) expect(written).not.toContain(secret);
});

test("the documented ACL user can deliver alerts and read the settings", async (context) => {
  const page = readFileSync(new URL("../../docs/replicas.md", import.meta.url), "utf8");
  const redis = await startRedis(context);
  await redis.call(
    "ACL",
    "SETUSER",
    "bridge",
    "on",
    ">Passw0rd",
    .../the rules `(.*?)`/.exec(page)[1].split(" "),
  );
  const { alertyg } = await createRedisFixture(`redis://bridge:Passw0rd@127.0.0.1:${redis.port}`);
  await alertyg.start();
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("DiskFull")));
  await alertyg.waitForDeliveryCount(1);
  expect(alertyg.output).not.toContain(UNREADABLE_SETTINGS_WARNING);
});

test.for(["SIGKILL", "SIGTERM"])(
  "start-up fails while the local store has waiting deliveries after %s, and does not modify that store",
  async (signal, context) => {
    const redis = await startRedis(context);
    const { alertyg, chat, config } = await createFixture({ application: { shutdown_timeout: "0s" } });
    const redisConfig = { ...config, application: { redis_url: redis.url } };
    const readDataFiles = () =>
      readdirSync(alertyg.dataDir).map((name) => [name, readFileSync(join(alertyg.dataDir, name), "base64")]);
    const clearFault = chat.injectFault({ status: 503 });
    await alertyg.start();
    await alertyg.postAndExpectAccepted(
      createPayload(createFiringAlert("A")),
      createPayload(createFiringAlert("B")),
    );
    await alertyg.stop(signal);
    const originalFiles = readDataFiles();
    await expect(alertyg.start({ config: redisConfig })).rejects.toThrow(
      /still has waiting deliveries \(2\).*without redis_url/,
    );
    expect(readDataFiles()).toEqual(originalFiles);

    clearFault();
    await alertyg.start({ config });
    await alertyg.waitForDeliveryCount(2);
    await alertyg.stop(signal);
    await alertyg.start({ config: redisConfig });
  },
);

test("the log stays valid JSON if the server does not require the configured password", async (context) => {
  const redis = await startRedis(context);
  const { alertyg } = await createRedisFixture(`redis://:Passw0rd@127.0.0.1:${redis.port}/3`, {
    logger: "json",
  });
  await alertyg.start();
  expect(alertyg.output).not.toMatch(/^[^{\n]/m);
  expect(await redis.call("INFO", "keyspace")).toMatch(/^# Keyspace\s+db3:/);
});
