import { createSampleGroup } from "../../sources/alertmanager/sample.ts";
import type { Renderer } from "../renderer.ts";
import type { TemplateSettings } from "./template-settings.ts";

interface ValidationTarget {
  readonly type: string;
  readonly renderer: Renderer;
  readonly templates: TemplateSettings;
}

const SAMPLES = [
  { description: "one firing alert", firingCount: 1, resolvedCount: 0 },
  { description: "two firing alerts", firingCount: 2, resolvedCount: 0 },
  { description: "one resolved alert", firingCount: 0, resolvedCount: 1 },
  { description: "a firing and a resolved alert", firingCount: 1, resolvedCount: 1 },
];

function findTemplateError(renderer: Renderer): string | undefined {
  for (const { description, firingCount, resolvedCount } of SAMPLES) {
    const notification = createSampleGroup(firingCount, resolvedCount);
    const input = { notification, isContinued: false, waitedMs: 0, mentions: [] };
    const { failure } = renderer.renderGroup(input, { isPlain: false });
    // Other failures can be caused by a label that real alerts have and the samples lack.
    if (failure?.code === "invalid_payload" || failure?.code === "limit_exceeded") {
      return `for a sample of ${description}, ${failure.message}`;
    }
  }
  return undefined;
}

/** Returns warnings about unused files and about errors that only rendering finds, such as invalid JSON. */
export function validateTemplates(destinations: Iterable<ValidationTarget>): string[] {
  const targets = [...destinations];
  const getPaths = ({ templates }: ValidationTarget) => templates.files?.map(({ path }) => path) ?? [];
  const usedPaths = new Set(targets.filter(({ renderer }) => !renderer.isBuiltIn).flatMap(getPaths));
  const warnings = new Set<string>();
  for (const path of new Set(targets.flatMap(getPaths)).difference(usedPaths)) {
    const example = `message = '{{ template "NAME" . }}'`;
    warnings.add(`${path}: nothing uses this file; call one of its definitions, as in ${example}`);
  }
  const validatedKeys = new Set<string>();
  for (const target of targets) {
    const { payload, message, header } = target.templates;
    const source = (payload ?? message ?? header)?.key ?? getPaths(target).join(", ");
    const key = `${target.type} ${source}`;
    if (source === "" || validatedKeys.has(key)) continue;
    validatedKeys.add(key);
    const error = findTemplateError(target.renderer);
    if (error) warnings.add(`${source}: ${error}; such alerts would be sent as plain messages`);
  }
  return [...warnings];
}
