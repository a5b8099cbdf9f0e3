import type { DeliveryQuery } from "../store/store.ts";
import { createCaseInsensitivePattern, EXCLUDED_FIELDS, getNormalizationForms } from "./query-matcher.ts";
import type { SearchTerm } from "./query-parser.ts";

// Both lookarounds have a length limit. Beyond it they accept the body, which is only a false positive.
const NOT_IN_KEY = String.raw`(?!\w{0,40}":)`;
const NOT_IN_EXCLUDED_FIELD = `(?<!"(?:${EXCLUDED_FIELDS.join("|")})":"[^"]{0,1000})`;

/** Returns conditions that the stored JSON of every match satisfies, so that the store can skip other deliveries. */
export function createPrefilter(
  terms: readonly SearchTerm[],
): Pick<DeliveryQuery, "substrings" | "foldedSubstrings" | "bodyPredicate"> {
  const substrings: string[] = [];
  const foldedSubstrings: string[] = [];
  const patterns: RegExp[] = [];
  for (const term of terms) {
    if (term.kind === "label" && (term.isNegated || term.value === "")) continue;
    const forms =
      term.kind === "text"
        ? getNormalizationForms(term.text).map(escapeJson)
        : getNormalizationForms(term.name).flatMap((name) =>
            getNormalizationForms(term.value).map(
              (value) => `"${escapeJson(name)}":"${escapeJson(value)}${term.isPrefix ? "" : '"'}`,
            ),
          );
    substrings.push(...getInvariantSubstrings(forms));
    foldedSubstrings.push(...forms.slice(0, 1));
    const suffix = term.kind === "text" ? NOT_IN_KEY + NOT_IN_EXCLUDED_FIELD : "";
    patterns.push(createCaseInsensitivePattern(forms, "", suffix));
  }
  if (patterns.length === 0) return {};
  const bodyPredicate = (body: string): boolean => patterns.every((pattern) => pattern.test(body));
  return { substrings, foldedSubstrings, bodyPredicate };
}

function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Substrings that are the same in every normalization form and letter case. Stores fold only ASCII case. */
function getInvariantSubstrings(forms: readonly string[]): string[] {
  const parts = (forms[0] ?? "").normalize("NFC").split(/(?![A-Za-z])[\p{Cased}\p{M}]/u);
  return parts.filter((part) => part !== "" && forms.every((form) => form.includes(part)));
}
