import type { Notification } from "../../model/notification.ts";
import { TemplateError } from "../../template/engine.ts";
import { ParsedTemplates, toTemplateProblem } from "./parse-templates.ts";
import { createDataTypes, GroupData } from "./template-data.ts";
import type { TemplateFile, TemplateText } from "./template-settings.ts";

interface RenderTextOptions {
  readonly template: TemplateText;
  readonly files: readonly TemplateFile[];
  readonly notification: Notification;
}

/** Returns a template's output without escaping, as `amtool template render` prints it. */
export function renderText({ template, files, notification }: RenderTextOptions) {
  const types = createDataTypes();
  const parsed = new ParsedTemplates({ files }, types);
  parsed.add(template);
  if (parsed.problems.length > 0) return { problems: parsed.problems };
  try {
    return { text: parsed.set.compile(template.key, types.group)(new GroupData(notification)) };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    // As in Go, an error matters only if execution reaches it. The static check then adds the other errors and hints.
    parsed.check(template.key, "group");
    return { problems: parsed.problems.length > 0 ? parsed.problems : [toTemplateProblem(error)] };
  }
}
