import { readFileSync } from "node:fs";
import { formatSuggestion, formatValue } from "../common/diagnostics.ts";
import type { Command } from "./command.ts";
import { UsageError } from "./errors.ts";
import { type Flags, parseArguments } from "./flags.ts";

interface CommandEntry {
  readonly summary: string;
  /** Commands are imported on demand, to keep start-up fast. */
  readonly load: () => Promise<{ command: Command }>;
}

const DEFAULT_COMMAND = "serve";

export const COMMANDS: ReadonlyMap<string, CommandEntry> = new Map<string, CommandEntry>([
  ["serve", { summary: "receive and deliver notifications (the default)", load: () => import("./serve.ts") }],
  ["render", { summary: "print the messages for a payload", load: () => import("./render.ts") }],
  ["route", { summary: "explain how a notification is routed", load: () => import("./route.ts") }],
  ["send", { summary: "send one message or test alert now", load: () => import("./send.ts") }],
  ["queue", { summary: "list the server's queues and dead letters", load: () => import("./queue.ts") }],
  ["replay", { summary: "send dead letters again", load: () => import("./replay.ts") }],
  ["demo", { summary: "run a demo with a local mock of Google Chat", load: () => import("./demo.ts") }],
]);

const COMMON_FLAGS = {
  version: { help: "print the version and exit" },
  help: { help: "print this help and exit" },
} as const satisfies Flags;

export async function runCommandLine(args: readonly string[]): Promise<void> {
  const [first = "-", ...rest] = args;
  if (first === "help") return runCommandLine([...rest, "-help"]);
  const hasCommandName = !first.startsWith("-");
  const name = hasCommandName ? first : DEFAULT_COMMAND;
  const entry = COMMANDS.get(name);
  if (entry === undefined) {
    const hint = getCommandHint(name) || "; run alertyg -help to list the commands";
    throw new UsageError(`expected a command, found ${formatValue(name)}${hint}`);
  }

  const { command } = await entry.load();
  const knownFlags = { ...command.flags, ...COMMON_FLAGS };
  const { flags, operands } = parseArguments(
    (hasCommandName ? rest : args).map((arg) => (arg === "-h" ? "-help" : arg)),
    knownFlags,
  );
  const [operand] = operands;
  if (flags.help) process.stdout.write(formatHelp(name, command.usage, knownFlags));
  else if (flags.version) process.stdout.write(`alertyg ${readVersion()}\n`);
  else if (operand === undefined || command.acceptsOperands) await command.run({ flags, operands });
  else if (!hasCommandName && COMMANDS.has(operand))
    throw new UsageError(`the command must be the first argument: alertyg ${operand} …`);
  else throw new UsageError(`unexpected positional argument. ${formatUsage(command.usage).trimEnd()}`);
}

function getCommandHint(name: string): string {
  if (name === "check" || name === "version") return `; it is a flag: alertyg -${name}`;
  return name.endsWith(".toml")
    ? "; use -config for the configuration file"
    : formatSuggestion(name, COMMANDS.keys());
}

function readVersion(): string {
  return JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version;
}

function formatUsage(usage: readonly string[]): string {
  return `Usage:\n${usage.map((line) => `  alertyg ${line}\n`).join("")}`;
}

function formatHelp(name: string, usage: readonly string[], flags: Flags): string {
  const formatRow = (left: string, right: string) => `  ${left.padEnd(20)}${right}\n`;
  const flagRows = Object.entries(flags).map(([flag, { value = "", help }]) =>
    formatRow(`-${flag} ${value}`, help),
  );
  const commandRows = [...COMMANDS].map(([commandName, { summary }]) => formatRow(commandName, summary));
  return [
    formatUsage(usage),
    ...(name === DEFAULT_COMMAND ? [`Commands (each accepts -help):\n${commandRows.join("")}`] : []),
    `Flags (with one or two dashes):\n${flagRows.join("")}`,
  ].join("\n");
}
