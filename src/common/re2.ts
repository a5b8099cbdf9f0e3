import { createRequire } from "node:module";
import type * as Re2js from "re2js";

let library: typeof Re2js | undefined;

/** Loads re2js on first use, since most configurations have no regular expression. */
export function loadRe2(): typeof Re2js {
  library ??= createRequire(import.meta.url)("re2js") as typeof Re2js;
  return library;
}
