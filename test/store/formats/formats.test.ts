import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { UPDATED_AT_INDEX } from "../../../src/store/redis/schema.ts";
import { AdminClient } from "../../support/admin-client.ts";
import { createClockOffsetFlags } from "../../support/clock.ts";
import { closeAfterTest, createFixture } from "../../support/fixture.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../../support/payloads.ts";
import { requireProgram } from "../../support/programs.ts";
import { RedisServer } from "../../support/redis.ts";

const SAMPLE_NAMES = readdirSync(import.meta.dirname).filter((name) => name.endsWith(".json"));

test.for(SAMPLE_NAMES)("reads all the data of the sample %s", async (name, context) => {
  const {
    at: recordedAt,
    threadKey,
    data,
  } = JSON.parse(readFileSync(join(import.meta.dirname, name), "utf8"));
  const application: Record<string, string> = {};
  if (name.startsWith("redis")) {
    const redis = await closeAfterTest(new RedisServer(requireProgram(context, "redis-server"))).start();
    for (const { key, ttlMs, dump } of data)
      await redis.call("RESTORE", key, ttlMs, Buffer.from(dump, "base64"));
    // Redis expires deliveries by its own clock, which is not set back to the time of the recording.
    for (const id of (await redis.call("HKEYS", "alertyg:deliveries")).filter(Number)) {
      const metadata = JSON.parse(await redis.call("HGET", "alertyg:deliveries", id));
      await redis.call(
        "HSET",
        "alertyg:deliveries",
        id,
        JSON.stringify(metadata.with(UPDATED_AT_INDEX, Date.now())),
      );
    }
    application.redis_url = redis.url;
  }
  const nodeFlags = createClockOffsetFlags(Math.ceil((recordedAt - Date.now()) / 60_000));
  const { alertyg, chat } = await createFixture({
    application,
    nodeFlags,
    routes: { devops: {}, later: {} },
  });
  if (name.startsWith("sqlite")) {
    mkdirSync(alertyg.dataDir);
    writeFileSync(join(alertyg.dataDir, "alertyg.db"), gunzipSync(Buffer.from(data, "base64")));
  }
  const admin = new AdminClient(await alertyg.start());

  await chat.waitForMessages(["höst-a", "höst-b"]);
  await alertyg.postAndExpectAccepted(
    createPayload(createResolvedAlert(createFiringAlert("Ended")), { receiver: "another" }),
  );
  await admin.waitForDelivery({ q: "Ended", state: "suppressed" });
  await admin.waitForDelivery({ q: "Announced", state: "sent" });
  await alertyg.postAndExpectAccepted(createPayload(createResolvedAlert(createFiringAlert("Announced"))));
  expect((await chat.waitForMessage("Announced")).threadKey).toBe(threadKey);

  const replayable = [
    await admin.waitForDelivery({ state: "dead" }),
    await admin.waitForDelivery({ state: "unrouted" }),
  ];
  await admin.requestJson("replay", { ids: replayable.map(({ id }) => id) });
  await chat.waitForMessages(["Refused", "Unrouted"]);
  expect(chat.findMessages("Ended")).toEqual([]);
});
