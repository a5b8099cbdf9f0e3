import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { RequestLimiter } from "../../src/http/request-limiter.ts";
import { waitUntil } from "../support/wait-until.ts";

test("processes large bodies one at a time, even after a failure, without delaying small bodies", async () => {
  const limiter = new RequestLimiter({ maxBodyBytes: 32_000_000, maxInFlight: 10 });
  const processBody = (bytes, handler) =>
    limiter.processBody(Readable.from([Buffer.alloc(bytes)]), bytes, handler);
  const processed: string[] = [];
  let rejectHandler: ((error: Error) => void) | undefined;
  const first = processBody(
    2_000_000,
    () =>
      new Promise((_, reject) => {
        rejectHandler = reject;
      }),
  );
  const second = processBody(2_000_000, async () => processed.push("large"));

  const rejectFirst = await waitUntil("the first handler to start", () => rejectHandler);
  await processBody(1000, async () => processed.push("small"));
  expect(processed).toEqual(["small"]);
  rejectFirst(new Error("rejected"));

  await expect(first).rejects.toThrow("rejected");
  await second;
  expect(processed).toEqual(["small", "large"]);
});
