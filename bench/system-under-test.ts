import { setTimeout as sleep } from "node:timers/promises";
import { AdminClient } from "../test/support/admin-client.ts";
import { Alertyg } from "../test/support/alertyg.ts";
import { ChildProcessHandle } from "../test/support/child-process.ts";
import { findFreePort } from "../test/support/loopback.ts";

/** All other settings keep their defaults. */
export interface Setup {
  /** Webhook URLs, by channel. */
  readonly routes: Record<string, string>;
  /** No pause between messages, and no digests. */
  readonly isUnthrottled?: boolean;
  /** Additional keys of each route, such as its `type`. */
  readonly settings?: object;
  /** Additional sections of alertyG's configuration. */
  readonly sections?: object;
}

export interface RunningSystem {
  readonly url: string;
  readonly pid: number;
  readonly adminToken?: string;
  /** From the spawn to the first 200 of /health. */
  readonly readyMs: number;
  /** Sends SIGKILL and starts again on the same data. Use the result from then on; its `close` covers both. */
  restart(setup: Setup): Promise<RunningSystem>;
  close(): Promise<void>;
}

/** A bridge under measurement. */
export interface SystemUnderTest {
  start(setup: Setup): Promise<RunningSystem>;
}

/** Polls every system at the same fixed interval, which is shorter than that of `waitUntil`. */
async function measureStartupMs(url: string, started: Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  let hasFailed = false;
  started.catch(() => {
    hasFailed = true;
  });
  const isReady = () =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  while (!hasFailed && !(await isReady())) await sleep(5);
  const readyMs = performance.now() - startMs;
  await started;
  return readyMs;
}

export function createAlertygSystem(nodeFlags: readonly string[]): SystemUnderTest {
  async function launch(
    alertyg: Alertyg,
    { routes, isUnthrottled, sections, settings }: Setup,
  ): Promise<RunningSystem> {
    const config = {
      ...sections,
      defaults: isUnthrottled ? { min_interval: "0s", digest: false } : {},
      routes: Object.fromEntries(
        Object.entries(routes).map(([name, url]) => [name, { webhook_url: url, ...settings }]),
      ),
    };
    const addr = `127.0.0.1:${await findFreePort()}`;
    const readyMs = await measureStartupMs(
      `http://${addr}`,
      alertyg.start({ config, args: ["-addr", addr] }),
    );
    return {
      url: alertyg.url,
      pid: alertyg.process.pid,
      adminToken: new AdminClient(alertyg).token,
      readyMs,
      restart: (setup) => alertyg.kill().then(() => launch(alertyg, setup)),
      // Node.js writes its profiles only on a graceful exit.
      close: () => alertyg.stop().then(() => alertyg.close()),
    };
  }
  return { start: (setup) => launch(new Alertyg({ config: "", nodeFlags }), setup) };
}

/** A bridge with the flags -addr, -interval and -route CHANNEL=URL, which serves /dispatch and /health. */
export function createBaselineSystem(path: string): SystemUnderTest {
  async function launch(
    children: ChildProcessHandle[],
    { routes, isUnthrottled }: Setup,
  ): Promise<RunningSystem> {
    const addr = `127.0.0.1:${await findFreePort()}`;
    const url = `http://${addr}`;
    const flags = Object.entries(routes).flatMap(([name, webhook]) => ["-route", `${name}=${webhook}`]);
    const child = new ChildProcessHandle([
      path,
      "-addr",
      addr,
      "-interval",
      isUnthrottled ? "0s" : "1s",
      ...flags,
    ]);
    children.push(child);
    const started = child.waitUntil("the baseline to listen", () => fetch(`${url}/health`).catch(() => {}));
    const close = async () =>
      void (await Promise.all(children.map((launched) => launched.sendSignal("SIGKILL"))));
    return {
      url,
      pid: child.pid,
      readyMs: await measureStartupMs(url, started),
      restart: (setup) => close().then(() => launch(children, setup)),
      close,
    };
  }
  return { start: (setup) => launch([], setup) };
}
