import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTempDirectory } from "../config/fixtures.ts";
import { PROJECT_DIRECTORY } from "../packaging/npm-environment.ts";
import { ChildProcessHandle } from "../support/child-process.ts";
import { readProjectFile, readProse } from "./pages.ts";

const LAYERS = readProse("docs/architecture.md").match(/(?<=^\| `src\/)[\w-]+(?=\/` \|)/gm);

test("the architecture page lists every directory of src/, and main.ts is the only other entry", () => {
  expect(readdirSync(join(PROJECT_DIRECTORY, "src")).sort()).toEqual([...LAYERS, "main.ts"].sort());
});

test("the linter rejects exactly the imports from a later layer, at any depth", async () => {
  const imports = LAYERS.flatMap((importer, importerIndex) =>
    LAYERS.flatMap((imported, importedIndex) =>
      ["", "nested/"].map((subdirectory) => ({
        path: `src/${importer}/${subdirectory}${imported}.ts`,
        code: `export type { T } from "${subdirectory && "../"}../${imported}/${subdirectory}module.ts";`,
        isForbidden: importedIndex > importerIndex,
      })),
    ),
  );
  const cwd = createTempDirectory({
    "biome.jsonc": readProjectFile("biome.jsonc"),
    ...Object.fromEntries(imports.map(({ path, code }) => [path, code])),
  });
  const flags = ["--vcs-enabled=false", "--reporter=github", "--max-diagnostics=none"];
  const biome = new ChildProcessHandle(
    [join(PROJECT_DIRECTORY, "node_modules/.bin/biome"), "lint", ...flags],
    { cwd },
  );
  await biome.exited;

  const rejectedPaths = biome.output.match(/(?<=noRestrictedImports,file=[^,]*)src\/[\w/-]+\.ts/g);
  const expectedPaths = imports.filter(({ isForbidden }) => isForbidden).map(({ path }) => path);
  expect(rejectedPaths?.sort()).toEqual(expectedPaths.sort());
});
