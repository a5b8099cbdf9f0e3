// Tests the functions that have no recorded cases, because neither Go nor Debian's amtool has them.
import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { ALERT_BUDGET, MESSAGE_BUDGET } from "../../src/render/templates/circuit-breaker.ts";
import { STANDARD_FUNCTIONS } from "../../src/template/functions/standard.ts";
import * as limits from "../../src/template/limits.ts";
import { createIntlOffsetResolver, loadZone } from "../../src/template/time/zone.ts";
import { DATA, parseCase, resolveTestPath, TYPES } from "./cases.ts";

const REFERENCE_PAGE = readFileSync(resolveTestPath("../../docs/template-functions.md"), "utf8");
const EXAMPLE_ROWS = [
  ...REFERENCE_PAGE.matchAll(/^\| (`.+?) \| (?:.+ \| )?`(\{\{.+\}\}[^`]*)` \| `(.*)` \|$/gm),
].map((row) => row.slice(1).map((cell) => cell.replaceAll("\\|", "|"))) as [string, string, string][];

function renderTemplate(text: string): string {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-03-14T09:30:00Z") });
  const { set, errors } = parseCase(`{{ $t := mustToDate "2006-01-02 15:04" "2026-03-12 07:29" }}${text}`);
  expect(errors).toEqual([]);
  return set.compile("case", TYPES.group)(DATA);
}
afterEach(() => void vi.useRealTimers());

test("the reference lists every function and no other", () => {
  const section = REFERENCE_PAGE.slice(
    REFERENCE_PAGE.indexOf("## Functions"),
    REFERENCE_PAGE.indexOf("## Times"),
  );
  const listed = [...section.matchAll(/^\| (`.+?) \|/gm)].flatMap((row) =>
    [...(row[1] as string).matchAll(/`(\w+)[^`]*`/g)].map((call) => call[1]),
  );
  expect(listed.sort()).toEqual(Object.keys({ ...STANDARD_FUNCTIONS, ...TYPES.functions }).sort());
});

test("the reference states the current limits", () => {
  const documented = REFERENCE_PAGE.slice(
    REFERENCE_PAGE.indexOf("## Limits"),
    REFERENCE_PAGE.indexOf("## Differences"),
  ).match(/(?<=\| )[\d,.]+/g);
  const budgetLimits = [MESSAGE_BUDGET, ALERT_BUDGET, limits.DEFAULT_BUDGET].flatMap(
    ({ maxSteps, maxCpuMs }) => [maxSteps, maxCpuMs],
  );
  const { MAX_LENGTH, MAX_DEPTH, MAX_NESTING } = limits;
  expect(documented).toEqual(
    [...budgetLimits, MAX_LENGTH, MAX_DEPTH, MAX_NESTING].map((limit) => limit.toLocaleString("en")),
  );
});

test("every example in the reference is run", () => {
  expect(EXAMPLE_ROWS.length).toBe(REFERENCE_PAGE.match(/^\|.*\| `\{\{/gm)?.length);
});

test.each(EXAMPLE_ROWS)(
  "the documented example of %s renders the documented output",
  (_name, example, result) => {
    expect(renderTemplate(example)).toBe(result);
  },
);

test.each([
  [
    '{{ default 5 0 }} {{ default 5 false }} {{ default 5 list }} {{ default 5 (toDate "" "x") }} [{{ default 5 " " }}]',
    "5 5 5 5 [ ]",
  ],
  [
    '{{ Default 5 0 }} {{ Default 5 false }} {{ Default 5 list }} {{ Default 5 nil }} {{ Default 5 "" }}',
    "0 false [] 5 5",
  ],
  ['{{ coalesce 0 "" }} {{ when (toDate "" "x") "y" "n" }}', "<no value> y"],
  [
    "{{ toUpper nil }} {{ TrimSpace nil }} [{{ upper nil }}{{ lower nil }}{{ trim nil }}] {{ Contains 123 2 }}",
    "<NIL> <nil> [] true",
  ],
  [
    '[{{ "" | withPrefix "#" }}] {{ "db" | withPrefix "on " }} {{ "#a" | withPrefix "#" }} {{ "a" | withSuffix " " }}',
    "[] ondb #a a",
  ],
  [
    '[{{ optional "%s/%s" "prod" " " }}{{ optional "x" }}{{ optional "%s" 0 }}] {{ optional " %s" 7 }}',
    "[]  7",
  ],
  [
    '{{ range list 0 7.25 0.25 0.0000123 59.9999 60 7205 "-90.9" "NaN" "-Inf" }}{{ humanizeDuration . }},{{ end }}',
    "0s,7.25s,250ms,12.3us,60s,1m 0s,2h 0m 5s,-1m 30s,NaN,-Inf,",
  ],
  [
    '{{ trunc 9 "abc" }} {{ trunc -9 "abc" }} [{{ trunc 0 "abc" }}] {{ quote 1 nil "a" }}',
    'abc abc [] "1" "a"',
  ],
  [
    '{{ add }} {{ add "x" true 1.9 "0x10" }} {{ add 9223372036854775807 1 }} {{ div -7 2 }}',
    "0 18 -9223372036854775808 -3",
  ],
  [
    '{{ dateInZone "15:04" 60 "Nowhere" }} {{ ConvertTZ $t "Nowhere" }}',
    "00:01 Error loading timezone: unknown time zone Nowhere",
  ],
  ['{{ formatTime "15:04:05.0 -07" " 2026-01-02T03:04:05.6+02:00 " }}', "03:04:05.6 +02"],
])("%s", (text, expected) => {
  expect(renderTemplate(text)).toBe(expected);
});

test.each([
  'formatTime ""',
  "formatTime nil",
  'formatTime "15:04" 5',
  "duration 90",
  "duration nil",
  'humanizeDuration "90s"',
  "div 1 0",
  'ternary 1 2 "yes"',
])("%s fails", (call) => {
  expect(() => renderTemplate(`{{ ${call} }}`)).toThrow(/^case, line 1/);
});

test.each(["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu"])(
  "the Intl fallback returns the same offsets as the zone file for %s",
  (name) => {
    const getIntlOffset = createIntlOffsetResolver(name);
    for (let unixSeconds = 1.6e9; unixSeconds < 2.5e9; unixSeconds += 7e6) {
      const { seconds, isDst } = loadZone(name).getOffset(unixSeconds);
      expect({ ...getIntlOffset(unixSeconds) }).toEqual({
        seconds,
        isDst,
        abbreviation: expect.stringMatching(/^[+-]\d\d(30|45)?$/),
      });
    }
  },
);

test("a zone alias without a zone file is resolved unless it is ambiguous", () => {
  expect(loadZone("japan").getOffset(0).seconds).toBe(9 * 3600);
  expect(() => loadZone("IST")).toThrow("unknown time zone IST");
});
