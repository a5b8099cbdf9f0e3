import { formatUnknownName, formatValue } from "../common/diagnostics.ts";
import { toTerminalSafeJson } from "../common/logger.ts";
import type { DestinationStatus, HistoryEntry } from "../http/admin/api-types.ts";
import { formatDuration } from "../render/built-in/time-formatter.ts";
import { ADMIN_FLAGS, createAdminClient, sanitizeForTerminal } from "./admin-client.ts";
import type { Command } from "./command.ts";
import { CommandError, UsageError } from "./errors.ts";
import { formatTable, wrapText } from "./table.ts";

const FLAGS = {
  destination: { value: "NAME", help: "list only the dead letters of this destination" },
  limit: { value: "COUNT", help: "the number of dead letters to list (default: 20, maximum: 500)" },
  json: { help: "print JSON" },
  ...ADMIN_FLAGS,
} as const;

const TEXT_COLUMN_WIDTH = 44;

export const command: Command<typeof FLAGS> = {
  usage: ["queue [-destination NAME] [-limit COUNT] [-json]"],
  flags: FLAGS,
  async run({ flags }) {
    const { destination = "", limit = "20" } = flags;
    if (!/^\d+$/.test(limit)) throw new UsageError(`-limit: expected a number, found ${formatValue(limit)}`);
    const callApi = createAdminClient(flags);
    const { now, destinations, lastReload } = await callApi("GET /api/status");
    const names = destinations.map(({ name }) => name);
    if (destination !== "" && !names.includes(destination))
      throw new CommandError(`-destination: ${formatUnknownName("destination", destination, names)}`);
    const query = { destination, limit: Number(limit) };
    const { entries, next } = await callApi("GET /api/dead-letters", { query });
    const hasMore = next !== undefined;
    if (flags.json) {
      process.stdout.write(`${toTerminalSafeJson({ destinations, deadLetters: entries, hasMore })}\n`);
      return;
    }
    const parts = [formatQueues(destinations, now), formatDeadLetters(entries, now)];
    if (hasMore) parts.push("There are older dead letters. Increase -limit to list them.");
    if (lastReload?.isApplied === false) {
      const problems = lastReload.problems.map((problem) => `\n  ${sanitizeForTerminal(problem)}`);
      parts.push(
        `The last reload failed, so the previous configuration is still active:${problems.join("")}`,
      );
    }
    process.stdout.write(`${parts.join("\n\n")}\n`);
  },
};

function formatCell(text: string): string {
  return wrapText(sanitizeForTerminal(text), TEXT_COLUMN_WIDTH);
}

function formatRelativeTime(timestamp: number, now: number): string {
  return `${formatDuration(Math.max(0, now - timestamp))} ago`;
}

function formatQueues(destinations: readonly DestinationStatus[], now: number): string {
  return formatTable(
    ["Destination", "Type", "Health", "Waiting", "Oldest", "Dead", "Last attempt"],
    destinations.map(({ name, type = "", health, waiting, oldestAgeMs, deadLetters, lastAttempt: last }) => [
      formatCell(name),
      type,
      health,
      `${waiting}`,
      oldestAgeMs === undefined ? "" : formatDuration(oldestAgeMs),
      `${deadLetters}`,
      last ? formatCell(`${formatRelativeTime(last.at, now)}: ${last.reason ?? "sent"}`) : "",
    ]),
  );
}

function formatDeadLetters(entries: readonly HistoryEntry[], now: number): string {
  if (entries.length === 0) return "There are no dead letters.";
  const table = formatTable(
    ["ID", "Accepted", "Destination", "Alerts", "Outcome"],
    entries.map(({ id, acceptedAt, destination, title, isEvent, status, outcome }) => [
      `${id}`,
      formatRelativeTime(acceptedAt, now),
      formatCell(destination || "(unrouted)"),
      formatCell(`${title} (${isEvent ? "event" : status})`),
      formatCell(outcome),
    ]),
  );
  return `${table}\nTo send them again, run alertyg replay ID… or alertyg replay -all.`;
}
