import { execFileSync } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Secret } from "../../src/common/secret.ts";
import { RedisConnection } from "../../src/redis/connection.ts";
import { ScriptClient } from "../../src/store/redis/script-client.ts";
import { FaultInjectingProxy } from "../support/fault-injecting-proxy.ts";
import { closeAfterTest } from "../support/fixture.ts";
import { startRedis } from "../support/replicas.ts";
import { waitUntil } from "../support/wait-until.ts";

async function openConnection(url: string, timeoutMs: number): Promise<RedisConnection> {
  const connection = closeAfterTest(new RedisConnection(new Secret(url), { timeoutMs }));
  // On a busy machine, a connection attempt can exceed a short timeout.
  await waitUntil("the connection", async () => {
    await connection.connect().catch(() => {});
    return connection.isConnected;
  });
  return connection;
}

/** Time passes for this connection only when the test advances it. */
async function openConnectionWithFakeClock(url: string): Promise<RedisConnection> {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const connection = closeAfterTest(new RedisConnection(new Secret(url), { timeoutMs: 1000 }));
  onTestFinished(() => void vi.useRealTimers());
  await connection.connect();
  return connection;
}

/** Blocks the event loop until Redis has replied to a new client, and therefore to all earlier requests. */
function blockUntilRedisReplies(port: number): void {
  const code = `net.connect(${port}, "127.0.0.1").on("data", () => process.exit()).write("PING\\r\\n")`;
  execFileSync(process.execPath, ["-e", code]);
}

test("a stall of this process does not cause a response timeout", async (context) => {
  const redis = await startRedis(context);
  const connection = await openConnectionWithFakeClock(redis.url);
  // As after a real stall, the event loop polls for I/O between the timer and the next immediate callback.
  await setImmediate();
  const reply = connection.send("PING");
  blockUntilRedisReplies(redis.port);
  vi.advanceTimersByTime(60_000);
  expect(await reply).toBe("PONG");
  await setImmediate();
  expect(connection.isConnected).toBe(true);
});

test("an unresponsive server causes a timeout, for a command and for a connection attempt", async (context) => {
  const redis = await startRedis(context);
  const connection = await openConnection(redis.url, 200);
  void redis.process.sendSignal("SIGSTOP");
  await expect(connection.send("BLPOP", "missing", 0)).rejects.toThrow("the request timed out");
  await expect(connection.connect()).rejects.toThrow("the request timed out");
});

test("a closed connection rejects the pending command with a clear message", async (context) => {
  const proxy = await closeAfterTest(new FaultInjectingProxy((await startRedis(context)).port)).start();
  const connection = await openConnection(`redis://127.0.0.1:${proxy.port}`, 60_000);
  proxy.dropResponseToRequest("PING");
  await expect(connection.send("PING")).rejects.toThrow("the connection was lost");
});

test("a large write extends its own timeout and deadline, and those of the next write", async (context) => {
  const redis = await startRedis(context);
  const connection = await openConnectionWithFakeClock(redis.url);
  const client = new ScriptClient(connection, "test:");
  // Reports a server time of 0, so the deadline that it returns is the timeout of the write.
  const script = { name: "getDeadline", source: "return {0, tonumber(ARGV[4])}" };
  await client.runWriteScript(script, []);

  void redis.process.sendSignal("SIGSTOP");
  const writes = [client.runWriteScript(script, ["x".repeat(20_000_000)]), client.runWriteScript(script, [])];
  vi.advanceTimersByTime(4999);
  await setImmediate();
  expect(connection.isConnected).toBe(true);
  void redis.process.sendSignal("SIGCONT");
  expect(await Promise.all(writes)).toEqual([5000, 5000]);
});
