import { ALERT_TYPE, type Alert } from "../../model/notification.ts";
import { SEVERITIES } from "../../model/severity.ts";
import type { ConfiguredSource, NotificationSchema } from "../../sources/source-type.ts";
import { type ConditionMatcher, findFailedCondition, normalizeValue } from "../conditions.ts";
import { createMatchInputFactory } from "../match-input.ts";
import type { Router } from "../router.ts";
import { findUnsatisfiableReason } from "./lint-conditions.ts";
import { createSampleNotification } from "./sample.ts";

/** Represents every value that no route or rule names. */
const OTHER_VALUE = "(other)";
const MISSING_VALUE = "(none)";
// With one rule for each team, every cell would list every team.
const MAX_CONDITIONAL_DESTINATIONS = 3;

export interface MatrixCell {
  /** The destinations of a notification that has only the row's attribute and the column's severity. */
  readonly destinations: readonly string[];
  /** The destinations that depend on other attributes. A long list becomes a count: `["12 destinations"]`. */
  readonly possibly: readonly string[];
}

/** Serialized by the admin API and by `-json`. */
export interface RoutingMatrix {
  readonly source: string;
  /** The attribute whose values are the rows: the route label, an attribute such as `system`, or `type`. */
  readonly axis: string;
  readonly severities: readonly string[];
  /** A row has one cell for each severity. The cell is null if the row cannot have that severity. */
  readonly rows: readonly { readonly name: string; readonly cells: readonly (MatrixCell | null)[] }[];
}

/** Computes the destinations of one source's notifications by severity. Each cell is a dry run. */
export function buildRoutingMatrix(router: Router, { name: source, type }: ConfiguredSource): RoutingMatrix {
  const { routes, application } = router.matcher.settings;
  const isForAlerts = type.schemas.some((schema) => schema.type === ALERT_TYPE);
  const axis = isForAlerts ? application.routeLabel : type.matrixAttribute;

  // A cell determines only the axis attribute and the severity, so other conditions are dropped.
  const isDetermined = ({ condition }: ConditionMatcher) => [axis, "severity"].includes(condition.attribute);
  const findRules = (schema: NotificationSchema) =>
    router.matcher
      .getApplicableRules(source, schema.type)
      .filter((rule) => findUnsatisfiableReason(rule, schema) === undefined)
      .map((rule) => ({
        ...rule,
        where: rule.where.filter(isDetermined),
        unless: rule.unless.filter(isDetermined),
      }));
  const rulesBySchema = new Map(type.schemas.map((schema) => [schema, findRules(schema)]));
  const getConditionValues = (schema: NotificationSchema, attribute: string) =>
    (rulesBySchema.get(schema) ?? [])
      .flatMap(({ rule }) => [...rule.where, ...rule.unless])
      .flatMap((condition) => (condition.attribute === attribute ? condition.values : []))
      .filter((value) => value !== "");

  const getSeverities = (schema: NotificationSchema) => {
    const namedSeverities = getConditionValues(schema, "severity").map(normalizeValue);
    return schema.attributes.severity ?? [...SEVERITIES, ...namedSeverities];
  };
  const severities = [...new Set(type.schemas.flatMap(getSeverities))];

  function createCell(schema: NotificationSchema, axisValue: string, severity: string): MatrixCell | null {
    if (schema.attributes.severity?.includes(severity) === false) return null;
    const attributes = axis === undefined ? { severity } : { [axis]: axisValue, severity };
    const sample = createSampleNotification(source, schema, attributes);
    const destinations = router.route(sample).targets.map(({ destination }) => destination);
    const input = createMatchInputFactory(sample)(sample.alerts[0] as Alert);
    const conditional = new Set<string>();
    for (const compiled of rulesBySchema.get(schema) ?? []) {
      if (!findFailedCondition(compiled, input)) for (const name of compiled.rule.to) conditional.add(name);
    }
    for (const name of destinations) conditional.delete(name);
    const isCounted = conditional.size > MAX_CONDITIONAL_DESTINATIONS;
    return { destinations, possibly: isCounted ? [`${conditional.size} destinations`] : [...conditional] };
  }

  const rows = type.schemas.flatMap((schema) => {
    const createRow = (name: string, axisValue: string) => ({
      name,
      cells: severities.map((severity) => createCell(schema, axisValue, severity)),
    });
    if (axis === undefined) return [createRow(schema.type, "")];
    const routeNames = isForAlerts ? routes.keys() : [];
    const values = new Set([...routeNames, ...getConditionValues(schema, axis), OTHER_VALUE]);
    const valueRows = [...values].map((value) => createRow(value, value));
    return isForAlerts ? [...valueRows, createRow(MISSING_VALUE, "")] : valueRows;
  });
  return { source, axis: axis ?? "type", severities, rows };
}
