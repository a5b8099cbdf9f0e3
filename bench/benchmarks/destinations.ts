import { MailServer } from "../../test/support/destinations/mail-server.ts";
import { waitUntil } from "../../test/support/wait-until.ts";
import { type Benchmark, computeMedian, formatCount, withCleanup } from "../benchmark.ts";
import { computeRatios, formatRange, measureCpuCosts } from "../cpu-cost.ts";
import { readCpuMs } from "../resource-usage.ts";
import { postAll } from "../sender.ts";
import { createLoad, generateChannels } from "../workload.ts";

const CHANNELS = generateChannels(50);
const TYPES = ["discord", "slack", "teams", "webhook", "homerun"];
const MAX_RATIO_TO_CHAT = 1.5;
// The default rate limit is one email every 2 s for each account.
const MAX_MS_PER_MAIL = 20;

const measureWebhooks: Benchmark = async ({ alertyg, roundCount, scale }) => {
  const groupCount = Math.ceil(5000 * scale);
  const createLoads = () => [createLoad({ groupCount, alertsPerGroup: 1, channels: CHANNELS })];
  const candidates = ["google_chat", ...TYPES].map((type) => ({
    system: alertyg,
    channels: CHANNELS,
    settings: { type },
    createLoads,
  }));
  const [chat = [], ...others] = await measureCpuCosts(candidates, roundCount);
  return others.map((costsMs, index) => {
    const ratios = computeRatios(costsMs, chat);
    return {
      description: `CPU for a group of 1 to \`${TYPES[index]}\`, 50 webhooks`,
      target: `${MAX_RATIO_TO_CHAT} × Google Chat's`,
      alertyg: `${formatCount((computeMedian(costsMs) * 1000) / groupCount)} µs: ${computeMedian(ratios).toFixed(2)} × (${formatRange(ratios)})`,
      isMet: computeMedian(ratios) <= MAX_RATIO_TO_CHAT,
    };
  });
};

const measureEmail: Benchmark = ({ alertyg, roundCount, scale }) =>
  withCleanup(async (use) => {
    const groupCount = Math.ceil(300 * scale);
    const server = use(await new MailServer().listen());
    // Each account has its own rate limit, so the accounts send concurrently.
    const destinations = Object.fromEntries(
      CHANNELS.map((name) => [name, { ...server.settings, username: name }]),
    );
    const rules = Object.fromEntries(CHANNELS.map((name) => [name, { where: { channel: name }, to: name }]));
    const setup = {
      routes: {},
      isUnthrottled: true,
      sections: { destinations, rules, application: { route_label: "route" } },
    };
    const { url, pid } = use(await alertyg.start(setup));
    const costsMs: number[] = [];
    for (let round = 0; round <= roundCount; round++) {
      const beforeMs = readCpuMs(pid);
      await postAll(url, createLoad({ groupCount, alertsPerGroup: 1, channels: CHANNELS }).requests);
      await waitUntil("every mail", () => server.messages.length >= groupCount * (round + 1));
      if (round > 0) costsMs.push((readCpuMs(pid) - beforeMs) / groupCount);
    }
    return [
      {
        description: "CPU for a group of 1 to `email`, with STARTTLS and a login for each",
        target: `${MAX_MS_PER_MAIL} ms`,
        alertyg: `${computeMedian(costsMs).toFixed(1)} ms`,
        isMet: computeMedian(costsMs) <= MAX_MS_PER_MAIL,
      },
    ];
  });

export const DESTINATION_BENCHMARKS = {
  "destinations-webhooks": measureWebhooks,
  "destinations-email": measureEmail,
};
