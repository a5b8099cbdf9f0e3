import { existsSync, readFileSync } from "node:fs";
import { memoize } from "../memoize.ts";
import { type OffsetResolver, parseOffsetSeconds, parseZoneFile, type ZoneOffset } from "./zone-file.ts";

/** Go's `time.Location`. */
export interface Zone {
  readonly name: string;
  readonly getOffset: OffsetResolver;
}

const ZONEINFO_DIRECTORY = "/usr/share/zoneinfo";
const ZONE_NAME = /^[\w+-]{1,40}(?:\/[\w+-]{1,40}){0,3}$/;
// Intl also accepts non-IANA abbreviations such as IST, which can denote several time zones.
const AMBIGUOUS_NAME = /^(?![CEMW]ET|[EHM]ST|GMT|UCT|UTC|PRC|RO[CK])[a-z]{3}$/i;
const MAX_DATE_MS = 8.64e15;

export function createFixedZone(name: string, offset: number): Zone {
  const zoneOffset: ZoneOffset = { seconds: offset, abbreviation: name, isDst: false };
  return { name, getOffset: () => zoneOffset };
}

export const UTC = createFixedZone("UTC", 0);

/** The fallback for a system without zone files. Abbreviations are numeric offsets, as in many zone files. */
export function createIntlOffsetResolver(timeZone: string): OffsetResolver {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  const formatOffset = (epochMs: number): string => format.format(epochMs).split("GMT")[1] || "+00:00";
  return (unixSeconds) => {
    const epochMs = Math.max(-MAX_DATE_MS / 2, Math.min(unixSeconds * 1000, MAX_DATE_MS / 2));
    const text = formatOffset(epochMs);
    const offset = parseOffsetSeconds(text);
    const year = new Date(epochMs).getUTCFullYear();
    return {
      seconds: offset,
      abbreviation: text.replace(/:00$|:/g, ""),
      get isDst() {
        return [0, 6].some((month) => parseOffsetSeconds(formatOffset(Date.UTC(year, month))) < offset);
      },
    };
  };
}

function loadZoneFile(name: string): OffsetResolver | undefined {
  const path = `${ZONEINFO_DIRECTORY}/${name}`;
  return existsSync(path) ? parseZoneFile(readFileSync(path)) : undefined;
}

function getCanonicalName(timeZone: string): string {
  return new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone;
}

function createOffsetResolver(name: string): OffsetResolver {
  const fromFile = loadZoneFile(name);
  if (fromFile) return fromFile;
  if (AMBIGUOUS_NAME.test(name)) throw new Error(`time zone abbreviation ${name} is ambiguous`);
  // Debian ships legacy names, such as CET and US/Eastern, in a package that is rarely installed.
  const timeZone = getCanonicalName(name);
  return loadZoneFile(timeZone) ?? createIntlOffsetResolver(timeZone);
}

const findCachedZone = memoize((name: string): Zone | null => {
  if (name === "" || name === "UTC") return UTC;
  if (name === "Local") {
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    return { name, getOffset: (findCachedZone(timeZone) ?? UTC).getOffset };
  }
  try {
    return ZONE_NAME.test(name) ? { name, getOffset: createOffsetResolver(name) } : null;
  } catch {
    return null;
  }
});

// The local zone of the current rendering. A module variable is safe, because rendering is synchronous.
let localZone: Zone | undefined;

/** Runs `operation` with `zone` as Go's `time.Local`, instead of the time zone of the process. */
export function runWithLocalZone<Result>(zone: Zone, operation: () => Result): Result {
  const previousZone = localZone;
  localZone = zone;
  try {
    return operation();
  } finally {
    localZone = previousZone;
  }
}

export function findZone(name: string): Zone | undefined {
  return name === "Local" && localZone ? localZone : (findCachedZone(name) ?? undefined);
}

export function loadZone(name: string): Zone {
  const zone = findZone(name);
  if (!zone) throw new Error(`unknown time zone ${name}`);
  return zone;
}

/** Loads the zone of the `timezone` setting, which can be any name that Intl accepts. */
export function loadConfiguredZone(name: string): Zone {
  return findZone(name) ?? loadZone(getCanonicalName(name));
}
