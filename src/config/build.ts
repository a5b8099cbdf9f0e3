import { createRendererFactory } from "../render/create-renderer.ts";
import type { Config } from "./config.ts";
import { type LoadOptions, ParseContext } from "./parse-context.ts";
import { createReferenceValidator } from "./references.ts";
import { getSecretKeyVariants } from "./secrets.ts";
import { APPLICATION_SCHEMA, readApplication } from "./sections/application.ts";
import { DEFAULTS_SCHEMA } from "./sections/defaults.ts";
import { readRoutes } from "./sections/routes.ts";
import { readRules } from "./sections/rules.ts";
import { readSeverities } from "./sections/severities.ts";
import { readSources } from "./sections/sources.ts";
import { readFunctions, readTemplates, TEMPLATES_SCHEMA } from "./sections/templates.ts";
import { asTable, listKeys, readTable } from "./table.ts";

export const SECTION_NAMES = [
  "application",
  "defaults",
  "routes",
  "destinations",
  "sources",
  "rules",
  "severities",
  "templates",
];

const KEYS_BY_SECTION = {
  "[application]": listKeys(APPLICATION_SCHEMA),
  "[defaults]": listKeys(DEFAULTS_SCHEMA),
  "[templates]": listKeys(TEMPLATES_SCHEMA),
  "[routes.NAME]": [...getSecretKeyVariants("webhook_url"), "to", "mention", "data"],
};

/**
 * Validates a configuration, given as the object that its TOML parses to. Opens only the files that the
 * configuration names, and keeps no state. Throws a `ConfigError` that lists every error.
 */
export function buildConfig(document: unknown, options: LoadOptions = {}): Config {
  const context = new ParseContext(options, KEYS_BY_SECTION);
  const sections = asTable(context, [], document);
  readTable(context, [], sections, { shape: {}, extraKeys: SECTION_NAMES });

  const functions = readFunctions(context, options.functions);
  const application = readApplication(context, sections.application);
  const getSeverity = readSeverities(context, sections.severities);
  const { destinations, routes, validateDestinations } = readRoutes(context, sections, {
    defaults: readTable(context, ["defaults"], sections.defaults, DEFAULTS_SCHEMA),
    resolveTemplates: readTemplates(context, sections.templates),
    createRenderer: createRendererFactory({ timezone: application.timezone, getSeverity, functions }),
  });
  const sources = readSources(context, sections, application);
  const rules = readRules(context, sections, validateDestinations);
  const validateRoutes = createReferenceValidator(context, "route", new Set(routes.keys()));
  validateRoutes(["application", "fallback_route"], application.fallbackRoute ?? []);
  if (context.errorCount === 0 && destinations.size === 0) {
    context.addError(["routes"], "no destination is defined; add [routes.NAME] with a webhook_url");
  }

  context.throwIfErrors();
  const { redactor } = context;
  const { redact } = redactor;
  return { application, destinations, routes, sources, rules, getSeverity, functions, redact, redactor };
}
