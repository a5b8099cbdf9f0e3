import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { readTemplateFiles } from "../../src/config/template-files.ts";
import { createTempDirectory } from "./fixtures.ts";

const FILES = [
  "config/t/a.tmpl",
  "config/t/b.tmpl",
  "config/t/c.txt",
  "config/t/D.TMPL",
  "config/t/.hidden.tmpl",
  "config/t/.git/e.tmpl",
  "config/t/directory.tmpl/f.tmpl",
  "config/map/..2027_01_08/a.tmpl",
  "config/map/..2027_01_08/team/b.tmpl",
  "config/links/a.tmpl",
  "config/old (1)/a.tmpl",
  "config/[old]/a.tmpl",
  "shared/s.tmpl",
];

const TARGETS_BY_LINK = {
  // Kubernetes mounts a ConfigMap in this layout.
  "config/map/..data": "..2027_01_08",
  "config/map/a.tmpl": "..data/a.tmpl",
  "config/map/team": "..data/team",
  "config/shared-link": "../shared",
  "config/links/broken.tmpl": "missing",
  "config/links/cycle.tmpl": "cycle.tmpl",
  "config/links/under-a-file.tmpl": "a.tmpl/x",
};

/** Returns paths relative to the base directory. `ROOT` in `glob` is the absolute path of its parent. */
function matchGlob(glob) {
  const root = createTempDirectory(Object.fromEntries(FILES.map((path) => [path, ""])));
  for (const [link, target] of Object.entries(TARGETS_BY_LINK)) symlinkSync(target, join(root, link));
  const baseDir = join(root, "config");
  const { files, problems } = readTemplateFiles(glob.replace("ROOT", root), baseDir);
  return {
    paths: files.map(({ path }) => relative(baseDir, path)),
    problems: problems.map((problem) => problem.replace(`${baseDir}/`, "")),
  };
}

test.each([
  ["t/*.tmpl", ["t/a.tmpl", "t/b.tmpl"]],
  ["./t/*", ["t/D.TMPL", "t/a.tmpl", "t/b.tmpl", "t/c.txt"]],
  ["t/**/*.tmpl", ["t/a.tmpl", "t/b.tmpl", "t/directory.tmpl/f.tmpl"]],
  ["t/.*.tmpl", ["t/.hidden.tmpl"]],
  ["t/.git/*", ["t/.git/e.tmpl"]],
  ["t/{b,c}.{tmpl,txt}", ["t/b.tmpl", "t/c.txt"]],
  ["t/[!a].tmpl", ["t/b.tmpl"]],
  ["t/(a|b).tmpl", ["t/a.tmpl", "t/b.tmpl"]],
  ["t/@(a|b).tmpl", ["t/a.tmpl", "t/b.tmpl"]],
  ["old \\(1\\)/*.tmpl", ["old (1)/a.tmpl"]],
  ["\\[old\\]/*.tmpl", ["[old]/a.tmpl"]],
  ["../shared/*.tmpl", ["../shared/s.tmpl"]],
  ["ROOT/shared/*.tmpl", ["../shared/s.tmpl"]],
  ["map/*", ["map/a.tmpl"]],
  ["map/*/*.tmpl", ["map/team/b.tmpl"]],
  ["map/**/*.tmpl", ["map/a.tmpl", "map/team/b.tmpl"]],
  ["map/..data/*.tmpl", ["map/..data/a.tmpl"]],
  ["**/s.tmpl", ["shared-link/s.tmpl"]],
  ["links/*.tmpl", ["links/a.tmpl"]],
])("%s matches %j", (glob, paths) => {
  expect(matchGlob(glob)).toEqual({ paths, problems: [] });
});

test.each([
  ["t", "cannot read t: it is a directory"],
  ["t/dir*", "no file matches t/dir*"],
  ["links/broken.tmpl", "no file matches links/broken.tmpl"],
  ["links/cycle.tmpl", "no file matches links/cycle.tmpl"],
  ["missing/*.tmpl", "no file matches missing/*.tmpl"],
])("%s is an error", (glob, problem) => {
  expect(matchGlob(glob)).toEqual({ paths: [], problems: [problem] });
});
