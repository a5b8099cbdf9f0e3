// Records a sample of each store, which every later release must be able to read. Run it when a format version changes:
//   npm run build && node test/store/formats/record.ts VERSION
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Redis } from "ioredis";
import { Alertyg } from "../../support/alertyg.ts";
import { GoogleChat } from "../../support/google-chat/mock.ts";
import { createFiringAlert, createPayload, createResolvedAlert } from "../../support/payloads.ts";
import { RedisServer } from "../../support/redis.ts";

async function recordSample(store: string, application: object, readData: (alertyg: Alertyg) => unknown) {
  const chat = await GoogleChat.start({ intervalMs: 0 });
  const routes = { devops: { webhook_url: chat.webhook(), min_interval: "0s" } };
  const alertyg = new Alertyg({
    config: { application: { ...application, shutdown_timeout: "1s" }, routes },
  });
  await alertyg.start();
  chat.injectFault({ status: 400 }, { times: 2 });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Refused")));
  await alertyg.waitForDeliveryCount(1, "error");
  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("Announced")),
    createPayload(createResolvedAlert(createFiringAlert("Ended"))),
  );
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Unrouted", { channel: "later" })));
  await alertyg.waitForDeliveryCount(2);
  await chat.close();
  for (const host of ["höst-a", "höst-b"])
    await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("Waiting", { host })));
  await alertyg.stop();

  const sample = {
    at: Date.now(),
    threadKey: chat.findMessages("Announced")[0].threadKey,
    data: await readData(alertyg),
  };
  const file = new URL(`${store}-${process.argv[2]}.json`, import.meta.url);
  writeFileSync(file, `${JSON.stringify(sample, null, 2)}\n`, { flag: "wx" });
  await alertyg.close();
}

await recordSample("sqlite", {}, ({ dataDir }) =>
  gzipSync(readFileSync(join(dataDir, "alertyg.db"))).toString("base64"),
);

const server = await new RedisServer("redis-server").start();
const redis = new Redis(server.url);
await recordSample("redis", { redis_url: server.url }, async () => {
  const dumpKey = async (key: string) => ({
    key,
    ttlMs: Math.max(0, await redis.pttl(key)),
    dump: (await redis.dumpBuffer(key)).toString("base64"),
  });
  return Promise.all((await redis.keys("*")).sort().map(dumpKey));
});
redis.disconnect();
await server.close();
