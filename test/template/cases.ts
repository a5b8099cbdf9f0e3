import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createDataTypes, GroupData } from "../../src/render/templates/template-data.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { TemplateError, type TemplateOptions, TemplateSet } from "../../src/template/engine.ts";

export interface TemplateCase {
  text: string;
  missingKey: TemplateOptions["missingKey"];
}

export type CaseResult = { output: string } | { fails: "parsing" | "rendering" };

export const resolveTestPath = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export const PAYLOAD = JSON.parse(readFileSync(resolveTestPath("payload.json"), "utf8"));
export const TYPES = createDataTypes();
export const createGroupData = (payload: unknown) =>
  new GroupData(parseAlertmanagerPayload(payload, "dispatch"));
export const DATA = createGroupData(PAYLOAD);

/** Reads one template per line; ⏎ denotes a line break. A heading can set a mode, as in `missingkey=error`. */
export function readCases(name: string): (TemplateCase & { topic: string })[] {
  let topic = "";
  return readFileSync(resolveTestPath(`cases/${name}.txt`), "utf8")
    .trimEnd()
    .split(/\r?\n/)
    .flatMap((line) => {
      if (line.startsWith("# ")) {
        topic = line.slice(2);
        return [];
      }
      const missingKey = (/missingkey=(\w+)/.exec(topic)?.[1] ?? "zero") as TemplateCase["missingKey"];
      return [{ topic, text: line.replaceAll("⏎", "\n"), missingKey }];
    });
}

export function parseCase(text: string, missingKey?: TemplateCase["missingKey"]) {
  const set = new TemplateSet({ missingKey, functions: TYPES.functions });
  return { set, errors: set.parse({ name: "case", text }) };
}

export function runCase({ text, missingKey }: TemplateCase): CaseResult {
  const { set, errors } = parseCase(text, missingKey);
  if (errors.length > 0) return { fails: "parsing" };
  try {
    return { output: set.compile("case", TYPES.group)(DATA) };
  } catch (error) {
    if (error instanceof TemplateError) return { fails: "rendering" };
    throw error;
  }
}
