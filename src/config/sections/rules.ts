import { z } from "zod";
import { formatValue, isTable, type KeyPath } from "../../common/diagnostics.ts";
import { stringListSchema } from "../../common/schemas.ts";
import { DISPATCH_SOURCE } from "../../model/notification.ts";
import type { Condition, Rule } from "../../routing/rule.ts";
import { validatePattern } from "../../routing/validate-pattern.ts";
import type { ParseContext } from "../parse-context.ts";
import { createReferenceValidator, destinationListSchema, type ReferenceValidator } from "../references.ts";
import { asTable, readNamedTables, readTable, type Table } from "../table.ts";

type Match = string | number | boolean | { regex: string };

/** Only declares the type. `readConditions` validates the value. */
const conditionsSchema = z.custom<Readonly<Record<string, Match | readonly Match[]>>>().optional();

export const RULE_SCHEMA = {
  shape: {
    sources: stringListSchema.default([]),
    types: stringListSchema.default([]),
    to: destinationListSchema,
    where: conditionsSchema,
    unless: conditionsSchema,
  },
};

const EXPECTED_MATCH = 'expected a string, a list of strings, or { regex = "…" }';

export function readRules(
  context: ParseContext,
  sections: Table,
  validateDestinations: ReferenceValidator,
): Rule[] {
  const sourceNames = new Set([DISPATCH_SOURCE, ...Object.keys(Object(sections.sources))]);
  const validateSources = createReferenceValidator(context, "source", sourceNames);
  return Array.from(readNamedTables(context, "rules", sections.rules), ([name, table]) => {
    const path = ["rules", name];
    const { sources, types, to = [], where, unless } = readTable(context, path, table, RULE_SCHEMA);
    validateSources([...path, "sources"], sources);
    validateDestinations([...path, "to"], to);
    return {
      name,
      sources,
      types: types.map((type) => type.trim().toLowerCase()),
      where: readConditions(context, [...path, "where"], where),
      unless: readConditions(context, [...path, "unless"], unless),
      to: [...new Set(to)],
    };
  });
}

function readConditions(context: ParseContext, path: KeyPath, table: unknown): Condition[] {
  return Object.entries(asTable(context, path, table)).flatMap(([attribute, input]) => {
    const values: string[] = [];
    const patterns: string[] = [];
    for (const [index, item] of (Array.isArray(input) ? input : [input]).entries()) {
      const itemPath = [...path, attribute, ...(Array.isArray(input) ? [index] : [])];
      // Attributes are strings, but `draft = false` and `code = 500` are unambiguous.
      const isLiteral = typeof item === "string" || typeof item === "boolean" || Number.isInteger(item);
      if (isLiteral) values.push(String(item));
      else if (isTable(item)) patterns.push(...readPattern(context, itemPath, item));
      else context.addError(itemPath, `${EXPECTED_MATCH}, found ${formatValue(item)}; put it in quotes`);
    }
    // An empty list matches everything, as it does for `sources` and `types`.
    return values.length + patterns.length > 0 ? [{ attribute, values, patterns }] : [];
  });
}

function readPattern(context: ParseContext, path: KeyPath, { regex, ...rest }: Table): string[] {
  if (regex === undefined || Object.keys(rest).length > 0) {
    context.addError(path, `${EXPECTED_MATCH}; an attribute with a dot in its name goes in quotes`);
  } else if (typeof regex !== "string") {
    context.addError([...path, "regex"], `expected a string, found ${formatValue(regex)}`);
  } else {
    const error = validatePattern(regex);
    if (error === undefined) return [regex];
    context.addError([...path, "regex"], `expected a regular expression in RE2's syntax: ${error}`);
  }
  return [];
}
