import * as fc from "fast-check";
import { expect, test } from "vitest";
import { computeFingerprint } from "../../src/model/fingerprint.ts";
import { ZERO_TIME } from "../../src/model/notification.ts";
import { parseJson } from "../../src/sources/parse-json.ts";
import { normalizeTimestamp, PayloadError } from "../../src/sources/payload.ts";

const parseText = (text) => parseJson(Buffer.from(text));

test("parses any JSON as JSON.parse does, whatever its strings contain", async () => {
  const specialString = fc.string({
    unit: fc.constantFrom('"', "\\", "{", "[", "]", "1234567890123456", "é"),
  });
  const value = fc.array(fc.oneof(specialString, fc.integer(), fc.dictionary(specialString, specialString)));
  await fc.assert(
    fc.property(value, (json) => {
      const text = JSON.stringify(json);
      expect(parseText(text)).toEqual(JSON.parse(text));
    }),
    { seed: 5 },
  );
});

test("keeps every digit of a long integer, and leaves long fractions as numbers", () => {
  expect(
    parseText('{"key": 18446744073709551615, "less": -9007199254740993, "share": 0.1234567890123456}'),
  ).toEqual({
    key: "18446744073709551615",
    less: "-9007199254740993",
    share: 0.1234567890123456,
  });
});

test("finds each long integer, however many values come before it", async () => {
  const item = fc.oneof(
    fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n }).map(String),
    fc.constantFrom("1.5e+1000000000000000", "12345678901234567.5", '"1234567890123456"', "null"),
  );
  await fc.assert(
    fc.property(fc.array(item, { maxLength: 400, size: "max" }), (items) => {
      const expected = items.map((text) => (/^-?\d{16,}$/.test(text) ? text : JSON.parse(text)));
      expect(parseText(`[${items}]`)).toEqual(expected);
    }),
    { seed: 5 },
  );
});

test("skips a byte order mark", () => {
  expect(parseText('\ufeff{"a": 1}')).toEqual({ a: 1 });
});

test("accepts 64 levels of nesting, and no more", () => {
  const createNested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(JSON.stringify(parseText(createNested(64)))).toBe(createNested(64));
  expect(() => parseText(createNested(65))).toThrow("nested more than 64 deep");
});

test("rejects more than a million objects and lists", () => {
  expect(() => parseText(`[${"{},".repeat(1_000_000)}0]`)).toThrow("more than 1000000 objects and lists");
});

test.each([
  [" \n", /^the body is empty$/],
  ['{"token": hunter2}', /^the body is not valid JSON at an unexpected token 'h'$/],
  ['{"a": "never closed', /^the body is not valid JSON/],
])("rejects %j without quoting it", (text, message) => {
  expect(() => parseText(text)).toThrow(PayloadError);
  expect(() => parseText(text)).toThrow(message);
});

test.each([
  ["2026-03-01T14:05:09.123456789+05:30", "2026-03-01T14:05:09.123456789+05:30"],
  [" 2026-03-01 14:05:09z ", "2026-03-01T14:05:09Z"],
  ["2026-03-01T14:05:09-0800", "2026-03-01T14:05:09-08:00"],
  ["", ZERO_TIME],
  [null, ZERO_TIME],
  ["0001-01-01T00:00:00.000+00:00", ZERO_TIME],
  ["0001-01-01T00:00:00", ZERO_TIME],
  ["2026-03-01T14:05:09", undefined],
  ["2026-02-30T14:05:09Z", undefined],
  ["01/03/2026", undefined],
])("normalizes the timestamp %j as %j", (text, time) => {
  expect(normalizeTimestamp(text)).toBe(time);
});

test("a fingerprint is FNV-1a 64 over the labels in byte order", async () => {
  const computeReference = (labels) => {
    let hash = 14695981039346656037n;
    for (const name of Object.keys(labels).sort((a, b) => Buffer.from(a).compare(Buffer.from(b)))) {
      for (const byte of [...Buffer.from(name), 255, ...Buffer.from(labels[name]), 255]) {
        hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 1099511628211n);
      }
    }
    return hash.toString(16).padStart(16, "0");
  };
  const text = fc.string({ unit: "binary" });
  await fc.assert(
    fc.property(
      fc.dictionary(text, text),
      (labels) => computeFingerprint(labels) === computeReference(labels),
    ),
    { seed: 5 },
  );
});
