import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pino from "pino";
import { onTestFinished, vi } from "vitest";
import { Bridge } from "../../src/bridge/bridge.ts";
import { buildConfig } from "../../src/config/build.ts";
import { replayDeadLetters } from "../../src/delivery/dead-letters/replay.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { getAlertStatuses } from "../support/alert-status.ts";
import { parseChatMessage } from "../support/google-chat/message.ts";

/** A number is an HTTP status. `hang` and `reset` occur before the message is posted, and `lost` after it. */
export type Fault =
  number | "hang" | "reset" | "lost" | { status: number; retryAfter?: number; body?: unknown };

const CHAT_INTERVAL_MS = 1000;

/** Runs the real bridge and store on a fake clock, with a Google Chat mock as the HTTP dispatcher. */
export class Simulation {
  readonly requests = [];
  readonly messages = [];
  readonly violations: string[] = [];
  readonly errors: string[] = [];
  injectFault: (request) => Fault | undefined = () => undefined;
  /** While set, every connection attempt fails in this way. */
  connectionFault: "refuse" | "hang" | undefined;
  latencyMs = 20;
  bridge: Bridge;
  #document;
  readonly dataDir = mkdtempSync(join(tmpdir(), "alertyg-simulation-"));
  readonly #lastRequestAt = new Map<string, number>();
  readonly #threads = new Set<string>();
  readonly #randomSpy = vi.spyOn(Math, "random").mockImplementation(createSeededRandom());

  /** `document` is a config. Each route gets a webhook in its `space`, which defaults to the route's name. */
  static async start(document = {}): Promise<Simulation> {
    vi.useFakeTimers({ now: new Date("2026-03-14T10:00:00Z") });
    const simulation = new Simulation();
    simulation.#document = document;
    await simulation.#openBridge();
    return simulation;
  }

  async close() {
    await this.bridge.store.close();
    vi.useRealTimers();
    this.#randomSpy.mockRestore();
    rmSync(this.dataDir, { recursive: true });
  }

  async post(payload, routeName?: string) {
    return this.#advanceUntilSettled(
      this.bridge.enqueue(parseAlertmanagerPayload(payload, "dispatch"), routeName),
    );
  }

  postAll(payloads) {
    return this.#advanceUntilSettled(
      Promise.all(
        payloads.map((payload) => this.bridge.enqueue(parseAlertmanagerPayload(payload, "dispatch"))),
      ),
    );
  }

  replay(filter = {}) {
    return this.#advanceUntilSettled(replayDeadLetters(filter, this.bridge));
  }

  async advanceTime(ms: number) {
    await vi.advanceTimersByTimeAsync(ms);
  }

  /** Changes the wall clock, but not the monotonic clock or the timers. */
  shiftWallClock(ms: number) {
    vi.setSystemTime(Date.now() + ms);
  }

  /** Advances the clock until the queues are empty. Returns the elapsed seconds. */
  async drain(timeoutMs = 3_600_000) {
    const startedAt = Date.now();
    while (this.bridge.waitingGroupCount > 0) {
      if (Date.now() > startedAt + timeoutMs)
        throw new Error(`${this.bridge.waitingGroupCount} groups are still waiting after ${timeoutMs} ms`);
      await this.advanceTime(250);
    }
    return (Date.now() - startedAt) / 1000;
  }

  /** Advances the clock until the mock has received `count` requests. The last is then still in flight. */
  async waitForRequests(count: number) {
    for (let elapsedMs = 0; this.requests.length < count; elapsedMs += 10) {
      if (elapsedMs > 60_000) throw new Error(`expected ${count} requests, but got ${this.requests.length}`);
      await this.advanceTime(10);
    }
  }

  /** Posts each payload, and drains the queues before the next. */
  async deliver(...payloads) {
    for (const payload of payloads) {
      await this.post(payload);
      await this.drain();
    }
  }

  async restart(mode: "crash" | "stop") {
    await this.#advanceUntilSettled(mode === "crash" ? this.bridge.store.close() : this.bridge.stop());
    await this.#openBridge();
  }

  reload(document) {
    this.#document = document;
    this.bridge.applyConfig(this.#buildConfig());
  }

  getStatuses(name: string, route = "devops") {
    return getAlertStatuses(
      this.messages.filter((message) => message.route === route),
      name,
    );
  }

  findMessages(text: string) {
    return this.messages.filter((message) => message.text.includes(text));
  }

  get deliveredHostCount(): number {
    return new Set(this.messages.flatMap(({ text }) => text.match(/host\d{6}/g) ?? [])).size;
  }

  searchDeliveries(query = {}) {
    return this.#advanceUntilSettled(this.bridge.store.searchDeliveries({ limit: 10_000, ...query }));
  }

  async #advanceUntilSettled<T>(promise: Promise<T>): Promise<T> {
    let isSettled = false;
    const settled = promise.finally(() => {
      isSettled = true;
    });
    settled.catch(() => {});
    for (let step = 0; !isSettled; step++) await this.advanceTime(step < 20 ? 0 : 5);
    return settled;
  }

  #buildConfig() {
    const { routes = { devops: {} }, application, ...rest } = this.#document;
    const addWebhookUrl = ([name, { space = name, ...route }]) => [
      name,
      "to" in route
        ? route
        : {
            webhook_url: `https://chat.example.test/v1/spaces/${space}/messages?token=for-${name}`,
            ...route,
          },
    ];
    return buildConfig({
      ...rest,
      application: { data_dir: this.dataDir, ...application },
      routes: Object.fromEntries(Object.entries(routes).map(addWebhookUrl)),
    });
  }

  async #openBridge() {
    const log = pino({ level: "error" }, { write: (line) => this.errors.push(JSON.parse(line).msg) });
    const dispatcher = { dispatch: (options, handler) => this.#handleRequest(options, handler) };
    this.bridge = await Bridge.open(this.#buildConfig(), { log, dispatcher });
    await this.bridge.start();
  }

  #handleRequest({ path, body }, handler) {
    if (this.connectionFault === "hang") return;
    if (this.connectionFault) return handler.onResponseError(undefined, new Error("connect ECONNREFUSED"));
    const controller = { abort() {} };
    handler.onRequestStart(controller);
    const [, space, route] = /spaces\/([^/]+)\/messages\?token=for-([^&]+)/.exec(path);
    const { view, rejection, problems } = parseChatMessage(body);
    const request = { ...view, at: Date.now(), space, route, body };
    this.violations.push(...problems, ...(rejection ? [rejection.message] : []));
    const intervalMs = performance.now() - (this.#lastRequestAt.get(space) ?? Number.NEGATIVE_INFINITY);
    if (intervalMs < CHAT_INTERVAL_MS)
      this.violations.push(`two requests to ${space} were ${intervalMs} ms apart`);
    this.#lastRequestAt.set(space, performance.now());
    this.requests.push(request);

    const fault = this.injectFault(request);
    if (fault === undefined || fault === "lost") {
      const thread = `${route} ${view.threadKey}`;
      this.messages.push({ ...request, isReply: Boolean(view.threadKey) && this.#threads.has(thread) });
      this.#threads.add(thread);
    }
    if (fault === "hang") return;
    setTimeout(() => {
      if (fault === "reset" || fault === "lost")
        return handler.onResponseError(controller, new Error("reset"));
      const {
        status,
        retryAfter,
        body: errorBody,
      } = typeof fault === "object" ? fault : { status: fault ?? 200 };
      handler.onResponseStart(controller, status, retryAfter ? { "retry-after": `${retryAfter}` } : {});
      if (errorBody) handler.onResponseData(controller, Buffer.from(JSON.stringify(errorBody)));
      handler.onResponseEnd(controller);
    }, this.latencyMs);
  }
}

/** A Lehmer generator. It makes the backoff jitter the same in every run. */
function createSeededRandom(): () => number {
  let state = 7313;
  return () => {
    state = (state * 48_271) % 0x7fff_ffff;
    return state / 0x7fff_ffff;
  };
}

/** Starts a simulation for the current test, which fails if a request violates one of Chat's rules. */
export async function startSimulation(document = {}): Promise<Simulation> {
  const simulation = await Simulation.start(document);
  onTestFinished(async () => {
    await simulation.close();
    if (simulation.violations.length > 0) throw new Error(simulation.violations.join("\n"));
  });
  return simulation;
}
