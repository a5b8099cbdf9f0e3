import type { Alert, Labels, Notification } from "../model/notification.ts";
import type { SearchTerm } from "./query-parser.ts";

type AlertPredicate = (alert: Alert) => boolean;
type Matcher = (notification: Notification) => AlertPredicate;

/** Timestamps and the sender's own links would match nearly every search. */
export const EXCLUDED_FIELDS = ["startsAt", "endsAt", "generatorURL", "externalURL"];

/** Unicode text can be composed or decomposed, and users cannot see which form they type. */
export function getNormalizationForms(text: string): string[] {
  return [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
}

export function createCaseInsensitivePattern(texts: readonly string[], prefix = "", suffix = ""): RegExp {
  return new RegExp(`${prefix}(?:${texts.map(RegExp.escape).join("|")})${suffix}`, "iu");
}

/** Tests whether an alert matches every term. A match in a field of the notification counts for each alert. */
export function createMatcher(terms: readonly SearchTerm[]): Matcher {
  const matchers = terms.map((term) =>
    term.kind === "text" ? createTextMatcher(term.text) : createLabelMatcher(term),
  );
  return (notification) => {
    const predicates = matchers.map((matcher) => matcher(notification));
    return (alert) => predicates.every((predicate) => predicate(alert));
  };
}

/** Matches the values of fields, never their names. */
function createTextMatcher(text: string): Matcher {
  const pattern = createCaseInsensitivePattern(getNormalizationForms(text));
  const hasMatch = (labels: Labels): boolean =>
    Object.entries(labels).some(([name, value]) => pattern.test(value) && !EXCLUDED_FIELDS.includes(name));
  return ({ source, receiver, event }) => {
    const { facts = {}, ...texts } = event ?? {};
    if (hasMatch({ source, receiver }) || hasMatch(facts) || hasMatch(texts)) return () => true;
    return ({ labels, annotations, status }) =>
      hasMatch(labels) || hasMatch(annotations) || (!event && pattern.test(status));
  };
}

/** As in Prometheus, a missing label is equivalent to an empty label. */
function createLabelMatcher({ name, value, isPrefix, isNegated }: SearchTerm & { kind: "label" }): Matcher {
  const namePattern = createCaseInsensitivePattern(getNormalizationForms(name), "^", "$");
  const valuePattern = createCaseInsensitivePattern(getNormalizationForms(value), "^", isPrefix ? "" : "$");
  const predicate: AlertPredicate = ({ labels, status }) => {
    const values = Object.entries(labels).flatMap(([labelName, text]) =>
      text !== "" && namePattern.test(labelName) ? [text] : [],
    );
    if (values.length === 0 && namePattern.test("status")) values.push(status);
    const isMatch =
      values.length > 0 ? values.some((text) => valuePattern.test(text)) : value === "" && !isPrefix;
    return isMatch !== isNegated;
  };
  return () => predicate;
}
