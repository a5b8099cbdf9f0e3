import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { stringify } from "smol-toml";
import { ChildProcessHandle, type ExitStatus } from "./child-process.ts";
import { MetricsSnapshot } from "./metrics.ts";
import { ALERTMANAGER_HEADERS } from "./payloads.ts";

const MAIN = fileURLToPath(new URL("../../dist/main.js", import.meta.url));

export interface AlertygOptions {
  /** TOML, or the tables to write as TOML. */
  readonly config: string | object;
  readonly env?: Record<string, string>;
  readonly args?: readonly string[];
  /** Additional files for the temporary directory, by relative path. */
  readonly files?: Record<string, string>;
  readonly nodeFlags?: readonly string[];
  /** A command that replaces itself with the rest of its arguments, such as `prlimit`. */
  readonly wrapperCommand?: readonly string[];
}

export interface RecordedResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

/** The built program, run in a temporary directory that keeps its data across restarts. */
export class Alertyg {
  readonly directory = mkdtempSync(join(tmpdir(), "alertyg-"));
  readonly dataDir = join(this.directory, "data");
  /** Every response that `request` has received. */
  readonly responses: RecordedResponse[] = [];
  url = "";
  #options: AlertygOptions;
  #server: ChildProcessHandle | undefined;
  readonly #children: ChildProcessHandle[] = [];

  constructor(options: AlertygOptions) {
    this.#options = options;
  }

  /** The process that was last started to serve. */
  get process(): ChildProcessHandle {
    if (!this.#server) throw new Error("alertyG was never started");
    return this.#server;
  }

  /** Standard output and error of every run so far. */
  get output(): string {
    return this.#children.map((child) => child.output).join("");
  }

  /** Starts the service and waits until it is ready. `changes` also apply to later starts. */
  async start(changes: Partial<AlertygOptions> = {}): Promise<this> {
    this.#options = { ...this.#options, ...changes };
    const server = this.#spawn(this.#getServeArgs());
    this.#server = server;
    const addr = await server.waitUntil("the listening line", () => {
      const line = /^.*listening.*\n(?:[ \t]+.*\n)*/im.exec(stripVTControlCharacters(server.stdout));
      return line && /127\.0\.0\.1:[1-9]\d*/.exec(line[0])?.[0];
    });
    this.url = `http://${addr}`;
    await server.waitUntil(
      "/health to return 200",
      async () => (await this.request("/health")).status === 200,
    );
    return this;
  }

  /** Runs a command in the same directory until it exits. The default `args` start the service. */
  async run(
    args: readonly string[] = this.#getServeArgs(),
  ): Promise<ExitStatus & Pick<ChildProcessHandle, "stdout" | "stderr">> {
    const child = this.#spawn(args);
    const exit = await child.waitUntil("the exit", () => child.exit);
    return { ...exit, stdout: child.stdout, stderr: child.stderr };
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<ExitStatus> {
    return this.process.sendSignal(signal);
  }

  kill(): Promise<ExitStatus> {
    return this.stop("SIGKILL");
  }

  /** Sends SIGKILL and starts again on the same data. The port changes. */
  async crashAndRestart(changes: Partial<AlertygOptions> = {}): Promise<this> {
    await this.kill();
    return this.start(changes);
  }

  async request(path: string, init?: RequestInit): Promise<RecordedResponse> {
    const response = await fetch(this.url + path, init);
    const recordedResponse = {
      status: response.status,
      headers: response.headers,
      text: await response.text(),
    };
    this.responses.push(recordedResponse);
    return recordedResponse;
  }

  /** Sends Alertmanager's headers. A `payload` that is not a string is sent as JSON. Header names must be lower case. */
  post(payload: unknown, { path = "/dispatch", headers = {} } = {}): Promise<RecordedResponse> {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload);
    return this.request(path, { method: "POST", headers: { ...ALERTMANAGER_HEADERS, ...headers }, body });
  }

  /** Sends the payloads sequentially, and throws unless every response is 202. */
  async postAndExpectAccepted(...payloads: unknown[]): Promise<void> {
    for (const payload of payloads) {
      const { status, text } = await this.post(payload);
      if (status !== 202) throw new Error(`Expected 202, but got ${status}: ${text}`);
    }
  }

  async getMetrics(): Promise<MetricsSnapshot> {
    return new MetricsSnapshot((await this.request("/metrics")).text);
  }

  async getMetric(name: string, labels?: Record<string, string>): Promise<number> {
    return (await this.getMetrics()).getValue(name, labels);
  }

  /** Waits until at least `count` deliveries have finished with `result` since the last start. */
  async waitForDeliveryCount(count: number, result: "ok" | "error" = "ok"): Promise<void> {
    await this.process.waitUntil(
      `${count} deliveries with the result ${result}`,
      async () => (await this.getMetric("alertyg_deliveries_total", { result })) >= count,
    );
  }

  /** Waits until no group is waiting. */
  async waitForEmptyQueues(): Promise<void> {
    await this.process.waitUntil(
      "the queues to empty",
      async () => (await this.getMetric("alertyg_delivery_queue_depth")) === 0,
    );
  }

  async waitForLog(pattern: RegExp): Promise<void> {
    await this.process.waitUntil(`${pattern} in the log`, () => pattern.test(this.process.output));
  }

  async close(): Promise<void> {
    await Promise.all(this.#children.map((child) => child.sendSignal("SIGKILL")));
    rmSync(this.directory, { recursive: true, force: true });
  }

  #getServeArgs(): string[] {
    const { args = [] } = this.#options;
    return ["-config", "config.toml", ...(args.includes("-addr") ? [] : ["-addr", "127.0.0.1:0"]), ...args];
  }

  #spawn(args: readonly string[]): ChildProcessHandle {
    const { config, env, files, nodeFlags = [], wrapperCommand: under = [] } = this.#options;
    const toml = typeof config === "string" ? config : stringify(config);
    for (const [name, content] of Object.entries({ "config.toml": toml, ...files })) {
      mkdirSync(dirname(join(this.directory, name)), { recursive: true });
      writeFileSync(join(this.directory, name), content);
    }
    const child = new ChildProcessHandle([...under, process.execPath, ...nodeFlags, MAIN, ...args], {
      cwd: this.directory,
      env,
    });
    this.#children.push(child);
    return child;
  }
}
