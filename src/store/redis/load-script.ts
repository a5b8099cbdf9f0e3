import { readFileSync } from "node:fs";
import type { LuaScript } from "../../redis/connection.ts";
import { FILTER_BITS, SLOT_BYTES } from "./bloom-filter.ts";
import { encodeState, SCHEMA_VERSION } from "./schema.ts";

/** The constants that TypeScript and Lua share. Every script has them as local variables. */
const CONSTANTS = {
  SCHEMA_VERSION,
  FILTER_BITS,
  SLOT_BYTES,
  WAITING: encodeState("waiting"),
  DEAD: encodeState("dead"),
};

/** Reads `scripts/NAME.lua`, and replaces each line `--- @include OTHER` with `scripts/includes/OTHER.lua`. */
export function loadScript(name: string): LuaScript {
  const declarations = `local ${Object.keys(CONSTANTS)} = ${Object.values(CONSTANTS)}\n`;
  const body = readLuaFile(name).replace(/^--- @include (\S+)$/gm, (_, other) =>
    readLuaFile(`includes/${other}`),
  );
  // ioredis defines the name as a method of its client, so it must not be the name of an existing one.
  return { name: `script:${name}`, source: declarations + body };
}

function readLuaFile(name: string): string {
  return readFileSync(new URL(`scripts/${name}.lua`, import.meta.url), "utf8");
}
