import * as fc from "fast-check";
import { RE2JS } from "re2js";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadRe2 } from "../../src/common/re2.ts";
import { PatternSet } from "../../src/routing/patterns.ts";
import { findRequiredLiterals, foldCase } from "../../src/routing/required-literals.ts";
import { validatePattern } from "../../src/routing/validate-pattern.ts";

test.each([
  [".*Disk.*", [["DISK"]]],
  ["(?i).*диск.*", [["ДИСК"]]],
  ["^10\\.1\\.\\d+$", [["10.1."]]],
  [
    "(?:api|web)-.+-eu",
    [
      ["API-", "-EU"],
      ["WEB-", "-EU"],
    ],
  ],
  ["disks?-(ab)*c{0,2}", [["DISK", "-"]]],
  ["ab(?i)*", [["A"]]],
  ["(?P<name>a)[]|(]b[[:alpha:]x]c", [["A", "B", "C"]]],
  ["\\x61\\x{61}\\141\\pL\\p{Greek}\\|", [[]]],
  ["disk|\\w+", [["DISK"], []]],
  ["a\\Q(\\E", [[]]],
  ["[+-[:alpha:]a|b]c", [[]]],
])("the branches of %s require the literals %j", (pattern, expected) => {
  expect(validatePattern(pattern)).toBeUndefined();
  expect(findRequiredLiterals(pattern)).toEqual(expected);
});

test("limits the number of branches", () => {
  expect(findRequiredLiterals("(a|b)".repeat(40))).toHaveLength(32);
});

test("foldCase maps the letters that (?i) treats as equal to the same text", () => {
  const characters = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code)).join("");
  const letters = characters.match(/\p{Changes_When_Casemapped}/gu).join("");
  const mismatches = [...letters].flatMap((letter) =>
    letters.match(new RegExp(letter, "giu")).filter((other) => foldCase(other) !== foldCase(letter)),
  );
  expect(mismatches).toEqual([]);
});

test("of 1,000 patterns that start with .*, runs only those whose rarest literal the value contains", () => {
  const set = new PatternSet(Array.from({ length: 1000 }, (_, index) => `.*(prod|dev).*-app${index}-.*`));
  const testExact = vi.spyOn(loadRe2().RE2JS.prototype, "testExact");
  onTestFinished(() => testExact.mockRestore());
  expect([...set.findMatches("prod-app7-x")]).toEqual([".*(prod|dev).*-app7-.*"]);
  expect(testExact).toHaveBeenCalledTimes(1);
});

test("matches a value that overflows the DFA cache of the patterns without a literal", () => {
  const set = new PatternSet([".*[0].{20}", ".*[1].{20}"]);
  // Almost every run of 21 digits is a new DFA state, so re2js falls back to its NFA.
  const prefix = Array.from({ length: 4000 }, (_, index) => (index * 7919).toString(2)).join("");
  expect([...set.findMatches(`${prefix}0${"1".repeat(20)}`)]).toEqual([".*[0].{20}"]);
  expect([...set.findMatches("1".repeat(21))]).toEqual([".*[1].{20}"]);
});

test("a pattern set agrees with matching each pattern separately", async () => {
  const tokens =
    String.raw`a ab K s ß Σ - . .* [a-k] [^a] [sK] \d \b \x61 \- (a|ks) (?:s|) (?i) (?-i) | ? * + {2} {0} ^ $`.split(
      " ",
    );
  const pattern = fc
    .tuple(fc.constantFrom("", "", "(?i)"), fc.string({ unit: fc.constantFrom(...tokens), maxLength: 4 }))
    .map((parts) => parts.join(""))
    .filter((text) => validatePattern(text) === undefined);
  const value = fc.string({ unit: fc.constantFrom(..."aAbkK\u212asSſßẞΣσς-1\n", "ab"), maxLength: 3 });
  let matchCount = 0;
  await fc.assert(
    fc.property(
      fc.uniqueArray(pattern, { minLength: 1, maxLength: 80, size: "max" }),
      fc.array(value, { minLength: 30 }),
      (patterns, values) => {
        const set = new PatternSet(patterns);
        const compiled = patterns.map((text) => RE2JS.compile(text, RE2JS.DOTALL));
        for (const text of values) {
          const expected = patterns.filter((_, index) => compiled[index].matcher(text).matches());
          expect([...set.findMatches(text)].sort()).toEqual(expected.sort());
          matchCount += expected.length;
        }
      },
    ),
    { seed: 5, numRuns: 60 },
  );
  expect(matchCount).toBeGreaterThan(1000);
});

test("matches long values, and more values than the cache contains", () => {
  const set = new PatternSet([".*7", `${"x".repeat(300)}\\d+`]);
  for (let count = 0; count < 2500; count++) {
    const isLong = count % 3 === 0;
    expect(set.findMatches(`${isLong ? "x".repeat(300) : ""}${count}`).size).toBe(
      +(count % 10 === 7) + +isLong,
    );
  }
});
