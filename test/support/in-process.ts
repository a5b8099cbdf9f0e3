import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { stringify } from "smol-toml";
import { afterAll } from "vitest";
import { createLogger } from "../../src/common/logger.ts";
import { loadConfig } from "../../src/config/load.ts";
import { type App, startApp } from "../../src/http/app.ts";
import { Alertyg } from "./alertyg.ts";
import type { ChildProcessHandle } from "./child-process.ts";
import { closeAfterTest, createFixture, type FixtureOptions } from "./fixture.ts";
import { waitUntil } from "./wait-until.ts";

interface InProcessOptions {
  readonly config: Record<string, object>;
  readonly env?: Record<string, string>;
}

// @hono/node-server replaces these globals when a server starts.
const { Request, Response } = globalThis;
afterAll(() => {
  Object.defineProperties(globalThis, { Request: { value: Request }, Response: { value: Response } });
});

/**
 * The real app, store and HTTP server in the test's own process, which starts much faster than a child process.
 * It cannot crash or receive signals, and `stop` does not wait for queued deliveries.
 */
export class InProcessAlertyg extends Alertyg {
  #options: InProcessOptions;
  #app: App | undefined;
  #output = "";

  constructor(options: InProcessOptions) {
    super(options);
    this.#options = options;
  }

  override get output(): string {
    return this.#output;
  }

  /** Has only the members that the inherited `waitFor…` methods use. */
  override get process(): ChildProcessHandle {
    const waitWithOutput = (description: string, check: () => unknown) =>
      waitUntil(() => `${description}. The log ends with:\n${this.#output.slice(-3000)}`, check);
    return { output: this.#output, waitUntil: waitWithOutput } as ChildProcessHandle;
  }

  override async start(changes: Partial<InProcessOptions> = {}): Promise<this> {
    this.#options = { ...this.#options, ...changes };
    const { config: document, env } = this.#options;
    const application = { shutdown_timeout: "0s", ...document.application };
    const file = join(this.directory, "config.toml");
    writeFileSync(file, stringify({ ...document, application }));
    const flags = { config: file, addr: "127.0.0.1:0", data_dir: this.dataDir };
    const load = () => loadConfig(flags, env ?? {});
    const config = load();
    const output = new Writable({
      write: (chunk, _encoding, callback) => {
        this.#output += chunk;
        callback();
      },
    });
    const { logLevel: level, logger: format } = config.application;
    const log = createLogger({ level, format, redact: config.redact, output });
    this.#app = await startApp(config, { log, load });
    this.url = `http://${this.#app.addr}`;
    return this;
  }

  override async stop() {
    await this.#app?.stop();
    return { code: 0, signal: null };
  }

  override async close(): Promise<void> {
    await this.stop();
    await super.close();
  }
}

export function startInProcess(options: InProcessOptions): Promise<InProcessAlertyg> {
  return closeAfterTest(new InProcessAlertyg(options)).start();
}

/** Like `createFixture`, with an `InProcessAlertyg`. */
export async function createInProcessFixture(options: FixtureOptions = {}) {
  const { chat, config } = await createFixture(options);
  return { chat, config, alertyg: closeAfterTest(new InProcessAlertyg({ config, env: options.env })) };
}

export async function startInProcessFixture(options?: FixtureOptions) {
  const fixture = await createInProcessFixture(options);
  await fixture.alertyg.start();
  return fixture;
}
