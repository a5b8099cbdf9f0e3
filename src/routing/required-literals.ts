const MAX_BRANCHES = 32;
/** Replaces every token that does not match one specific character. */
const WILDCARD = "^";
const TOKEN = new RegExp(
  [
    /(?<flags>\(\?[\w-]*\))/,
    /(?<groupStart>\(\?(?:P?<\w+>|[\w-]*:))/,
    /(?<quantifier>[*+?]|\{[\d,]+\})/,
    /\\(?<punctuation>[-./:])/,
    /\\(?:[pPx]\{[^}]*\}|[pP].|x..|\d+|.)/, // Any other escape.
    /\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|[.$]/, // A character class or an anchor.
  ]
    .map(({ source }) => source)
    .join("|"),
  "gs",
);

/** Maps the characters that `(?i)` treats as equal, such as ß and ẞ, to the same text. */
export function foldCase(text: string): string {
  return text.toLowerCase().toUpperCase();
}

/**
 * Returns the case-folded literals of each branch of a valid RE2 pattern. A value that matches the pattern
 * contains all the literals of at least one branch. Omitting a literal affects only performance.
 */
export function findRequiredLiterals(pattern: string): string[][] {
  // `TOKEN` cannot parse a quotation, or tell a named class from a range that ends in `[`.
  if (/\\Q|-\[:/.test(pattern)) return [[]];
  const simplified = pattern.replace(TOKEN, (_, flags, groupStart, quantifier, punctuation) => {
    if (flags) return "";
    if (groupStart) return "(";
    return quantifier ? "*" : (punctuation ?? WILDCARD);
  });
  return expandGroups(simplified, MAX_BRANCHES).map((branch) =>
    foldCase(branch.replace(/.\*+/gsu, WILDCARD)).split(WILDCARD).filter(Boolean),
  );
}

/** Expands `a(b|c)` to `ab` and `ac`. A repeated group, or one that exceeds `maxBranches`, becomes a wildcard. */
function expandGroups(pattern: string, maxBranches: number): string[] {
  const group = /\(([^()]*)\)/.exec(pattern);
  if (group === null) return pattern.split("|");
  const prefix = pattern.slice(0, group.index);
  const suffix = pattern.slice(group.index + group[0].length);
  const branches = (group[1] as string).split("|");
  const texts = suffix.startsWith("*") || branches.length > maxBranches ? [WILDCARD] : branches;
  return texts.flatMap((text) => expandGroups(prefix + text + suffix, maxBranches / texts.length));
}
