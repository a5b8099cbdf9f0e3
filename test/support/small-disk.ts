import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Alertyg } from "./alertyg.ts";
import { ChildProcessHandle } from "./child-process.ts";

/** A small file system for `data_dir`. It is mounted in a new namespace, which does not require root. */
export class SmallDisk {
  readonly #alertyg: Alertyg;
  readonly #namespaceProcess: ChildProcessHandle;

  constructor(alertyg: Alertyg, mebibytes: number) {
    mkdirSync(alertyg.dataDir);
    const script = `mount -t tmpfs -o size=${mebibytes}m none "$0" && echo mounted && exec sleep infinity`;
    this.#alertyg = alertyg;
    this.#namespaceProcess = new ChildProcessHandle([
      "unshare",
      "--map-root-user",
      "--mount",
      "sh",
      "-c",
      script,
      alertyg.dataDir,
    ]);
  }

  /** The path of `data_dir` from outside the namespace. */
  get path(): string {
    return join(`/proc/${this.#namespaceProcess.pid}/root`, this.#alertyg.dataDir);
  }

  /** Returns the `wrapperCommand` that starts alertyG in the namespace. Rejects if namespaces are not allowed. */
  async waitUntilMounted(): Promise<string[]> {
    await this.#namespaceProcess.waitUntil("the mount", () => this.#namespaceProcess.stdout);
    const nsenter = [
      "nsenter",
      `--target=${this.#namespaceProcess.pid}`,
      "--user",
      "--mount",
      "--preserve-credentials",
    ];
    return [...nsenter, "env", `--chdir=${this.#alertyg.directory}`];
  }

  async close(): Promise<void> {
    await this.#namespaceProcess.sendSignal("SIGKILL");
  }
}
