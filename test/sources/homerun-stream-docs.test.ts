import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { buildConfig } from "../../src/config/build.ts";
import { DESTINATION_TYPES } from "../../src/destinations/registry.ts";
import { SOURCE_TYPES } from "../../src/sources/registry.ts";

const PAGE = readFileSync(new URL("../../docs/homerun-streams.md", import.meta.url), "utf8");

test.each([
  ["As a source", SOURCE_TYPES],
  ["As a destination", DESTINATION_TYPES],
])('"%s" lists every key, and its example loads', (heading, types) => {
  const section = PAGE.split(/^## /m).find((text) => text.startsWith(heading));
  const { secrets, shape } = types.get("homerun_stream");
  expect(section.match(/(?<=^\| `)\w+/gm)).toEqual(Object.keys({ ...secrets, ...shape }));
  const example = {
    routes: { devops: { webhook_url: "stdout:" } },
    ...parse(/```toml\n(.*?)```/s.exec(section)[1]),
  };
  const { sources, destinations } = buildConfig(example, { env: { HOMERUN_REDIS_URL: "redis://bus" } });
  expect([...sources.keys(), ...destinations.keys()]).toContain("homerun");
});
