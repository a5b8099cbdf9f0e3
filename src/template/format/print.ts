import { checkDepth, consumeSteps } from "../limits.ts";
import { type Int, TypedValue, type Value } from "../values/go-type.ts";
import { getRawValue, getType, getTypeName, isNil } from "../values/inspect.ts";
import { concatText, encloseText, isText, joinText, type Text, tagAsLiteral } from "../values/text.ts";
import { type FormatSpec, formatFloat, formatInteger, formatText, padText } from "./scalars.ts";

const DEFAULT_SPEC: FormatSpec = { verb: "v" };

/** Formats `value` as `%v` does. */
export function printValue(value: Value): Text {
  if (isText(value)) return value;
  return typeof value === "number" ? String(value) : formatValue(value, DEFAULT_SPEC);
}

/** Formats `value` as the output of an action. */
export function printResult(value: Value): Text {
  return isNil(value) ? "<no value>" : printValue(value);
}

/** Go's `fmt.Sprint`, which puts a space between operands when neither is a string. */
export function printAll(values: readonly Value[]): Text {
  return values.reduce<Text>((text, value, index) => {
    const needsSpace = index > 0 && !isText(value) && !isText(values[index - 1]);
    return concatText(needsSpace ? concatText(text, " ") : text, printValue(value));
  }, "");
}

/** Go's `fmt.Sprintln`. */
export function printLine(...values: Value[]): Text {
  return concatText(joinText(" ", values.map(printValue)), tagAsLiteral("\n"));
}

export function formatValue(value: Value, spec: FormatSpec, depth = 0): Text {
  const { verb } = spec;
  if (isNil(value)) {
    if (depth > 0) return verb === "v" && spec.sharp ? "interface {}(nil)" : "<nil>";
    return verb === "v" || verb === "T" ? padText("<nil>", spec) : `%!${verb}(<nil>)`;
  }
  if (verb === "T") return formatText(getTypeName(value), { ...spec, verb: "s" }) ?? "";
  return formatByMethod(value, spec) ?? formatByKind(value, spec, depth) ?? formatBadVerb(value, spec, depth);
}

/** Formats the arguments that a format did not consume. */
export function formatExtraArguments(values: readonly Value[]): Text {
  const formatted = values.map((value) =>
    isNil(value) ? "<nil>" : concatText(`${getTypeName(value)}=`, printValue(value)),
  );
  return encloseText("%!(EXTRA ", joinText(", ", formatted), ")");
}

function formatBadVerb(value: Value, spec: FormatSpec, depth: number): Text {
  const verb = getType(value).kind === "string" ? "s" : "v";
  const formatted = formatByKind(value, { ...spec, verb, isBadVerb: true }, depth);
  return encloseText(`%!${spec.verb}(${getTypeName(value)}=`, formatted ?? "", ")");
}

function formatByMethod(value: Value, spec: FormatSpec): Text | undefined {
  if (!(value instanceof TypedValue) || spec.isBadVerb || !"vsxXq".includes(spec.verb)) return undefined;
  const isGoSyntax = spec.verb === "v" && spec.sharp;
  const method = value.type.methods.get(isGoSyntax ? "GoString" : "String");
  return method && formatText(method.call(value.raw) as Text, isGoSyntax ? { ...spec, verb: "s" } : spec);
}

function formatByKind(value: Value, spec: FormatSpec, depth: number): Text | undefined {
  const raw = getRawValue(value);
  const { kind } = getType(value);
  switch (kind) {
    case "string":
      return formatText(raw as Text, spec);
    case "bool":
      return spec.verb === "t" || spec.verb === "v" ? padText(String(raw), spec) : undefined;
    case "int":
    case "uint":
      return formatInteger(raw as Int, spec, kind === "uint");
    case "float":
      return formatFloat(raw as number, spec);
    default:
      if (spec.verb === "p" || spec.verb === "w") return undefined;
      return formatComposite(value as TypedValue, spec, depth + 1);
  }
}

function formatComposite(value: TypedValue, spec: FormatSpec, depth: number): Text {
  checkDepth(depth);
  const { type } = value;
  const formatElement = (part: Value): Text => {
    consumeSteps(4);
    return formatValue(part, spec, depth);
  };
  const formatPair = (key: Text, part: Value): Text => encloseText(key, ":", formatElement(part));
  const isGoSyntax = spec.verb === "v" && spec.sharp && !spec.isBadVerb;
  const joinElements = (open: string, parts: Text[], close: string): Text =>
    isGoSyntax
      ? encloseText(`${type.name}{`, joinText(", ", parts), "}")
      : encloseText(open, joinText(" ", parts), close);

  if (type.kind === "slice") {
    const items = value.items.map((item) => formatElement(value.elementType.wrap(item)));
    return joinElements("[", items, "]");
  }
  if (type.kind === "map") {
    const entries = value.getEntries().map(([key, item]) => formatPair(formatElement(key), item));
    return joinElements("map[", entries, "]");
  }
  const hasFieldNames = isGoSyntax || (spec.verb === "v" && spec.plus && !spec.isBadVerb);
  const fields = [...type.fields].map(([name, field]) =>
    hasFieldNames ? formatPair(name, value.getField(field)) : formatElement(value.getField(field)),
  );
  return joinElements("{", fields, "}");
}
