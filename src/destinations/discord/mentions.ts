// https://discord.com/developers/docs/resources/message#allowed-mentions-object
import { isObject } from "../../common/json.ts";

const MENTION = /^(?:@?(?:all|everyone|here)|(?:users\/|roles\/)?\d{15,20})$/;

export function validateMention(mention: string): string | undefined {
  if (MENTION.test(mention)) return undefined;
  return `expected "everyone", "here", a user's numeric id or "roles/" and a role's, found ${JSON.stringify(mention)}`;
}

function parseMention(mention: string): { kind: "everyone" | "users" | "roles"; id: string; tag: string } {
  const id = /\d+/.exec(mention)?.[0];
  if (id === undefined)
    return { kind: "everyone", id: "", tag: mention.endsWith("here") ? "@here" : "@everyone" };
  return mention.startsWith("roles/")
    ? { kind: "roles", id, tag: `<@&${id}>` }
    : { kind: "users", id, tag: `<@${id}>` };
}

export function formatMentions(mentions: readonly string[]): string {
  return [...new Set(mentions.map((mention) => parseMention(mention).tag))].join(" ");
}

/** Allows only the configured `mentions` and those in the template's `allowed_mentions`. */
export function buildAllowedMentions(
  mentions: readonly string[],
  templateValue: unknown,
): Record<string, unknown[]> {
  const readSet = (key: string): Set<unknown> =>
    new Set(isObject(templateValue) && Array.isArray(templateValue[key]) ? templateValue[key] : []);
  const allowed = { parse: readSet("parse"), users: readSet("users"), roles: readSet("roles") };
  for (const { kind, id } of mentions.map(parseMention)) {
    if (kind === "everyone") allowed.parse.add(kind);
    // Discord rejects a list of ids if `parse` already contains their kind.
    else if (!allowed.parse.has(kind)) allowed[kind].add(id);
  }
  const lists = Object.entries(allowed).filter(([key, { size }]) => key === "parse" || size > 0);
  return Object.fromEntries(lists.map(([key, list]) => [key, [...list]]));
}
