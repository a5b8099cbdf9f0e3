import { formatSuggestion, formatValue } from "../common/diagnostics.ts";
import { CONFIG_FLAGS } from "../config/flags.ts";
import type { Notification } from "../model/notification.ts";
import { explainRouting } from "../routing/analysis/explain.ts";
import { buildRoutingMatrix } from "../routing/analysis/matrix.ts";
import { createSampleNotification } from "../routing/analysis/sample.ts";
import { createRouter } from "../routing/router.ts";
import { PayloadError } from "../sources/payload.ts";
import type { ConfiguredSource } from "../sources/source-type.ts";
import { type Command, loadCliConfig } from "./command.ts";
import { UsageError } from "./errors.ts";
import { PAYLOAD_FLAG, readPayloadFile, selectSources } from "./payload-file.ts";
import { formatExplanation, formatMatrix } from "./route-report.ts";

const FLAGS = {
  payload: PAYLOAD_FLAG,
  matrix: { help: "print the destinations of each severity, by channel or system" },
  source: { value: "NAME", help: "the source of the notification" },
  type: { value: "TYPE", help: "the event type of the attributes, such as pull_request.opened" },
  route: { value: "NAME", help: "simulate a request with ?route=NAME" },
  json: { help: "print JSON" },
  config: CONFIG_FLAGS.config,
} as const;

export const command: Command<typeof FLAGS> = {
  usage: [
    "route -payload FILE [-source NAME] [-route NAME]",
    "route [-source NAME] [-type TYPE] [-route NAME] ATTRIBUTE=VALUE…",
    "route -matrix [-source NAME]",
  ],
  flags: FLAGS,
  acceptsOperands: true,
  async run({ flags, operands }) {
    const hasAttributes = operands.length > 0 || flags.type !== undefined;
    if ([flags.payload !== undefined, hasAttributes, flags.matrix].filter(Boolean).length !== 1) {
      throw new UsageError("route requires exactly one of -payload FILE, ATTRIBUTE=VALUE… and -matrix");
    }
    if (flags.matrix && flags.route !== undefined) throw new UsageError("-matrix conflicts with -route");
    const attributes = parseAttributes(operands);
    const config = await loadCliConfig(flags);
    const router = createRouter(config);
    const sources = selectSources(config, flags.source);
    const printResult = (data: unknown, formatText: () => string) =>
      process.stdout.write(config.redact(`${flags.json ? JSON.stringify(data, null, 2) : formatText()}\n`));

    if (flags.matrix) {
      const matrices = sources.map((source) => buildRoutingMatrix(router, source));
      printResult(matrices, () => matrices.map(formatMatrix).join("\n\n"));
      return;
    }
    const notification =
      flags.payload === undefined
        ? createSampleFromAttributes(sources, attributes, flags.type)
        : await readPayloadFile(flags.payload, sources);
    const explanation = explainRouting(router, notification, flags.route);
    printResult(explanation, () => formatExplanation(explanation));
  },
};

function parseAttributes(operands: readonly string[]): Map<string, string> {
  const attributes = new Map<string, string>();
  for (const operand of operands) {
    // A value may be quoted, as in Alertmanager's matchers.
    const [, name, quoted, unquoted] = /^([^=]+)=(?:"(.*)"|(.*))$/s.exec(operand) ?? [];
    if (name === undefined) throw new UsageError(`expected ATTRIBUTE=VALUE, found ${formatValue(operand)}`);
    if (attributes.has(name)) throw new UsageError(`duplicate attribute ${name}`);
    attributes.set(name, quoted ?? unquoted ?? "");
  }
  return attributes;
}

function createSampleFromAttributes(
  sources: readonly ConfiguredSource[],
  attributes: Map<string, string>,
  typeFlag: string | undefined,
): Notification {
  const getEventTypes = ({ type }: ConfiguredSource) => type.schemas.map((schema) => schema.type);
  /** `source=github` is equivalent to `-source github`, but `source=node-3` is an ordinary label. */
  const extractAttribute = (name: string, allowedValues: readonly string[]): string | undefined => {
    const value = attributes.get(name);
    if (value === undefined || !allowedValues.includes(value)) return undefined;
    attributes.delete(name);
    return value;
  };
  const names = sources.map(({ name }) => name);
  const sourceName = extractAttribute("source", names);
  const candidates = sources.filter(({ name }) => sourceName === undefined || name === sourceName);
  const types = [...new Set(candidates.flatMap(getEventTypes))];
  const type =
    typeFlag ??
    extractAttribute("type", types) ??
    (candidates.length > 1 || types.length === 1 ? types[0] : undefined);
  const source = candidates.find((candidate) => getEventTypes(candidate).some((name) => name === type));
  const schema = source?.type.schemas.find((candidate) => candidate.type === type);
  if (schema === undefined || source === undefined) {
    const found = type === undefined ? "" : `, found ${formatValue(type)}${formatSuggestion(type, types)}`;
    throw new UsageError(`expected -type with one of ${types.join(", ")}${found}`);
  }
  try {
    return createSampleNotification(source.name, schema, Object.fromEntries(attributes));
  } catch (error) {
    throw error instanceof PayloadError ? new UsageError(error.message) : error;
  }
}
