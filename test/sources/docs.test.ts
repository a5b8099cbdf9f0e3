import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Metrics } from "../../src/common/metrics.ts";
import { getSourceSchema } from "../../src/config/sections/sources.ts";
import { STATUS_BY_REASON } from "../../src/http/error-response.ts";
import { githubSourceType } from "../../src/sources/github/source.ts";
import { SOURCE_TYPES } from "../../src/sources/registry.ts";

const PAGE = readFileSync(new URL("../../docs/sources.md", import.meta.url), "utf8");
const getSection = (heading) => PAGE.split(/^## /m).find((section) => section.startsWith(heading));

test.each(["alertmanager", "github", "message"])("the section on %s lists its keys", (name) => {
  const [table] = /^\| Key \|.*\n(?:\|.*\n)+/m.exec(getSection(`\`${name}\``));
  expect(table.match(/(?<=^\| `)\w+/gm)).toEqual(Object.keys(getSourceSchema(SOURCE_TYPES.get(name)).shape));
});

test("every type of source is listed", () => {
  for (const name of SOURCE_TYPES.keys()) expect(PAGE).toContain(`| [\`${name}\`](`);
});

test("GitHub's types have the attributes that are listed", () => {
  const rows = [...getSection("`github`").matchAll(/^\| `(\w+\.\w+)` \|(.*)/gm)];
  const listed = rows.map(([, type, cell]) => [
    type,
    ["repository", "private", "sender", "severity", ...cell.match(/(?<=`)\w+(?=`)/g)].sort(),
  ]);
  expect(listed).toEqual(
    githubSourceType.schemas.map(({ type, attributes }) => [type, Object.keys(attributes).sort()]),
  );
});

test("every rejection reason is listed with its status", () => {
  const listed = [...getSection("Responses").matchAll(/^\| (\d+) \| `(\w+)`/gm)].map(([, status, reason]) => [
    reason,
    +status,
  ]);
  const reasons = Object.keys(new Metrics().rejected);
  const expected = reasons.map((reason) => [reason, STATUS_BY_REASON[reason]]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(expected));
});
