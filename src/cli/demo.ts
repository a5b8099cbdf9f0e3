import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatValue } from "../common/diagnostics.ts";
import { ListenError } from "../http/server.ts";
import type { Command } from "./command.ts";
import { CommandError, UsageError } from "./errors.ts";
import { createShutdownSignal } from "./shutdown-signal.ts";

const FLAGS = {
  port: { value: "PORT", help: "the port of the demo page on 127.0.0.1 (default: any free port)" },
} as const;

export const command: Command<typeof FLAGS> = {
  usage: ["demo [-port PORT]"],
  flags: FLAGS,
  async run({ flags: { port = "0" } }) {
    if (!/^\d+$/.test(port) || Number(port) > 65_535) {
      throw new UsageError(`-port: expected an integer from 0 to 65535, found ${formatValue(port)}`);
    }
    // SIGHUP is sent when the terminal is closed.
    const signal = createShutdownSignal(["SIGINT", "SIGTERM", "SIGHUP"]);
    const dataDirectory = mkdtempSync(join(tmpdir(), "alertyg-demo-"));
    process.on("exit", () => rmSync(dataDirectory, { recursive: true, force: true }));

    const { startDemo } = await import("../demo/demo.ts");
    const demo = await startDemo(dataDirectory, Number(port)).catch((error: unknown) => {
      throw error instanceof ListenError ? new CommandError(`-port: ${error.detail}`) : error;
    });
    process.stdout.write(`Open the demo:  ${demo.spaceUrl}

The demo sends a firing alert, its resolution and an alert storm to a mock Google Chat space.

  Console (signed in)       ${demo.consoleUrl}
  Send your own alerts to   ${demo.dispatchUrl}
  Configuration file        ${demo.configFile}

Press Ctrl-C to stop the demo and delete its files.
`);
    if (!signal.aborted) await once(signal, "abort");
    await demo.stop();
  },
};
