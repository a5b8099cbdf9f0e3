import { alertmanagerSourceType } from "./alertmanager/source.ts";
import { githubSourceType } from "./github/source.ts";
import { homerunStreamSourceType } from "./homerun-stream/source.ts";
import { messageSourceType } from "./message/source.ts";
import type { SourceType } from "./source-type.ts";

const TYPES = [alertmanagerSourceType, githubSourceType, messageSourceType, homerunStreamSourceType] as const;

export type RegisteredSourceType = (typeof TYPES)[number];

export const SOURCE_TYPES: ReadonlyMap<string, SourceType> = new Map(TYPES.map((type) => [type.name, type]));
