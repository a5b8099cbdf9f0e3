import { expect, onTestFinished } from "vitest";
import { Alertyg, type AlertygOptions } from "./alertyg.ts";
import { GoogleChat } from "./google-chat/mock.ts";

/** Closes `resource` when the current test ends. */
export function closeAfterTest<T extends { close(): unknown }>(resource: T): T {
  onTestFinished(async () => void (await resource.close()));
  return resource;
}

/** Starts a Chat mock for the current test, which fails if a request violates one of Chat's rules. */
export async function startChat(options?: { intervalMs?: number }): Promise<GoogleChat> {
  const chat = await GoogleChat.start(options);
  onTestFinished(async () => {
    await chat.close();
    expect(chat.violations).toEqual([]);
  });
  return chat;
}

export function startAlertyg(options: AlertygOptions): Promise<Alertyg> {
  return closeAfterTest(new Alertyg(options)).start();
}

type Table = Record<string, unknown>;

export interface FixtureOptions extends Omit<AlertygOptions, "config"> {
  /** Sets both the mock's rate limit and `min_interval`. The default is 0. */
  readonly intervalMs?: number;
  readonly application?: Table;
  readonly defaults?: Table;
  readonly templates?: Table;
  /** Each route gets its own webhook. `space` defaults to "AAAA" plus the route's name. The default route is `devops`. */
  readonly routes?: Record<string, Table & { space?: string }>;
}

/** Creates a Chat mock, and an alertyG with short backoffs that sends to it. alertyG is not started. */
export async function createFixture(options: FixtureOptions = {}) {
  const { intervalMs = 0, application = {}, defaults, templates, routes = { devops: {} }, ...rest } = options;
  const chat = await startChat({ intervalMs });
  const config = {
    application,
    defaults: {
      min_interval: `${intervalMs}ms`,
      retry_backoff: "20ms",
      retry_max_backoff: "100ms",
      ...defaults,
    },
    routes: Object.fromEntries(
      Object.entries(routes).map(([name, { space = `AAAA${name}`, ...route }]) => [
        name,
        "to" in route ? route : { webhook_url: chat.webhook(space), ...route },
      ]),
    ),
    ...(templates && { templates }),
  };
  return { chat, config, alertyg: closeAfterTest(new Alertyg({ config, ...rest })) };
}

export async function startFixture(options?: FixtureOptions) {
  const fixture = await createFixture(options);
  await fixture.alertyg.start();
  return fixture;
}
