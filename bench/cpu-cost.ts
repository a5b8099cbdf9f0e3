import { setTimeout as sleep } from "node:timers/promises";
import { withCleanup } from "./benchmark.ts";
import { readCpuMs } from "./resource-usage.ts";
import { postAll } from "./sender.ts";
import { Sink } from "./sink.ts";
import type { RunningSystem, Setup, SystemUnderTest } from "./system-under-test.ts";
import type { Load } from "./workload.ts";

// Time for the commits, logs and garbage collections that follow the last message.
const SETTLE_MS = 300;

export interface Candidate {
  readonly system: SystemUnderTest;
  readonly channels: readonly string[];
  readonly settings?: Setup["settings"];
  readonly sections?: Setup["sections"];
  /** The loads of one round. Each is delivered in full before the next is posted. */
  readonly createLoads: (round: number) => readonly Load[];
  /** The webhooks delay their responses until the whole load is queued. */
  readonly isBacklog?: boolean;
}

/**
 * Returns each candidate's CPU milliseconds for each round. All candidates keep running throughout. Round 0 is
 * a warm-up, and the order alternates between rounds, so that drift affects all candidates equally.
 */
export function measureCpuCosts(candidates: readonly Candidate[], roundCount: number): Promise<number[][]> {
  return withCleanup(async (use) => {
    const runs: (Candidate & { sink: Sink; running: RunningSystem; costs: number[] })[] = [];
    for (const candidate of candidates) {
      const sink = use(await new Sink().listen());
      const setup = {
        routes: sink.createRoutes(candidate.channels),
        isUnthrottled: true,
        sections: candidate.sections,
        settings: candidate.settings,
      };
      runs.push({
        ...candidate,
        sink,
        running: use(await candidate.system.start(setup)),
        costs: [],
      });
    }

    for (let round = 0; round <= roundCount; round++) {
      const beforeMs = runs.map(({ running }) => readCpuMs(running.pid));
      for (const { createLoads, isBacklog, sink, running } of round % 2 ? runs.toReversed() : runs) {
        for (const { requests, hosts } of createLoads(round)) {
          const post = () => postAll(running.url, requests);
          await (isBacklog ? sink.delayResponsesDuring(post) : post());
          await sink.waitForAlerts(hosts);
          sink.receivedAtMs.clear();
        }
        await sleep(SETTLE_MS);
      }
      // Read at the end of the round, so that work deferred until another candidate runs is included.
      for (const [index, { running, costs }] of runs.entries()) {
        if (round > 0) costs.push(readCpuMs(running.pid) - (beforeMs[index] as number));
      }
    }
    return runs.map(({ costs }) => costs);
  });
}

/** Returns one ratio for each round. */
export const computeRatios = (numerators: readonly number[], denominators: readonly number[]) =>
  numerators.map((value, round) => value / (denominators[round] as number));

export const formatRange = (values: readonly number[]) =>
  `${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)}`;
