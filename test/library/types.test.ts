import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ChildProcessHandle } from "../support/child-process.ts";

// A user need not have @types/node, which the declarations of undici, pino and our internal modules require.
test("the published declarations import no package except hono", () => {
  const files = new Set([new URL("../../dist/library/index.d.ts", import.meta.url).href]);
  const packages = new Set<string>();
  for (const file of files) {
    const declarations = readFileSync(new URL(file), "utf8").replace(/\/\*\*.*?\*\//gs, "");
    for (const [, specifier] of declarations.matchAll(/(?:from |import\()"([^"]+)"/g)) {
      if (specifier.startsWith(".")) files.add(new URL(specifier.replace(/\.[jt]s$/, ".d.ts"), file).href);
      else packages.add(specifier);
    }
  }
  expect([...files]).toContainEqual(expect.stringMatching(/config-types\.d\.ts$/));
  expect([...packages]).toEqual(["hono"]);
});

test.each([false, true])(
  "the released config types are accepted, with exactOptionalPropertyTypes %s",
  async (isExact) => {
    const options = `--ignoreConfig --noEmit --strict --skipLibCheck --exactOptionalPropertyTypes ${isExact}`;
    const tsc = new ChildProcessHandle([
      join(import.meta.dirname, "../../node_modules/.bin/tsc"),
      ...options.split(" "),
      join(import.meta.dirname, "released-types/config.ts"),
    ]);
    expect({ code: (await tsc.exited).code, output: tsc.output }).toEqual({ code: 0, output: "" });
  },
);
