// The public interface of the template engine: Go's text/template with contextual escaping.
//
//   const LABELS = createMapType(STRING, "template.KV");
//   const ALERT = createStructType<Alert>("template.Alert")
//     .addField("Labels", LABELS, (alert) => alert.labels, "labels")
//     .addField("StartsAt", createTimestampType(), (alert) => alert.startsAt, "startsAt");
//   const set = new TemplateSet();
//   const errors = [...set.parse({ name: "line", text }), ...set.check("line", ALERT)];
//   const render = set.compile("line", ALERT, { kind: "markup", markup });

export { TemplateError } from "./error.ts";
export { toJson } from "./format/json.ts";
export * from "./functions/define.ts";
export { type Budget, BudgetExceededError, extendBudget, runWithBudget } from "./limits.ts";
export type { MarkupContext, MarkupResolver, OutputMode } from "./output/markup-context.ts";
export { escapeText } from "./output/writer.ts";
export { type TemplateOptions, TemplateSet } from "./template-set.ts";
export { createTimestampType } from "./time/time-type.ts";
export * from "./values/go-type.ts";
export { joinText, type Text, toPlainString } from "./values/text.ts";
export { compareStrings } from "./values/utf8.ts";
