import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ChildProcessHandle } from "./child-process.ts";

/** A real Alertmanager on loopback, without clustering. */
export class Alertmanager {
  static readonly externalUrl = "http://alertmanager.example.com:9093";
  readonly #directory = mkdtempSync(join(tmpdir(), "alertmanager-"));
  readonly #child: ChildProcessHandle;

  /** `config` is written as JSON, which is valid YAML. */
  constructor(program: string, config: object) {
    writeFileSync(join(this.#directory, "alertmanager.yml"), JSON.stringify(config));
    const flags = [
      "--config.file=alertmanager.yml",
      "--storage.path=data",
      "--cluster.listen-address=",
      "--web.listen-address=127.0.0.1:0",
      `--web.external-url=${Alertmanager.externalUrl}`,
    ];
    this.#child = new ChildProcessHandle([program, ...flags], { cwd: this.#directory });
  }

  /** Sends alerts as Prometheus does. An alert whose `endsAt` is in the past is resolved. */
  async postAlerts(alerts: readonly object[]): Promise<void> {
    const address = await this.#child.waitUntil(
      "Alertmanager to listen",
      () => /Listening on.*?(127\.0\.0\.1:[1-9]\d*)\s/.exec(this.#child.output)?.[1],
    );
    const response = await fetch(`http://${address}/api/v2/alerts`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(alerts),
    });
    if (!response.ok) throw new Error(`Alertmanager returned ${response.status}: ${await response.text()}`);
  }

  async close(): Promise<void> {
    await this.#child.sendSignal("SIGKILL");
    rmSync(this.#directory, { recursive: true, force: true });
  }
}
