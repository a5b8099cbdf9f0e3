import { ANY, DICT, Dict, LIST, TEXT, TEXTS, type Value } from "../values/go-type.ts";
import { getTypeName } from "../values/inspect.ts";
import { isText, toPlainString } from "../values/text.ts";
import { defineVariadicFunction } from "./define.ts";

function createDict(...items: Value[]): Dict {
  if (items.length % 2 !== 0) throw new Error("dict requires an even number of arguments");
  const entries = new Dict();
  for (let index = 0; index < items.length; index += 2) {
    const key = items[index];
    if (!isText(key)) throw new Error(`dict keys must be strings, not ${getTypeName(key)}`);
    entries.set(toPlainString(key), items[index + 1]);
    if (typeof key !== "string") entries.taggedKeys.set(key.text, key);
  }
  return entries;
}

export const COLLECTION_FUNCTIONS = {
  stringSlice: defineVariadicFunction([], TEXT, TEXTS, (...items) => items),
  list: defineVariadicFunction([], ANY, LIST, (...items) => items),
  append: defineVariadicFunction([LIST], ANY, LIST, (list, ...items) => list.concat(items)),
  dict: defineVariadicFunction([], ANY, DICT, createDict),
};
