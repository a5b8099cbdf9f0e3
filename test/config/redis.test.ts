import { expect, test } from "vitest";
import { buildConfig } from "../../src/config/build.ts";
import { parseRedisUrl } from "../../src/redis/url.ts";

const loadRedisSettings = (application, env = {}) =>
  buildConfig({ application, routes: { a: { webhook_url: "stdout:" } } }, { env }).application.redis;
const redis_url = "redis://cache";

test("REDIS_STARTUP_TIMEOUT overrides the file, and a blank value counts as unset", () => {
  const file = { redis_url, redis_startup_timeout: "1m" };
  const timeouts = [
    loadRedisSettings({ redis_url }),
    loadRedisSettings(file, { REDIS_STARTUP_TIMEOUT: " " }),
    loadRedisSettings(file, { REDIS_STARTUP_TIMEOUT: "90s" }),
  ];
  expect(timeouts.map(({ startupTimeoutMs }) => startupTimeoutMs)).toEqual([120_000, 60_000, 90_000]);
});

test.each(["120", "0", "0s", "-5s", "soon"])("REDIS_STARTUP_TIMEOUT=%s is an error", (value) => {
  expect(() => loadRedisSettings({ redis_url }, { REDIS_STARTUP_TIMEOUT: value })).toThrow(
    /^REDIS_STARTUP_TIMEOUT: expected a duration (with a unit|from 1ms to 24h)/,
  );
});

test.each([
  "cache:6379",
  "http://:hunter2@cache",
  "redis://",
  "redis://:hunter2#x@cache",
  "redis://:12/hunter2@cache",
  "redis://hunter2@cache",
  "redis://cache?password=hunter2",
])("%s is rejected without being printed", (url) => {
  expect(() => loadRedisSettings({ redis_url: url })).toThrow(/^application.redis_url: (?!.*hunter2)/);
});

test("a URL is parsed into its parts", () => {
  const { url } = loadRedisSettings({ redis_url_env: "URL" }, { URL: "REDISS://me:p%40ss@[::1]:6380/3\r\n" });
  expect(parseRedisUrl(url.reveal())).toEqual({
    host: "::1",
    port: 6380,
    db: 3,
    username: "me",
    password: "p@ss",
    isTls: true,
  });
});
