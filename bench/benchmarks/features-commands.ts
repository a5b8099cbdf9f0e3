import { readFileSync } from "node:fs";
import { Alertyg } from "../../test/support/alertyg.ts";
import { findFreePort } from "../../test/support/loopback.ts";
import { readCpuMs } from "../resource-usage.ts";
import { postAll, serializeRequest } from "../sender.ts";
import { Sink } from "../sink.ts";
import { HOST_PATTERN } from "../workload.ts";
import { createLargeConfig, createPodPayload, DEFAULT_TMPL } from "./features-inputs.ts";
import type { FeatureSetup } from "./features-sizes.ts";

const TYPES = ["google_chat", "discord", "slack", "teams", "webhook", "homerun"];
const TRANSFORMING_TEMPLATE = `{{ range .Alerts }}<b>{{ .Annotations.summary | toUpper }}</b> {{ .Labels.owner | title }}
{{ .Annotations.description | reReplaceAll "(https?://\\\\S+)" "<a href=\\"$1\\">link</a>" | reReplaceAll "\\n" "<br>" }}
{{ .Labels.node }} since {{ .StartsAt | tz "Asia/Tokyo" | date "2 Jan 15:04 MST" }}<br>{{ end }}`;

/** The CPU time of this process's exited children. Linux counts it in ticks of 10 ms. */
function readChildrenCpuMs(): number {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ").slice(13) ?? [];
  return (Number(user) + Number(system)) * 10;
}

/** Throws unless the command succeeds and prints every one of `expected`. */
async function measureCommand(
  alertyg: Alertyg,
  args: string[],
  expected: readonly string[],
): Promise<number> {
  const beforeMs = readChildrenCpuMs();
  const { code, stdout, stderr } = await alertyg.run(args);
  const spentMs = readChildrenCpuMs() - beforeMs;
  const missing = expected.find((text) => !stdout.includes(text));
  if (code !== 0 || missing)
    throw new Error(`${args.join(" ")} ended with ${code}, without ${missing}: ${stderr}`);
  return spentMs;
}

const findHosts = (json: string) => [...new Set(json.match(HOST_PATTERN))];

export const setUpConfigCommands: FeatureSetup = async (sizeFactor, use) => {
  const teamCount = 20 * sizeFactor;
  const files = { "group.json": JSON.stringify(createPodPayload(100 * sizeFactor, teamCount)) };
  const alertyg = use(new Alertyg({ config: createLargeConfig(teamCount, "stdout:"), files }));
  const lastTeam = `team${teamCount - 1}`;
  return {
    "`-check` of 20 routes and 100 rules": () => measureCommand(alertyg, ["-check"], []),
    "`route` of 100 alerts through those": () =>
      measureCommand(alertyg, ["route", "-payload", "group.json"], [lastTeam]),
    "`route -matrix` of those": () => measureCommand(alertyg, ["route", "-matrix"], [lastTeam]),
  };
};

export const setUpRenderCommands: FeatureSetup = async (sizeFactor, use) => {
  const sink = use(await new Sink().listen());
  const json = JSON.stringify(createPodPayload(100 * sizeFactor));
  const hosts = findHosts(json);
  const mail = { type: "email", host: "127.0.0.1", from: "a@example.com", to: "b@example.com" };
  const message = '{{ template "opsgenie.default.description" . }}';
  const routes = {
    ...Object.fromEntries(TYPES.map((type) => [type, { type, webhook_url: "stdout:" }])),
    email: mail,
    templated: { webhook_url: "stdout:", templates: { files: [DEFAULT_TMPL], message } },
    edited: { webhook_url: "stdout:", templates: { message: TRANSFORMING_TEMPLATE } },
    sink: { webhook_url: sink.createRoutes(["team0"]).team0, min_interval: "0s" },
  };
  const alertyg = use(new Alertyg({ config: { routes }, files: { "group.json": json } }));
  const measureRender = (...args: string[]) =>
    measureCommand(alertyg, ["render", "-payload", "group.json", ...args], hosts);
  return {
    ...Object.fromEntries(
      [...TYPES, "email"].map((type) => [
        `\`render\` of 100 alerts for \`${type}\``,
        () => measureRender("-route", type),
      ]),
    ),
    "`render` of them with Alertmanager's default.tmpl": () => measureRender("-route", "templated"),
    "`render` of them with a template that edits each text": () => measureRender("-route", "edited"),
    "`render -text` of them with default.tmpl": () => measureRender("-text", message, "-files", DEFAULT_TMPL),
    async "`send` of them"() {
      sink.receivedAtMs.clear();
      const spentMs = await measureCommand(alertyg, ["send", "-to", "sink", "-payload", "group.json"], []);
      await sink.waitForAlerts(hosts);
      return spentMs;
    },
  };
};

export const setUpQueueCommands: FeatureSetup = async (sizeFactor, use) => {
  const sink = use(await new Sink().listen());
  sink.close();
  const teamCount = 20 * sizeFactor;
  const deadLetterCount = 50 * sizeFactor;
  const { defaults, routes } = createLargeConfig(teamCount, sink.createRoutes(["all"]).all as string);
  const application = { addr: `127.0.0.1:${await findFreePort()}` };
  const config = {
    application,
    defaults: { ...defaults, retry_count: 0, retry_backoff: "1ms", retry_max_backoff: "1ms" },
    templates: { files: [DEFAULT_TMPL] },
    routes,
  };
  const alertyg = await use(new Alertyg({ config, args: ["-addr", application.addr] })).start();
  let totalDeadLetterCount = 0;
  let hosts: string[] = [];

  /** Sends groups while the webhooks are down, unless the previous dead letters still exist. */
  async function createDeadLetters(): Promise<void> {
    if (hosts.length > 0) return;
    const groups = Array.from({ length: deadLetterCount }, () => createPodPayload(3));
    hosts = findHosts(JSON.stringify(groups));
    await postAll(
      alertyg.url,
      groups.map((payload, index) => serializeRequest(payload, `/dispatch?route=team${index % teamCount}`)),
    );
    totalDeadLetterCount += deadLetterCount;
    await alertyg.waitForDeliveryCount(totalDeadLetterCount, "error");
  }

  async function measureWithServer(measure: () => Promise<number>): Promise<number> {
    await createDeadLetters();
    const beforeMs = readCpuMs(alertyg.process.pid);
    return (await measure()) + readCpuMs(alertyg.process.pid) - beforeMs;
  }

  return {
    "`queue` of 20 destinations and 50 dead letters, including the server's CPU": () =>
      measureWithServer(() =>
        measureCommand(alertyg, ["queue", "-limit", `${deadLetterCount}`], ["replay ID"]),
      ),
    "`replay -all` of those, including the server's CPU until delivery": () =>
      measureWithServer(async () => {
        await sink.listen();
        const spentMs = await measureCommand(
          alertyg,
          ["replay", "-all"],
          [`queued again: ${deadLetterCount}\n`],
        );
        await sink.waitForAlerts(hosts);
        await alertyg.waitForEmptyQueues();
        hosts = [];
        sink.close();
        return spentMs;
      }),
  };
};
