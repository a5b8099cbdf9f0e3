import { isPromise } from "node:util/types";
import { stdSerializers } from "pino";
import { createLoggerFromMethods, LOG_LEVELS, type Logger } from "../common/logger.ts";
import { redactValue } from "../common/redactor.ts";
import type { Redact } from "../common/secret.ts";
import type { Options } from "./options.ts";

/** Passes redacted JSON copies of the records at `minLevel` and above to a program's logger. */
export function createLoggerAdapter(log: Options["log"], minLevel: keyof Logger, redact: Redact): Logger {
  return createLoggerFromMethods((level) => {
    if (log === undefined || LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(minLevel)) return () => {};
    return (first: unknown, second = ""): void => {
      const [fields, message] = typeof first === "string" ? [{}, first] : [first, second];
      try {
        const copy = redactValue(JSON.parse(JSON.stringify(fields, serializeError)), redact);
        const result: unknown = log[level](copy as Record<string, unknown>, redact(message));
        // An unhandled rejection from an async logger would terminate the process.
        if (isPromise(result)) result.catch(() => {});
      } catch {
        // Delivery must continue even if the logger throws.
      }
    };
  });
}

function serializeError(_key: string, value: unknown): unknown {
  return value instanceof Error ? stdSerializers.err(value) : value;
}
