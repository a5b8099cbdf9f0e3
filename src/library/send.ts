import { sendOnce } from "../bridge/send-once.ts";
import type { SendResult } from "../bridge/send-result.ts";
import { ConfigError, isTable } from "../common/diagnostics.ts";
import type { NotificationInput } from "../sources/custom/public-types.ts";
import type { DestinationConfig } from "./config-types.ts";
import type { Options } from "./options.ts";
import { parseNotification } from "./parse-notification.ts";
import { OPTION_VALIDATORS, resolveOptions } from "./resolve-options.ts";
import { createMethodsValidator, type OptionValidator, validateOptions } from "./validate-options.ts";

export interface SendOptions extends Options {
  /** The total timeout, including retries. Default: one minute. */
  readonly timeoutMs?: number | undefined;
  /** Aborting has the same effect as the timeout. */
  readonly signal?: AbortSignal | undefined;
}

const SEND_OPTION_VALIDATORS: Readonly<Record<keyof SendOptions, OptionValidator>> = {
  timeoutMs: ["a number above 0", (value: unknown) => typeof value === "number" && value > 0],
  signal: createMethodsValidator("an AbortSignal", "throwIfAborted"),
  ...OPTION_VALIDATORS,
};

/**
 * Renders a notification and sends it to all destinations concurrently, with retries. It stores nothing.
 * It rejects only if an argument is invalid. Delivery failures are reported in the results.
 */
export async function send(
  notification: NotificationInput,
  destinations: Readonly<Record<string, DestinationConfig>>,
  options: SendOptions = {},
): Promise<SendResult[]> {
  validateOptions(options, SEND_OPTION_VALIDATORS);
  const { timeoutMs, signal } = options;
  const tables = isTable(destinations) ? Object.values(destinations) : [];
  if (tables.length === 0 || !tables.every(isTable)) {
    throw new ConfigError(['expected destinations by name, such as { chat: { webhook_url: "…" } }']);
  }
  const { config, log, dispatcher } = resolveOptions({ destinations }, options);
  const names = [...config.destinations.keys()];
  try {
    const parsed = parseNotification(notification, config);
    return await sendOnce(parsed, config, names, { timeoutMs, signal, log, dispatcher });
  } finally {
    await dispatcher?.destroy();
  }
}
