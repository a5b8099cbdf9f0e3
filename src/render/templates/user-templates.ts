import { basename } from "node:path";
import { HTML } from "../../markup/html.ts";
import { containsHtmlTags } from "../../markup/parse-html.ts";
import type { GoType, OutputMode, TemplateSet, Text } from "../../template/engine.ts";
import type { Format } from "../format.ts";
import { ParsedTemplates } from "./parse-templates.ts";
import type { AlertData, DataTypes, GroupData } from "./template-data.ts";
import type { TemplateProblem, TemplateSettings, TemplateText } from "./template-settings.ts";

const CALERT_CARD_NAME = "cardsV2";

type Render<Output = string> = (data: GroupData) => Output;

/** One destination's templates, compiled for its format. With `isPerAlert`, they read only the first alert. */
export interface UserTemplates {
  readonly isPerAlert: boolean;
  readonly header?: Render<Text>;
  readonly message?: Render;
  readonly digest?: Render;
  readonly payload?: Render;
  readonly calert?: { readonly text?: Render; readonly card?: Render };
}

export interface CompiledTemplates {
  readonly forAlerts: UserTemplates;
  readonly forEvents: UserTemplates;
  readonly problems: readonly TemplateProblem[];
}

export const NO_TEMPLATES: UserTemplates = { isPerAlert: false };

/** Whether a template is from `[templates]`, and therefore applies to all destinations. */
const isGlobal = (name: string): boolean => name.startsWith("templates.");

export function compileUserTemplates(
  settings: TemplateSettings,
  format: Format,
  types: DataTypes,
): CompiledTemplates {
  // A destination disables an inherited template with an empty string.
  const [header, message, digest, payload] = (["header", "message", "digest", "payload"] as const).map(
    (name) => (settings[name]?.text.trim() ? settings[name] : undefined),
  );
  const enabled = [header, message, digest, payload].filter((template) => template !== undefined);
  const parsed = new ParsedTemplates(settings, types);
  for (const template of enabled) parsed.add(template);

  const calert = format.calert && !payload ? findCalertNames(parsed, settings, message) : undefined;
  const dots = calert ? { ...types, group: types.calertGroup } : types;
  const scope = settings.per ?? (calert ? detectCalertScope(parsed.set, calert, dots) : "group");
  const names = [...enabled.map(({ key }) => key), calert?.text, calert?.card];
  for (const name of new Set(names)) if (name !== undefined) parsed.check(name, scope, dots);
  const { set, problems } = parsed;
  const isPerAlert = scope === "alert";
  if (problems.length > 0 || (enabled.length === 0 && !calert && !isPerAlert)) {
    return { forAlerts: NO_TEMPLATES, forEvents: NO_TEMPLATES, problems };
  }

  function compileForScope<Output>(compile: <Raw>(dot: GoType<Raw>) => (dot: Raw) => Output): Render<Output> {
    if (!isPerAlert) return compile(dots.group);
    const render = compile(dots.alert);
    return (data) => render(data.alerts[0] as AlertData);
  }
  const compile = (name: string | undefined, output: OutputMode): Render | undefined =>
    name === undefined ? undefined : compileForScope((dot) => set.compile(name, dot, output));

  const source = [...enabled, ...(settings.files ?? [])].map(({ text }) => text).join("\n");
  // A global template may be written in Google Chat's HTML. Data is escaped, so every tag comes from the template.
  const compileMarkup = (name: string | undefined): Render | undefined => {
    const render = compile(name, { kind: "markup", markup: format.markup });
    const { fromHtml } = format.markup;
    if (!render || !fromHtml || !name || !isGlobal(name) || !containsHtmlTags(source)) return render;
    const renderHtml = compile(name, { kind: "markup", markup: HTML }) as Render;
    return (data) => {
      const html = renderHtml(data);
      return containsHtmlTags(html) ? fromHtml(html) : render(data);
    };
  };
  const forAlerts: UserTemplates = {
    isPerAlert,
    header: header && compileForScope((dot) => set.compileText(header.key, dot)),
    message: calert ? undefined : compileMarkup(message?.key),
    digest: compileMarkup(digest?.key),
    payload: compile(payload?.key, format.payload.getOutputMode(source)),
    calert: calert &&
      format.calert && {
        text: compile(calert.text, { kind: "markup", markup: format.plainMarkup }),
        card: compile(calert.card, format.calert.getOutputMode(source)),
      },
  };
  // Global templates that never use `.Event` were written for alerts, and would describe an event as firing.
  const appliesToEvents = payload || /\.Event\b/.test(source) || enabled.some(({ key }) => !isGlobal(key));
  return { forAlerts, forEvents: appliesToEvents ? forAlerts : NO_TEMPLATES, problems };
}

/** The names of a calert template's two parts. */
interface CalertNames {
  readonly text?: string;
  readonly card?: string;
}

/** calert renders each alert by default. A file that is valid only for a group was written for its group mode. */
function detectCalertScope(set: TemplateSet, { text, card }: CalertNames, dots: DataTypes) {
  const isValid = (dot: GoType): boolean =>
    [text, card].every((name) => !name || set.check(name, dot).length === 0);
  return !isValid(dots.alert) && isValid(dots.group) ? "group" : "alert";
}

/** Returns undefined if the templates are not in calert's format. */
function findCalertNames(
  { set, problems }: ParsedTemplates,
  { files = [] }: TemplateSettings,
  message: TemplateText | undefined,
): CalertNames | undefined {
  if (message) {
    const definesCard = new RegExp(`define\\s+"${CALERT_CARD_NAME}"`).test(message.text);
    return definesCard ? { text: message.key, card: CALERT_CARD_NAME } : undefined;
  }
  const card = set.has(CALERT_CARD_NAME) ? CALERT_CARD_NAME : undefined;
  // Alertmanager ignores text between definitions, so users write comments there. Such text is not a message.
  const hasText = (name: string): boolean => (card ? !set.isBlank(name) : set.hasActions(name));
  const [file, secondFile] = files.filter(({ path }) => hasText(basename(path)));
  if (file && secondFile) {
    problems.push({
      source: secondFile.path,
      message: `has text outside any "define", as ${file.path} does; list only one of them, or set "message"`,
    });
  }
  return file || card ? { text: file && basename(file.path), card } : undefined;
}
