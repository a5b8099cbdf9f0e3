import type { Writable } from "node:stream";
import { styleText } from "node:util";
import { type BaseLogger, pino } from "pino";
import { redactValue } from "./redactor.ts";
import type { Redact } from "./secret.ts";

/** In ascending order of severity. */
export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;

export type Logger = Pick<BaseLogger, (typeof LOG_LEVELS)[number]>;

export interface LogOptions {
  readonly level: keyof Logger;
  readonly format: "text" | "json";
  readonly redact: Redact;
  readonly output: Writable & { hasColors?(): boolean };
}

interface LogRecord extends Record<string, unknown> {
  readonly level: keyof Logger;
  readonly time: string;
  readonly msg?: string;
}

const LEVEL_COLORS = { debug: "blue", info: "green", warn: "yellow", error: "red" } as const;

/** Lines are dropped above this buffer size, so that a blocked output cannot exhaust the memory. */
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;

/** Control characters that `JSON.stringify` does not escape, but that terminals and log viewers interpret. */
const UNESCAPED_CONTROLS = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Writes one redacted line for each call. The lines of one event-loop iteration are written together. */
export function createLogger({ level, format, redact, output }: LogOptions) {
  const hasColors = output.hasColors?.() ?? false;
  const formatLine = format === "text" ? (line: string) => formatTextLine(line, hasColors) : String;
  let pending = "";
  let droppedCount = 0;

  function flushLines(): void {
    const lines = pending;
    pending = "";
    if (output.writableLength > MAX_BUFFERED_BYTES) {
      droppedCount += lines.split("\n").length - 1;
      return;
    }
    output.write(lines);
    if (droppedCount > 0)
      log.warn({ dropped: droppedCount }, "dropped log lines because the output was blocked");
    droppedCount = 0;
  }

  // Delivery must continue even if the log's pipe is closed or its disk is full.
  output.on("error", () => {});
  // The lines just before a crash are the ones that explain it.
  if (output === process.stdout) process.on("exit", flushLines);

  const log: Logger & { level: string } = pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    {
      write(line) {
        if (pending === "") setImmediate(flushLines);
        pending += formatLine(redactJsonLine(line, redact));
      },
    },
  );
  return log;
}

/** Creates a logger from a function that returns the method for each level. */
export function createLoggerFromMethods(
  getMethod: (level: keyof Logger) => (...args: never[]) => void,
): Logger {
  return Object.fromEntries(LOG_LEVELS.map((level) => [level, getMethod(level)])) as unknown as Logger;
}

/** Redacts each value separately if necessary, so that the line stays valid JSON and no escape hides a secret. */
function redactJsonLine(line: string, redact: Redact): string {
  if (!line.includes("\\") && redact(line) === line) return line;
  const { level, time, ...fields } = JSON.parse(line);
  return `${JSON.stringify({ level, time, ...(redactValue(fields, redact) as object) })}\n`;
}

function formatTextLine(line: string, hasColors: boolean): string {
  const { level, time, msg = "", ...fields } = JSON.parse(line) as LogRecord;
  let text = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u.test(msg) ? toTerminalSafeJson(msg) : msg;
  for (const name in fields) text += ` ${quoteIfNeeded(name)}=${quoteIfNeeded(fields[name])}`;
  const label = level.toUpperCase();
  return `[${time}] ${hasColors ? styleText(LEVEL_COLORS[level], label, { validateStream: false }) : label}: ${text}\n`;
}

function quoteIfNeeded(value: unknown): string {
  return typeof value === "string" && /^[\w.,:/@+[\]-]+$/.test(value) ? value : toTerminalSafeJson(value);
}

/** Like `JSON.stringify`, but also escapes the control characters that a terminal would interpret. */
export function toTerminalSafeJson(value: unknown): string {
  return JSON.stringify(value).replace(
    UNESCAPED_CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
