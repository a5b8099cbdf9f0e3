/** Joins adjacent `texts` while the result is at most `maxLength`. Empty strings are omitted. */
export function joinWithinLimit(texts: readonly string[], separator: string, maxLength: number): string[] {
  const joined: string[] = [];
  for (const text of texts) {
    if (text === "") continue;
    const last = joined.at(-1);
    if (last === undefined || last.length + separator.length + text.length > maxLength) joined.push(text);
    else joined[joined.length - 1] = last + separator + text;
  }
  return joined;
}
