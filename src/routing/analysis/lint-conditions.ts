import { formatSuggestion } from "../../common/diagnostics.ts";
import { ALERT_TYPE } from "../../model/notification.ts";
import { allowsAttribute, getEnumValues, type NotificationSchema } from "../../sources/source-type.ts";
import { type CompiledRule, normalizeValue } from "../conditions.ts";
import type { Rule } from "../rule.ts";
import { formatAlternatives, formatUnknownAttribute, quoteValue } from "./messages.ts";

/** Returns a reason only if it is certain that no notification with this schema matches the rule's conditions. */
export function findUnsatisfiableReason(rule: CompiledRule, schema: NotificationSchema): string | undefined {
  const isEvent = schema.type !== ALERT_TYPE;
  const attributes = [...rule.where, ...rule.unless].map(({ condition }) => condition.attribute);
  for (const attribute of new Set(attributes)) {
    const where = rule.where.find(({ condition }) => condition.attribute === attribute);
    const unless = rule.unless.find(({ condition }) => condition.attribute === attribute);
    const matchesWhere = (value: string) => where?.matchesValue(value, isEvent) ?? true;
    const matchesRule = (value: string) => matchesWhere(value) && !unless?.matchesValue(value, isEvent);
    if (!allowsAttribute(schema, attribute)) {
      if (matchesRule("")) continue;
      return formatUnknownAttribute(attribute, [schema]);
    }
    const enumValues = getEnumValues(schema, attribute);
    if (enumValues && !enumValues.some(matchesWhere)) {
      const quotedValues = [...new Set(enumValues)].filter(Boolean).map(quoteValue);
      return `${attribute} is always ${formatAlternatives(quotedValues)}`;
    }
    const isFullyExcluded = enumValues
      ? !enumValues.some(matchesRule)
      : where?.condition.values.some(matchesRule) === false &&
        where.condition.patterns.every((pattern) => unless?.condition.patterns.includes(pattern));
    if (isFullyExcluded) return `unless excludes every ${attribute} that the rule would match`;
  }
  return undefined;
}

/** Reports the rule's attributes and values that occur in none of `schemas`. They are probably typos. */
export function findIneffectiveConditions(rule: Rule, schemas: readonly NotificationSchema[]): string[] {
  return (["where", "unless"] as const).flatMap((clause) =>
    rule[clause].flatMap(({ attribute, values }) => {
      const name = attribute.toLowerCase();
      const candidates = schemas.filter((schema) => allowsAttribute(schema, name));
      if (candidates.length === 0) return `in ${clause}, ${formatUnknownAttribute(attribute, schemas)}`;
      const enums = candidates.map((schema) => getEnumValues(schema, name));
      // A list of severities is usually shared with rules for other sources.
      if (name === "severity" || !enums.every((list) => list !== undefined)) return [];
      const knownValues = enums.flat().filter(Boolean);
      const prefix = `in ${clause}, ${attribute} is never`;
      return values
        .filter((value) => value !== "" && !knownValues.includes(normalizeValue(value)))
        .map((value) => `${prefix} ${quoteValue(value)}${formatSuggestion(value, knownValues)}`);
    }),
  );
}
