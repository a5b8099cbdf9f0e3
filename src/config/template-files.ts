import { existsSync, globSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { formatFileError, formatPath } from "../common/diagnostics.ts";
import type { TemplateFile } from "../render/templates/template-settings.ts";
import { readTextFile } from "./text-file.ts";

/** Reads the files that `glob` matches, sorted by name. A glob without a match is reported in `problems`. */
export function readTemplateFiles(glob: string, baseDir: string) {
  const files: TemplateFile[] = [];
  const problems: string[] = [];
  // `statSync` alone would throw for a link that is broken or part of a cycle.
  const isFile = (match: string) =>
    existsSync(resolve(baseDir, match)) && statSync(resolve(baseDir, match)).isFile();
  const matches = existsSync(resolve(baseDir, glob))
    ? [glob]
    : globSync(toNodeSyntax(glob), { cwd: baseDir, followSymlinks: true }).filter(isFile).sort();
  if (matches.length === 0) problems.push(`no file matches ${formatPath(glob, baseDir)}`);
  for (const match of matches) {
    const path = isAbsolute(match) ? match : join(baseDir, match);
    try {
      files.push({ path, text: readTextFile(path) });
    } catch (error) {
      problems.push(`cannot read ${path}: ${formatFileError(error)}`);
    }
  }
  return { files, problems };
}

/** `globSync` has no backslash escapes, and reads `(a|b)` as alternatives only after a prefix such as `@`. */
function toNodeSyntax(glob: string): string {
  return glob.replace(/(?<![@!+*?\\])\([^()]*\|/g, "@$&").replace(/\\([()[\]])/g, "[$1]");
}
