import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createLogger } from "../common/logger.ts";
import { loadConfig } from "../config/load.ts";
import { type App, startApp } from "../http/app.ts";
import { startHttpServer } from "../http/server.ts";
import type { ScenarioName } from "./demo-state.ts";
import { MockChatSpace } from "./mock-chat-space.ts";
import { Scenarios } from "./scenarios.ts";
import { createDemoServer, WEBHOOK_PATH } from "./server.ts";

const LOOPBACK = "127.0.0.1";
const INTRO_SCENARIOS: readonly ScenarioName[] = ["firing", "resolution", "storm"];
const SCENARIO_INTERVAL_MS = 3000;

export interface Demo {
  readonly spaceUrl: string;
  /** Contains the admin token. */
  readonly consoleUrl: string;
  readonly dispatchUrl: string;
  readonly configFile: string;
  stop(): Promise<void>;
}

function formatConfig(dataDirectory: string, webhookUrl: string, token: string): string {
  return `[application]
addr = "${LOOPBACK}:0"
data_dir = ${JSON.stringify(dataDirectory)}
admin_token = "${token}"
timezone = "${Intl.DateTimeFormat().resolvedOptions().timeZone ?? ""}"
fallback_route = "devops"
shutdown_timeout = "0s"

[defaults]
retry_max_backoff = "4s"

[routes.devops]
webhook_url = "${webhookUrl}"
`;
}

/** Starts the real service with its files in `dataDirectory`, and a mock Google Chat space on `port`. */
export async function startDemo(dataDirectory: string, port: number): Promise<Demo> {
  const space = new MockChatSpace();
  const scenarios = new Scenarios();
  const token = randomBytes(18).toString("base64url");
  const introController = new AbortController();
  let app: App | undefined;
  let hasIntroStarted = false;
  let lastScenario: ScenarioName | undefined;
  let acceptedCount = 0;

  const getConsoleUrl = (): string => `http://${app?.addr}/console#token=${token}`;
  const getDispatchUrl = (): string => `http://${app?.addr}/dispatch`;

  async function runScenario(scenario: ScenarioName): Promise<void> {
    lastScenario = scenario;
    const request = { method: "POST", headers: { "content-type": "application/json" } };
    const requests = scenarios.createPayloads(scenario).map(async (payload) => {
      const response = await fetch(getDispatchUrl(), { ...request, body: JSON.stringify(payload) });
      const responseBody = await response.text();
      if (response.status !== 202) throw new Error(`/dispatch returned ${response.status}: ${responseBody}`);
      acceptedCount += payload.alerts.length;
    });
    await Promise.all(requests);
  }

  async function runIntro(): Promise<void> {
    for (const scenario of INTRO_SCENARIOS) {
      await runScenario(scenario);
      await setTimeout(SCENARIO_INTERVAL_MS, undefined, { signal: introController.signal });
    }
  }

  const server = createDemoServer({
    space,
    onPoll() {
      // The intro starts when the page is first opened, and stops when the user runs a scenario.
      if (app && !hasIntroStarted) {
        hasIntroStarted = true;
        runIntro().catch((err: unknown) => {
          if (!introController.signal.aborted) app?.bridge.log.error({ err }, "a demo scenario failed");
        });
      }
      const waitingCount = app?.bridge.waitingGroupCount ?? 0;
      return { lastScenario, acceptedCount, waitingCount, consoleUrl: getConsoleUrl() };
    },
    runScenario(scenario) {
      hasIntroStarted = true;
      introController.abort();
      return runScenario(scenario);
    },
  });
  const listener = await startHttpServer(server, LOOPBACK, port);
  const stop = async (): Promise<void> => {
    introController.abort();
    await app?.stop();
    await listener.close();
  };

  const configFile = join(dataDirectory, "config.toml");
  try {
    writeFileSync(configFile, formatConfig(dataDirectory, `http://${listener.addr}${WEBHOOK_PATH}`, token));
    // The environment is empty, so that the user's ALERTYG_* and proxy variables do not affect the demo.
    const loadDemoConfig = () => loadConfig({ config: configFile }, {});
    const config = loadDemoConfig();
    const log = createLogger({
      level: "warn",
      format: "text",
      redact: config.redact,
      output: process.stdout,
    });
    app = await startApp(config, { log, load: loadDemoConfig });
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    spaceUrl: `http://${listener.addr}/`,
    consoleUrl: getConsoleUrl(),
    dispatchUrl: getDispatchUrl(),
    configFile,
    stop,
  };
}
