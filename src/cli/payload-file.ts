import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { formatFileError, formatUnknownName } from "../common/diagnostics.ts";
import { isObject } from "../common/json.ts";
import type { Config } from "../config/config.ts";
import type { Notification } from "../model/notification.ts";
import { createDispatchSource } from "../sources/alertmanager/source.ts";
import { parseJson } from "../sources/parse-json.ts";
import { PayloadError } from "../sources/payload.ts";
import type { ConfiguredSource } from "../sources/source-type.ts";
import { CommandError } from "./errors.ts";

export const PAYLOAD_FLAG = { value: "FILE", help: "a payload of any source, or - for standard input" };

/** Returns the source with this `name`, or all sources if `name` is undefined. */
export function selectSources({ sources }: Config, name: string | undefined): ConfiguredSource[] {
  if (name === undefined) return [...sources.values()];
  const source = sources.get(name);
  if (source) return [source];
  throw new CommandError(formatUnknownName("source", name, sources.keys()));
}

/** Parses a file with the first of `sources` that accepts it. The path `-` is standard input. */
export async function readPayloadFile(
  path: string,
  sources: readonly ConfiguredSource[] = [createDispatchSource(undefined)],
): Promise<Notification> {
  const name = path === "-" ? "standard input" : path;
  const bytes = await buffer(path === "-" ? process.stdin : createReadStream(path)).catch(
    (error: unknown) => {
      throw new CommandError(`cannot read ${name}: ${formatFileError(error)}`);
    },
  );
  try {
    return parseWithFirstMatchingSource(parseJson(bytes), sources);
  } catch (error) {
    throw error instanceof PayloadError ? new CommandError(`${name}: ${error.message}`) : error;
  }
}

function parseWithFirstMatchingSource(json: unknown, sources: readonly ConfiguredSource[]): Notification {
  // Grafana's payload also has `title` and `message`, so an invalid one could parse as a plain message.
  const candidates = isObject(json) && "alerts" in json ? sources.slice(0, 1) : sources;
  const errorMessages = candidates.map(() => "this event type is not supported");
  for (const [index, { name, type }] of candidates.entries()) {
    try {
      const notification = type.parseSavedPayload(json, name);
      if (notification) return notification;
    } catch (error) {
      if (!(error instanceof PayloadError)) throw error;
      errorMessages[index] = error.message;
    }
  }
  if (candidates.length === 1) throw new PayloadError(errorMessages.join());
  const lines = candidates.map(({ name }, index) => `\n  ${name}: ${errorMessages[index]}`);
  throw new PayloadError(`no source accepts this payload${lines.join("")}`);
}
