import { renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AdminClient } from "../../test/support/admin-client.ts";
import { createTimerScaleFlags } from "../../test/support/clock.ts";
import { GoogleChat, matchSpace } from "../../test/support/google-chat/mock.ts";
import { withCleanup } from "../benchmark.ts";
import { formatProgress, waitForAlerts } from "../delivery-monitor.ts";
import { postAll } from "../sender.ts";
import { createLoad } from "../workload.ts";
import { MemoryLimitedAlertyg, type StressCase, type StressRun } from "./harness.ts";

const HOUR_S = 3600;
const YEAR_S = 365 * 24 * HOUR_S;
const JUMPS = {
  "5 hours forward": 5 * HOUR_S,
  "5 hours back": -5 * HOUR_S,
  "3 years forward": 3 * YEAR_S,
  "3 years back": -3 * YEAR_S,
};
const DELIVERY_TIMEOUT_MS = 30_000;

// Debian's faketime package. As in a real clock step, the monotonic clock is not affected.
const FAKETIME = {
  LD_PRELOAD: "/usr/$LIB/faketime/libfaketimeMT.so.1",
  FAKETIME_TIMESTAMP_FILE: "offset",
  FAKETIME_NO_CACHE: "1",
  FAKETIME_DONT_FAKE_MONOTONIC: "1",
};

/** When the clock jumps, groups wait in an outage and others are dead letters. */
function runClockJump(description: string, offsetS: number, report: StressRun["report"]): Promise<void> {
  return withCleanup(async (use) => {
    const chat = use(await GoogleChat.start());
    const config = {
      defaults: { retry_backoff: "100ms", retry_max_backoff: "1s" },
      routes: {
        waiting: { webhook_url: chat.webhook("waiting") },
        dead: { webhook_url: chat.webhook("dead") },
      },
    };
    // The store enforces retention every 2 s instead of every minute.
    const options = { config, env: FAKETIME, nodeFlags: createTimerScaleFlags(30) };
    const alertyg = use(new MemoryLimitedAlertyg(options));
    const adminClient = new AdminClient(alertyg);
    const setOffset = (seconds: number) => {
      adminClient.writeFile("next", `${seconds < 0 ? "" : "+"}${seconds}\n`);
      renameSync(join(alertyg.directory, "next"), join(alertyg.directory, "offset"));
    };
    const postTo = async (channel: string) => {
      const { requests, hosts } = createLoad({ groupCount: 20, channels: [channel] });
      await postAll(alertyg.url, requests);
      return hosts;
    };
    const waitForHosts = (hosts: readonly string[]) =>
      waitForAlerts(chat, hosts, performance.now(), DELIVERY_TIMEOUT_MS);
    setOffset(0);
    await alertyg.start();

    const faultRemovers = [
      chat.injectFault({ status: 404 }, { when: matchSpace("dead") }),
      chat.injectFault({ status: 429, headers: { "retry-after": "1" } }, { when: matchSpace("waiting") }),
    ];
    const dead = await postTo("dead");
    const waiting = [...(await postTo("waiting"))];
    await alertyg.waitForDeliveryCount(dead.length, "error");
    setOffset(offsetS);
    waiting.push(...(await postTo("waiting")));
    await sleep(5000);
    const { now } = await adminClient.requestJson("status");
    if (Math.abs(now - Date.now() - offsetS * 1000) > 60_000)
      throw new Error("The clock did not jump: apt install faketime");
    for (const removeFault of faultRemovers) removeFault();
    await adminClient.requestJson("replay", { all: true });
    const [waitingProgress, deadProgress] = await Promise.all([waitForHosts(waiting), waitForHosts(dead)]);

    await alertyg.waitForEmptyQueues();
    await alertyg.stop();
    setOffset(0);
    await alertyg.start();
    const afterRestart = await waitForHosts(await postTo("waiting"));
    const results = [waitingProgress, deadProgress, afterRestart];
    const [first, second, third] = results.map((progress) =>
      formatProgress({ ...progress, elapsedMs: Math.max(0, progress.elapsedMs) }),
    );
    report(
      `The clock jumps ${description}, and returns during a restart`,
      `delivered: queued groups ${first}, dead letters ${second}, new groups after the restart ${third}`,
      {
        "every alert is delivered": results.every(
          ({ deliveredCount, totalCount }) => deliveredCount === totalCount,
        ),
        [`follows Chat's rules: ${chat.violations[0]}`]: chat.violations.length === 0,
      },
    );
  });
}

export const stressClocks: StressCase = async ({ report }) => {
  await Promise.all(
    Object.entries(JUMPS).map(([description, offsetS]) => runClockJump(description, offsetS, report)),
  );
};
