import { expect, test } from "vitest";
import { waitForRedis } from "../../../src/store/redis/wait-for-redis.ts";

test("doubles the delay after each failed attempt, until the signal aborts", async () => {
  const controller = new AbortController();
  const delaysMs: number[] = [];
  const warn = ({ waitMs }) => {
    if (delaysMs.push(waitMs) === 2) controller.abort(new Error("stopped"));
  };
  const log = { debug() {}, info() {}, warn, error() {} };
  const connect = () => Promise.reject(new Error("ECONNREFUSED"));

  await expect(waitForRedis(connect, 600_000, log, controller.signal)).rejects.toThrow("stopped");
  expect(delaysMs).toEqual([1000, 2000]);
});
