import { loadRe2 } from "../common/re2.ts";

/** Returns the syntax error in `pattern`, or undefined if it is valid. */
export function validatePattern(pattern: string): string | undefined {
  try {
    loadRe2().RE2JS.compile(pattern);
    return undefined;
  } catch (error) {
    return (error as Error).message.replace(/^error parsing regexp: /, "");
  }
}
