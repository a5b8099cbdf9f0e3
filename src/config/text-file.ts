import { readFileSync } from "node:fs";

/** Removes a byte order mark and converts CRLF to LF. Throws if the file is not valid UTF-8. */
export function readTextFile(path: string): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replaceAll("\r\n", "\n");
}
