import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startFixture } from "../support/fixture.ts";
import { createFiringAlert, createPayload, generateNames } from "../support/payloads.ts";
import { requireProgram } from "../support/programs.ts";

// SIGKILL does not discard the page cache, so only a system call trace shows what survives a power failure.
const STRACE_FLAGS = [
  "-D",
  "-y",
  "-s",
  "5000",
  "-o",
  "calls",
  "-e",
  "trace=write,writev,pwrite64,fsync,fdatasync",
];

test("syncs a notification before its 202, and a message's outcome before the next message", async (context) => {
  const wrapperCommand = [requireProgram(context, "strace"), ...STRACE_FLAGS];
  const { chat, alertyg } = await startFixture({ wrapperCommand, defaults: { digest: false } });
  const names = generateNames("Synced", 9);
  const release = chat.deferNextResponse();
  for (const name of names) await alertyg.postAndExpectAccepted(createPayload(createFiringAlert(name)));
  release();
  await chat.waitForMessages(names);
  await alertyg.stop();

  let written = "";
  let synced = "";
  const syncedBeforeResponses: string[] = [];
  const syncedBeforeMessages: string[] = [];
  for (const call of readFileSync(join(alertyg.directory, "calls"), "utf8").split("\n")) {
    if (/^pwrite64\(\d+<.*alertyg\.db-wal>/.test(call)) written += call;
    else if (/^f(data)?sync\(\d+<.*alertyg\.db-wal>\) += 0/.test(call)) [synced, written] = [written, ""];
    else if (call.includes("HTTP/1.1 202")) syncedBeforeResponses.push(synced);
    else if (call.includes("POST /v1/spaces")) syncedBeforeMessages.push(synced);
  }
  expect(syncedBeforeResponses.map((pages, index) => pages.includes(names[index]))).toEqual(
    names.map(() => true),
  );
  const outcomes = syncedBeforeMessages.map((pages) => pages.match(/devops[\w-]{12}sent/g) ?? []);
  expect(outcomes.map((rows) => new Set(rows).size)).toEqual(names.map((_, index) => index));
});
