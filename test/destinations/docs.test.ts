import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { buildConfig } from "../../src/config/build.ts";
import { DESTINATION_TYPES } from "../../src/destinations/registry.ts";
import { WEBHOOK_PAYLOAD } from "../support/destinations/machine-receivers.ts";

const PAGE = readFileSync(new URL("../../docs/destinations.md", import.meta.url), "utf8");

/** Sets each variable that the example reads to a URL, which is valid for every kind of secret. */
const createEnv = (toml) =>
  Object.fromEntries(
    (toml.match(/(?<=_env = ")\w+/g) ?? []).map((name) => [name, "https://example.com/hook"]),
  );

/** Returns the names in the first column of the table under `heading`. */
function listTableKeys(heading) {
  const section = PAGE.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
  return section.match(/^\| \[?`[^|]*/gm).flatMap((cell) => cell.match(/(?<=`)\w+(?=`)/g));
}

test("every type is listed, and every example loads with the documented min_interval", () => {
  expect(listTableKeys("Destinations").slice(1).sort()).toEqual([...DESTINATION_TYPES.keys()].sort());
  const examples = [...PAGE.matchAll(/```toml\n(.*?)```/gs)];
  expect(examples.length).toBeGreaterThan(5);
  for (const [, toml] of examples) {
    const { type, minIntervalMs } = buildConfig(parse(toml), { env: createEnv(toml) }).destinations.get(
      "devops",
    );
    expect(PAGE).toMatch(new RegExp(`^\\| \\[\`${type}\`.*\\| \`${minIntervalMs / 1000}s\` \\|`, "m"));
  }
});

test.each([
  ["webhook", ["Webhook", "TLS"]],
  ["email", ["Email", "TLS"]],
  ["homerun", ["homerun"]],
])("every key of %s is in a table", (name, headings) => {
  const { shape, secrets, tables } = DESTINATION_TYPES.get(name);
  expect(headings.flatMap(listTableKeys).sort()).toEqual(
    Object.keys({ ...shape, ...secrets, ...tables }).sort(),
  );
});

test("every field of the default body is in its table", () => {
  expect(listTableKeys("The default body").sort()).toEqual(Object.keys(WEBHOOK_PAYLOAD.shape).sort());
});
