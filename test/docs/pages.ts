import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_DIRECTORY } from "../packaging/npm-environment.ts";

const CODE_BLOCK_PATTERN = /^( *)```(.*)\n([\s\S]*?)^\1```$/gm;

export const readProjectFile = (path) => readFileSync(join(PROJECT_DIRECTORY, path), "utf8");

export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(PROJECT_DIRECTORY, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** Every fenced code block of the manual. */
export const CODE_BLOCKS = PAGES.flatMap((page) => {
  const text = readProjectFile(page);
  return [...text.matchAll(CODE_BLOCK_PATTERN)].map(({ index, 2: language, 3: code }) => ({
    location: `${page}:${text.slice(0, index).split("\n").length}`,
    language,
    code,
  }));
});

export const getCodeBlocks = (expectedLanguage) =>
  CODE_BLOCKS.filter(({ language }) => language === expectedLanguage);

export const readProse = (page) => readProjectFile(page).replace(CODE_BLOCK_PATTERN, "");
