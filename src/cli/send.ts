import { DEFAULT_SEND_TIMEOUT_MS, sendOnce } from "../bridge/send-once.ts";
import { formatUnknownName } from "../common/diagnostics.ts";
import { createDurationSchema } from "../common/duration.ts";
import { createLogger } from "../common/logger.ts";
import type { Config } from "../config/config.ts";
import { CONFIG_FLAGS } from "../config/flags.ts";
import type { Notification } from "../model/notification.ts";
import { createAlertNotification } from "../sources/alertmanager/sample.ts";
import { parseMessage } from "../sources/message/parser.ts";
import { type Command, loadCliConfig } from "./command.ts";
import { CommandError, UsageError } from "./errors.ts";
import type { FlagValues } from "./flags.ts";
import { PAYLOAD_FLAG, readPayloadFile, selectSources } from "./payload-file.ts";

const SOURCE_NAME = "send";

const FLAGS = {
  to: { value: "NAME", help: "a route or a destination; may be repeated", isRepeatable: true },
  title: { value: "TEXT", help: "the title of a message" },
  message: { value: "TEXT", help: "the text of a message" },
  url: { value: "URL", help: "a link for the message" },
  severity: { value: "NAME", help: "the severity of the message or test alert (default: info)" },
  payload: PAYLOAD_FLAG,
  timeout: { value: "DURATION", help: `the total timeout (default: ${DEFAULT_SEND_TIMEOUT_MS / 1000}s)` },
  config: CONFIG_FLAGS.config,
  proxy_url: CONFIG_FLAGS.proxy_url,
} as const;

export const command: Command<typeof FLAGS> = {
  usage: [
    "send -to NAME [-severity NAME]",
    "send -to NAME -title TEXT [-message TEXT] [-url URL] [-severity NAME]",
    "send -to NAME -payload FILE",
  ],
  flags: FLAGS,
  async run({ flags }) {
    const timeout = createDurationSchema("1ms", "24h").optional().safeParse(flags.timeout);
    if (!timeout.success)
      throw new UsageError('-timeout: expected a duration from 1ms to 24h, such as "30s"');
    const config = await loadCliConfig(flags);
    const names = resolveDestinations(config, flags.to);
    const notification = await createNotification(flags, config);
    const { redact } = config;
    const log = createLogger({ level: "warn", format: "text", redact, output: process.stderr });
    const results = await sendOnce(notification, config, names, { timeoutMs: timeout.data, log });

    const failures: string[] = [];
    for (const { destination, status, reason } of results) {
      const statusText = status === "failed" ? "failed" : "timed out";
      if (status === "sent") process.stderr.write(`${destination}: sent\n`);
      else failures.push([destination, statusText, reason].filter(Boolean).join(": "));
    }
    if (failures.length > 0) throw new CommandError(failures.join("\n"));
  },
};

/** `to` is optional if only one destination is configured. */
function resolveDestinations({ routes, destinations }: Config, to: readonly string[] | undefined): string[] {
  const knownNames = new Set([...routes.keys(), ...destinations.keys()]);
  if (to === undefined && destinations.size === 1) return [...destinations.keys()];
  if (to === undefined) throw new UsageError(`send requires -to NAME, one of ${[...knownNames].join(", ")}`);
  return to.flatMap((name) => {
    if (knownNames.has(name)) return routes.get(name) ?? name;
    throw new CommandError(formatUnknownName("route or destination", name, knownNames));
  });
}

async function createNotification(flags: FlagValues<typeof FLAGS>, config: Config): Promise<Notification> {
  const { payload, title, message, url, severity } = flags;
  if (payload !== undefined) {
    if ((title ?? message ?? url ?? severity) === undefined)
      return readPayloadFile(payload, selectSources(config, undefined));
    throw new UsageError("-payload conflicts with -title, -message, -url and -severity");
  }
  if ((title ?? message ?? url) !== undefined) {
    // An empty shell variable in `-title` or `-message` must not cause a test alert.
    if (`${title ?? ""}${message ?? ""}`.trim() === "")
      throw new UsageError("a message requires -title or -message");
    return parseMessage({ title: title || "Message", message, url, severity }, SOURCE_NAME);
  }
  const alert = {
    labels: { alertname: "TestAlert", severity: severity ?? "info" },
    annotations: { summary: "This is a test from alertyg send. Nothing is wrong." },
  };
  return createAlertNotification([alert], {}, SOURCE_NAME);
}
