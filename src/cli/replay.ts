import { formatValue } from "../common/diagnostics.ts";
import { ADMIN_FLAGS, createAdminClient, sanitizeForTerminal } from "./admin-client.ts";
import type { Command } from "./command.ts";
import { CommandError, UsageError } from "./errors.ts";

const FLAGS = {
  all: { help: "replay all dead letters and unrouted notifications" },
  destination: { value: "NAME", help: "limit -all to the dead letters of this destination" },
  ...ADMIN_FLAGS,
} as const;

export const command: Command<typeof FLAGS> = {
  usage: ["replay ID…", "replay -all [-destination NAME]"],
  flags: FLAGS,
  acceptsOperands: true,
  async run({ flags, operands }) {
    const { all = false, destination } = flags;
    if (all === operands.length > 0)
      throw new UsageError("replay requires either delivery IDs (see alertyg queue) or -all");
    if (!all && destination !== undefined) throw new UsageError("-destination requires -all");
    const invalidId = operands.find((operand) => !/^[1-9]\d{0,14}$/.test(operand));
    if (invalidId !== undefined)
      throw new UsageError(`expected a numeric delivery ID, found ${formatValue(invalidId)}`);

    const body = all ? { all, destination } : { ids: operands.map(Number) };
    const { ids, skipped } = await createAdminClient(flags)("POST /api/replay", { body });
    process.stdout.write(`queued again: ${ids.length}\n`);
    if (skipped.length === 0) return;
    const lines = skipped.map(({ id, reason }) => `\n  ${id}: ${sanitizeForTerminal(reason)}`);
    throw new CommandError(`not replayed: ${skipped.length}${lines.join("")}`);
  },
};
