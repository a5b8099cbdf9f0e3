import { expect, test } from "vitest";
import { StartupError } from "../../../src/common/startup-error.ts";
import { startRedis } from "../../support/replicas.ts";
import { openRedisStore } from "../fixtures.ts";

async function getStartupErrorMessage(url: string): Promise<string> {
  const error = await openRedisStore(url, "alertyg:", { startupTimeoutMs: 0 }).catch((error) => error);
  expect(error).toBeInstanceOf(StartupError);
  return error.message;
}

test("rejects a database number that does not exist, and does not use database 0", async (context) => {
  const redis = await startRedis(context);
  expect(await getStartupErrorMessage(`${redis.url}/99`)).toContain("DB index");
  expect(await redis.call("DBSIZE")).toBe(0);
});

test("rejects settings that can lose alerts, unless data loss is allowed", async (context) => {
  const redis = await startRedis(context, {
    appendonly: "no",
    appendfsync: "everysec",
    maxmemory: "1gb",
    "maxmemory-policy": "allkeys-lru",
  });
  expect(await getStartupErrorMessage(redis.url)).toMatch(
    /appendonly is no, so set it to yes; appendfsync is everysec.*allkeys-lru.*redis_allow_data_loss = true/,
  );
  const warnings = [];
  await openRedisStore(redis.url, "alertyg:", {
    allowsDataLoss: true,
    warn: (message) => warnings.push(message),
  });
  expect(warnings).toEqual([expect.stringContaining("Redis can lose alerts")]);
});

test("reads appendonly from INFO if CONFIG is forbidden", async (context) => {
  const redis = await startRedis(context, { appendonly: "no", "rename-command": ["CONFIG", "HIDDEN"] });
  expect(await getStartupErrorMessage(redis.url)).toContain("appendonly is no");
});

test("rejects data with a newer format version", async (context) => {
  const redis = await startRedis(context);
  await redis.call("SET", "alertyg:format", 2);
  expect(await getStartupErrorMessage(redis.url)).toContain("format version 2");
});

test("rejects a user without the permission to read the event stream", async (context) => {
  const redis = await startRedis(context);
  await redis.call("ACL", "SETUSER", "bridge", "on", ">Passw0rd", "~*", "+@all", "-@blocking");
  expect(await getStartupErrorMessage(`redis://bridge:Passw0rd@127.0.0.1:${redis.port}`)).toMatch(
    /NOPERM.*xread/,
  );
});
