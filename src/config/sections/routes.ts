import type { KeyPath } from "../../common/diagnostics.ts";
import type { DestinationSettings } from "../../delivery/settings.ts";
import { DESTINATION_TYPES, detectDestinationType } from "../../destinations/registry.ts";
import type { ParseContext } from "../parse-context.ts";
import { createReferenceValidator, destinationListSchema } from "../references.ts";
import { getSecretKeyVariants } from "../secrets.ts";
import { listKeys, readNamedTables, readTable, type Table } from "../table.ts";
import { type DestinationDefaults, getDestinationSchema, readDestination } from "./destinations.ts";

export const ROUTE_SHAPE = { to: destinationListSchema.optional() };

/** Reads `[destinations]` and `[routes]` together, since a route can also define a destination. */
export function readRoutes(context: ParseContext, sections: Table, defaults: DestinationDefaults) {
  const destinations = new Map<string, DestinationSettings>();
  const routes = new Map<string, readonly string[]>();
  const routeTables = readNamedTables(context, "routes", sections.routes);
  const destinationTables = readNamedTables(context, "destinations", sections.destinations);
  const names = new Set(destinationTables.keys());
  for (const [name, table] of routeTables) if (definesDestination(table)) names.add(name);
  const validateDestinations = createReferenceValidator(context, "destination", names);

  const addDestination = (path: readonly [string, string], table: Table, routeKeys?: readonly string[]) => {
    const settings = readDestination(context, path, table, defaults, routeKeys);
    if (settings) destinations.set(settings.name, settings);
  };
  for (const [name, table] of destinationTables) addDestination(["destinations", name], table);

  for (const [name, table] of routeTables) {
    const path = ["routes", name] as const;
    const isDestination = definesDestination(table);
    if (isDestination && destinationTables.has(name)) {
      const hint = "rename one, or give the route only `to`";
      context.addError(path, `a destination under [destinations] has this name; ${hint}`);
    }
    if (isDestination) addDestination(path, table, Object.keys(ROUTE_SHAPE));
    else rejectDestinationKeys(context, path, table);

    // The destination type can define `to` itself, as email does for its recipients.
    const typeName = typeof table.type === "string" ? table.type.trim().toLowerCase() : "";
    const routeTable = DESTINATION_TYPES.get(typeName)?.shape.to ? {} : { to: table.to };
    const { to = [] } = readTable(context, path, routeTable, { shape: ROUTE_SHAPE });
    validateDestinations([...path, "to"], to);
    routes.set(name, [...new Set(isDestination ? [name, ...to] : to)]);
  }
  return { destinations, routes, validateDestinations };
}

function definesDestination(route: Table): boolean {
  const keys = ["type", "send", ...getSecretKeyVariants("webhook_url")];
  return route.to === undefined || keys.some((key) => key in route);
}

function rejectDestinationKeys(context: ParseContext, path: KeyPath, { to: _, ...table }: Table): void {
  const extraKeys = listKeys(getDestinationSchema(detectDestinationType(undefined)));
  readTable(context, path, table, { shape: ROUTE_SHAPE, extraKeys });
  const message = "this route has no destination of its own; set the key on the destinations in `to`";
  for (const key of extraKeys) if (key in table) context.addError([...path, key], message);
}
