/** Splits a comma-separated list, such as `env=prod, rollback`. */
export function splitTags(text: string): string[] {
  return text.split(",").flatMap((tag) => tag.trim() || []);
}

/** Converts a tag to an attribute. A tag without `=` has the value "true". */
export function parseTag(tag: string): [name: string, value: string] {
  const index = tag.indexOf("=");
  if (index === -1) return [tag.toLowerCase(), "true"];
  return [tag.slice(0, index).trim().toLowerCase(), tag.slice(index + 1).trim()];
}
