import type { Redactor } from "../common/redactor.ts";
import type { Redact } from "../common/secret.ts";
import type { DestinationSettings } from "../delivery/settings.ts";
import type { SeverityResolver } from "../model/severity.ts";
import type { TemplateFunctions } from "../render/templates/template-settings.ts";
import type { Rule } from "../routing/rule.ts";
import type { ConfiguredSource } from "../sources/source-type.ts";
import type { ApplicationSettings } from "./sections/application.ts";

/** A validated configuration: secrets are read, templates are compiled, and every referenced name is defined. */
export interface Config {
  readonly application: ApplicationSettings;
  readonly destinations: ReadonlyMap<string, DestinationSettings>;
  /** The destination names of each route. */
  readonly routes: ReadonlyMap<string, readonly string[]>;
  /** The first entry is `dispatch`. */
  readonly sources: ReadonlyMap<string, ConfiguredSource>;
  readonly rules: readonly Rule[];
  readonly getSeverity: SeverityResolver;
  /** The custom template functions of a library user. */
  readonly functions: TemplateFunctions;
  readonly redact: Redact;
  /** The owner of `redact`. More secrets can be added to it. */
  readonly redactor: Redactor;
}
