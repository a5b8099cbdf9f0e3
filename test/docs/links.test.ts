import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_DIRECTORY } from "../packaging/npm-environment.ts";
import { PAGES, readProjectFile, readProse } from "./pages.ts";

/** Derives the anchors from the headings, as GitHub does. */
function getAnchors(page) {
  return [...readProse(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.each(PAGES)("the relative links and anchors of %s resolve", (page) => {
  const links = readProse(page)
    .replace(/`[^`\n]*`/g, "")
    .match(/(?<=\]\()[^)\s]+|(?<=src=")[^"]+/g);
  const isBroken = (link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(PROJECT_DIRECTORY, target)) || (anchor && !getAnchors(target).includes(anchor));
  };
  expect((links ?? []).filter((link) => !/^\w+:/.test(link) && isBroken(link))).toEqual([]);
});

test("the README's table lists every page", () => {
  const listed = readProjectFile("README.md").match(/(?<=^\| \[.*?\]\()docs\/[\w-]+\.md/gm);
  expect(listed.sort()).toEqual(PAGES.filter((page) => page.startsWith("docs/")).sort());
});

test("the files and directories that the architecture page names exist", () => {
  const paths = readProse("docs/architecture.md").match(/(?<=`)(?:src|test|bench|docs)\/[\w./-]*(?=`)/g);
  expect(paths.filter((path) => !existsSync(join(PROJECT_DIRECTORY, path)))).toEqual([]);
});
