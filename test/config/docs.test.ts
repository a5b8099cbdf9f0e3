import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.ts";
import { CONFIG_FLAGS, getEnvName } from "../../src/config/flags.ts";
import { ParseContext } from "../../src/config/parse-context.ts";
import { APPLICATION_SCHEMA, RESTART_ONLY_SETTINGS } from "../../src/config/sections/application.ts";
import { DEFAULTS_SCHEMA } from "../../src/config/sections/defaults.ts";
import { getDestinationSchema } from "../../src/config/sections/destinations.ts";
import { SEVERITY_LISTS_SCHEMA } from "../../src/config/sections/severities.ts";
import { TEMPLATES_SCHEMA } from "../../src/config/sections/templates.ts";
import { readTable } from "../../src/config/table.ts";
import { DESTINATION_TYPES } from "../../src/destinations/registry.ts";
import { BUILT_IN_SEVERITY_NAMES } from "../../src/model/severity.ts";

const PROJECT = new URL("../..", import.meta.url);
const CONFIGURATION = readFileSync(new URL("docs/configuration.md", PROJECT), "utf8");
const COMMAND_LINE = readFileSync(new URL("docs/commands.md", PROJECT), "utf8");

/** Returns the rows of a section's table as arrays of cells, without backticks. */
function parseTableRows(page, heading) {
  const section = page.split(/^## /m).find((text) => text.startsWith(heading));
  return section.match(/^\| `.*/gm).map((row) =>
    row
      .replaceAll("`", "")
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

test.each([
  ["application", APPLICATION_SCHEMA],
  ["defaults", DEFAULTS_SCHEMA],
  ["severities", SEVERITY_LISTS_SCHEMA],
  ["templates", TEMPLATES_SCHEMA],
])("the table of [%s] lists every key with its actual default", (name, schema) => {
  const rows = parseTableRows(CONFIGURATION, `\`[${name}]\``);
  expect(rows.map(([key]) => key).sort()).toEqual(Object.keys(schema.shape).sort());

  const documented = rows.filter(
    ([key, value]) => value !== "unset" && !(key === "proxy_url" && value === '""'),
  );
  const context = new ParseContext();
  const values = readTable(
    context,
    [],
    parse(documented.map(([key, value]) => `${key} = ${value}`).join("\n")),
    schema,
  );
  context.throwIfErrors();
  expect(values).toEqual(readTable(context, [], {}, schema));
});

test("the destination table lists the keys that all types share", () => {
  const rows = parseTableRows(CONFIGURATION, "Routes and destinations");
  const { shape, extraKeys } = getDestinationSchema(DESTINATION_TYPES.get("google_chat"));
  const expectedKeys = [...Object.keys(shape), ...extraKeys, "to"].filter(
    (key) => !(key in DEFAULTS_SCHEMA.shape),
  );
  expect(rows.map(([key]) => key).sort()).toEqual(expectedKeys.sort());
});

test("the table of [severities] lists the built-in names", () => {
  for (const [severity, , names] of parseTableRows(CONFIGURATION, "`[severities]`")) {
    expect(names.replace(/, and any.*/, "").split(", ")).toEqual(BUILT_IN_SEVERITY_NAMES[severity]);
  }
});

test("each command has a table of its flags, with their environment variables", async () => {
  const tables = [...COMMAND_LINE.matchAll(/(?:^\| `-.*\n)+/gm)].map(([table]) =>
    table.match(/(?<=^\| `-)\w+/gm),
  );
  const commands = await Promise.all([...COMMANDS.values()].map(({ load }) => load()));
  expect(tables).toEqual(commands.map(({ command }) => Object.keys(command.flags)));
  for (const flag of Object.keys(CONFIG_FLAGS))
    expect(COMMAND_LINE).toContain(`| \`-${flag}\` | \`${getEnvName(flag)}\` |`);
});

test("docs/operations.md lists every restart-only key", () => {
  const [paragraph] = /until a restart.*?\n\n/s.exec(
    readFileSync(new URL("docs/operations.md", PROJECT), "utf8"),
  );
  const expectedKeys = RESTART_ONLY_SETTINGS.map(({ key }) => key);
  expect(paragraph.match(/(?<=`)[\w*]+(?=`)/g).sort()).toEqual(expectedKeys.sort());
});
