import { SECTION_NAMES } from "../../src/config/build.ts";
import { APPLICATION_SCHEMA } from "../../src/config/sections/application.ts";
import { DEFAULTS_SCHEMA } from "../../src/config/sections/defaults.ts";
import { getDestinationSchema } from "../../src/config/sections/destinations.ts";
import { RULE_SCHEMA } from "../../src/config/sections/rules.ts";
import { getSourceSchema } from "../../src/config/sections/sources.ts";
import { TEMPLATES_SCHEMA } from "../../src/config/sections/templates.ts";
import { listKeys } from "../../src/config/table.ts";
import { customDestination } from "../../src/destinations/custom/custom-destination.ts";
import { DESTINATION_TYPES } from "../../src/destinations/registry.ts";
import { customSourceType } from "../../src/sources/custom/source.ts";
import { SOURCE_TYPES } from "../../src/sources/registry.ts";

/** A program that compiles only if `BridgeConfig` has exactly the keys and the types that the code reads. */
export function generateConfigKeyAssertions() {
  const destinations = [...DESTINATION_TYPES.values(), customDestination].map(getDestinationSchema);
  const sources = [...SOURCE_TYPES.values(), customSourceType].map(getSourceSchema);
  const names = {
    "Keys<BridgeConfig>": SECTION_NAMES,
    'Keys<BridgeConfig["application"]>': listKeys(APPLICATION_SCHEMA),
    'Keys<BridgeConfig["defaults"]>': listKeys(DEFAULTS_SCHEMA),
    'Keys<BridgeConfig["templates"]>': listKeys(TEMPLATES_SCHEMA),
    'Keys<NonNullable<BridgeConfig["rules"]>[string]>': listKeys(RULE_SCHEMA),
    "Keys<DestinationConfig>": destinations.flatMap(listKeys),
    "Keys<SourceConfig>": sources.flatMap(listKeys),
    'NonNullable<DestinationConfig["type"]>': [...DESTINATION_TYPES.keys()],
    'NonNullable<SourceConfig["type"]>': [...SOURCE_TYPES.keys()],
  };
  const checks = Object.entries(names).map(
    ([type, keys]) => `({ ${[...new Set(keys)].map((key) => `${key}: 1`)} }) satisfies Record<${type}, 1>;`,
  );
  return `import type { BridgeConfig, DestinationConfig, SourceConfig } from "alertyg";
    type Keys<Table> = Table extends object ? keyof Table : never;
    ${checks.join("\n")}`;
}
