import { formatUnknownName } from "../common/diagnostics.ts";
import { CONFIG_FLAGS, type ConfigFlags } from "../config/flags.ts";
import { formatTemplateProblem } from "../config/sections/templates.ts";
import { readTemplateFiles } from "../config/template-files.ts";
import { previewMessages } from "../delivery/preview.ts";
import { renderText } from "../render/templates/render-text.ts";
import { createRouter } from "../routing/router.ts";
import { type Command, loadCliConfig } from "./command.ts";
import { CommandError, UsageError } from "./errors.ts";
import { PAYLOAD_FLAG, readPayloadFile, selectSources } from "./payload-file.ts";

const FLAGS = {
  payload: PAYLOAD_FLAG,
  route: { value: "NAME", help: "the route to use instead of the one that the payload selects" },
  source: { value: "NAME", help: "the source of the payload" },
  config: CONFIG_FLAGS.config,
  text: { value: "TEMPLATE", help: "print this template's unescaped output; needs no configuration" },
  files: { value: "GLOB", help: "template files for -text; may be repeated", isRepeatable: true },
} as const;

export const command: Command<typeof FLAGS> = {
  usage: [
    "render -payload FILE [-route NAME] [-source NAME]",
    "render -payload FILE -text TEMPLATE [-files GLOB]",
  ],
  flags: FLAGS,
  async run({ flags }) {
    const { payload, route, text, files } = flags;
    if (payload === undefined) throw new UsageError("render requires -payload FILE");
    if (text === undefined && files) throw new UsageError("-files requires -text");
    if (text !== undefined && route !== undefined) throw new UsageError("-text conflicts with -route");
    if (text !== undefined && flags.source !== undefined)
      throw new UsageError("-text conflicts with -source");
    await (text === undefined ? printBodies(payload, route, flags) : printText(payload, text, files ?? []));
  },
};

/** Prints one request body per line, and nothing else on standard output, so that it can be piped to `jq`. */
async function printBodies(
  payload: string,
  route: string | undefined,
  flags: ConfigFlags & { source?: string },
): Promise<void> {
  const config = await loadCliConfig(flags);
  const formatUnknownRoute = (name: string) => formatUnknownName("route", name, config.routes.keys());
  if (route !== undefined && !config.routes.has(route)) throw new CommandError(formatUnknownRoute(route));

  const input = await readPayloadFile(payload, selectSources(config, flags.source));
  const { targets, unrouted } = createRouter(config).route(input, route);
  const problems = new Set<string>();
  if (targets.length === 0 && !unrouted) problems.add("no rule matches this event; see alertyg route");
  for (const { destination, notification } of targets) {
    const settings = config.destinations.get(destination);
    if (settings === undefined) continue;
    if (targets.length > 1) process.stderr.write(`${destination}:\n`);
    for (const { body, templateFailure } of previewMessages(settings, notification, config.getSeverity)) {
      process.stdout.write(`${body}\n`);
      if (templateFailure)
        problems.add(`${destination}: a template failed: ${config.redact(templateFailure)}`);
    }
  }
  if (unrouted) {
    const causes = unrouted.names.map(formatUnknownRoute).join("\n");
    problems.add(`${unrouted.notification.alerts.length} of the alerts would be unrouted: ${causes}`);
  }
  if (problems.size > 0) throw new CommandError([...problems].join("\n"));
}

async function printText(payload: string, text: string, globs: readonly string[]): Promise<void> {
  const matches = globs.map((glob) => readTemplateFiles(glob, "."));
  const fileProblems = matches.flatMap(({ problems }) => problems);
  if (fileProblems.length > 0)
    throw new CommandError(fileProblems.map((problem) => `-files: ${problem}`).join("\n"));

  const result = renderText({
    template: { key: "-text", text },
    files: matches.flatMap(({ files }) => files),
    notification: await readPayloadFile(payload),
  });
  if (result.problems) throw new CommandError(result.problems.map(formatTemplateProblem).join("\n"));
  process.stdout.write(result.text);
}
