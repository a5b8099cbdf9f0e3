import * as fc from "fast-check";
import { expect, test } from "vitest";
import { truncateText } from "../../src/common/truncate.ts";

test.each([
  ["abcd", 4, "abcd"],
  ["abcde", 4, "abc…"],
  ["ab🔴cd", 4, "ab…"],
  ["ab🔴cd", 5, "ab🔴…"],
])("truncates %j to %i code units as %j", (text, maxLength, expected) => {
  expect(truncateText(text, maxLength)).toBe(expected);
});

test("the result is well formed, within maxLength, and a prefix of the text", async () => {
  const property = fc.property(
    fc.string({ unit: "binary" }),
    fc.integer({ min: 1, max: 12 }),
    (text, maxLength) => {
      const result = truncateText(text, maxLength);
      expect(result.isWellFormed()).toBe(true);
      expect(result.length).toBeLessThanOrEqual(maxLength);
      expect(text.startsWith(result.replace(/…$/, ""))).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1 });
});
