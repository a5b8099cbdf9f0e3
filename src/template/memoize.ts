import { isText, toPlainString } from "./values/text.ts";

const MAX_ENTRIES = 512;
const MAX_KEY_LENGTH = 4096;

/** Caches the results of `compute`. Keys can come from alerts, so their number and length are bounded. */
export function memoize<Key, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const cache = new Map<Key, Result>();
  return (key) => {
    let result = cache.get(key);
    if (result === undefined) {
      result = compute(key);
      if (cache.size >= MAX_ENTRIES) cache.clear();
      if (!isText(key) || toPlainString(key).length <= MAX_KEY_LENGTH) cache.set(key, result);
    }
    return result;
  };
}
