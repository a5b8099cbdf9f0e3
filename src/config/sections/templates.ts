import { isAsyncFunction } from "node:util/types";
import { z } from "zod";
import { formatKey, type KeyPath } from "../../common/diagnostics.ts";
import { createEnumSchema, stringListSchema } from "../../common/schemas.ts";
import {
  MISSING_KEY_MODES,
  TEMPLATE_SCOPES,
  type TemplateFile,
  type TemplateFunctions,
  type TemplateProblem,
  type TemplateSettings,
} from "../../render/templates/template-settings.ts";
import type { ParseContext } from "../parse-context.ts";
import { readTable } from "../table.ts";
import { readTemplateFiles } from "../template-files.ts";

export const TEMPLATE_KEYS = ["header", "message", "digest", "payload"] as const;
const CHAT_CARDS = /"(?:cardsV2|cards_v2)"/;
// As a template, a file name would become the whole text of every message.
const FILE_NAME = /^[\w./\\*-]+\.(?:tmpl|tpl|gotmpl|template)$/i;
const templateSchema = z
  .string()
  .refine((value) => !FILE_NAME.test(value), {
    error: 'expected the template itself; name a file under files, and call {{ template "NAME" . }} here',
  })
  .optional();

export const TEMPLATES_SCHEMA = {
  shape: {
    header: templateSchema,
    message: templateSchema,
    digest: templateSchema,
    payload: templateSchema,
    files: stringListSchema.optional(),
    per: createEnumSchema(TEMPLATE_SCOPES).optional(),
    missing_key: createEnumSchema(MISSING_KEY_MODES).optional(),
  },
};

/** Reads `[templates]`, and returns a function that merges a destination's `templates` over it, key by key. */
export function readTemplates(context: ParseContext, value: unknown) {
  const matchesByGlob = new Map<string, ReturnType<typeof readTemplateFiles>>();

  function readFiles(path: KeyPath, globs: readonly string[]): TemplateFile[] {
    const files = globs.flatMap((glob, index) => {
      const match = matchesByGlob.getOrInsertComputed(glob, () => readTemplateFiles(glob, context.baseDir));
      for (const problem of match.problems) context.addError([...path, "files", index], problem);
      return match.files;
    });
    return [...new Map(files.map((file) => [file.path, file])).values()];
  }

  function mergeTemplates(base: TemplateSettings, path: KeyPath, overrides: unknown): TemplateSettings {
    if (overrides === undefined) return base;
    const values = readTable(context, path, overrides, TEMPLATES_SCHEMA);
    const settings = {
      ...base,
      // A shared payload is the whole body, so it would override the destination's header or message.
      payload: values.header || values.message ? undefined : base.payload,
      files: values.files ? readFiles(path, values.files) : base.files,
      per: values.per ?? base.per,
      missingKey: values.missing_key ?? base.missingKey,
    };
    for (const name of TEMPLATE_KEYS) {
      const text = values[name];
      if (text !== undefined)
        settings[name] = text === "" ? undefined : { key: formatKey([...path, name]), text };
    }
    return settings;
  }

  const shared = mergeTemplates({}, ["templates"], value);
  return (path: KeyPath, overrides: unknown) => mergeTemplates(shared, path, overrides);
}

export function readFunctions(context: ParseContext, functions: TemplateFunctions = {}): TemplateFunctions {
  for (const [name, value] of Object.entries(functions)) {
    const path = ["functions", name];
    if (!/^[\p{L}_][\p{L}\d_]*$/u.test(name)) context.addError(path, "a name has only letters, digits and _");
    if (typeof value !== "function" || isAsyncFunction(value))
      context.addError(path, "expected a function that is not async");
  }
  return functions;
}

/** Removes the shared templates that produce Google Chat card JSON, for a destination of another type. */
export function removeChatCardTemplates(templates: TemplateSettings): TemplateSettings {
  const { payload, message, files = [] } = templates;
  const calledFiles = /\btemplate\s/.test(payload?.text ?? "") ? files : [];
  const isPayload =
    payload?.key === "templates.payload" &&
    [payload, ...calledFiles].some(({ text }) => CHAT_CARDS.test(text));
  const isMessage = message?.key === "templates.message" && CHAT_CARDS.test(message.text);
  return { ...templates, ...(isPayload && { payload: undefined }), ...(isMessage && { message: undefined }) };
}

export function formatTemplateProblem({ source, line, column, message }: TemplateProblem): string {
  const location = [source, line && `line ${line}`, column && `column ${column}`];
  return `${location.filter(Boolean).join(", ")}: ${message}`;
}
