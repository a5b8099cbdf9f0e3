import { type ChildProcess, spawn } from "node:child_process";
import { waitUntil } from "./wait-until.ts";

const runningChildren = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of runningChildren) child.kill("SIGKILL");
});

// The developer's own proxy and settings must not reach the programs under test.
const NOT_INHERITED = /^((https?|all|no)_proxy|alertyg_.*|node_options|redis_startup_timeout)$/i;

export interface ExitStatus {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** A program that a test runs, with its output captured. It is killed when the test process exits. */
export class ChildProcessHandle {
  stdout = "";
  stderr = "";
  exit: ExitStatus | undefined;
  readonly exited: Promise<ExitStatus>;
  readonly #process: ChildProcess;

  constructor(
    [program = "", ...args]: readonly string[],
    { cwd, env, input }: { cwd?: string; env?: Record<string, string>; input?: string } = {},
  ) {
    const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
    const child = spawn(program, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
    this.#process = child;
    runningChildren.add(child);
    child.stdin.on("error", () => {}).end(input);
    child.stdout.setEncoding("utf8").on("data", (text) => {
      this.stdout += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    child.on("error", (error) => {
      this.stderr += error.message;
    });
    this.exited = new Promise((resolve) => {
      child.on("close", (code, signal) => {
        runningChildren.delete(child);
        this.exit = { code, signal };
        resolve(this.exit);
      });
    });
  }

  get pid(): number {
    return this.#process.pid as number;
  }

  get output(): string {
    return this.stdout + this.stderr;
  }

  /** Resolves when the process exits. */
  sendSignal(signal: NodeJS.Signals): Promise<ExitStatus> {
    this.#process.kill(signal);
    return this.exited;
  }

  /** Like `waitUntil`, but throws as soon as the process has exited. */
  waitUntil<T>(description: string, readValue: () => T | Promise<T>): Promise<NonNullable<T>> {
    const describe = () => `${description}. The output ends:\n${this.output.slice(-3000)}`;
    return waitUntil(describe, async () => {
      const hadExited = this.exit;
      const value = await readValue();
      if (!value && hadExited)
        throw new Error(`Ended with ${JSON.stringify(hadExited)} before ${describe()}`);
      return value;
    });
  }
}
