import { expect, test } from "vitest";
import { parseJson } from "../../src/sources/parse-json.ts";

const joinItems = (length, createItem) => Array.from({ length }, (_, index) => createItem(index)).join();
const createObjects = (count, getKey) =>
  Buffer.from(
    `[${joinItems(count, (index) => `{${joinItems(10, (keyIndex) => `"n${getKey(index, keyIndex)}":"{:,"`)}}`)}]`,
  );

test("accepts many objects with few distinct shapes", () => {
  expect(parseJson(createObjects(30_000, (index, keyIndex) => (index % 1000) + keyIndex))).toHaveLength(
    30_000,
  );
});

test.each([
  ["unique keys", (index, keyIndex) => index * 10 + keyIndex],
  [
    "few keys in many orders",
    (index, keyIndex) => [index % 200, Math.floor(index / 200)][keyIndex] ?? keyIndex,
  ],
])("rejects objects with %s", (_, getKey) => {
  expect(() => parseJson(createObjects(30_000, getKey))).toThrow(/distinct keys/);
});

test("rejects millions of values", () => {
  expect(() => parseJson(Buffer.from(`[${"0,".repeat(4_000_001)}0]`))).toThrow(/values/);
});
