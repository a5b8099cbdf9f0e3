import type { Labels } from "../../model/notification.ts";
import {
  compareStrings,
  createMapType,
  createSliceType,
  createStructType,
  joinText,
  STRING,
  STRINGS,
  TEXT,
} from "../../template/engine.ts";

export type Pair = readonly [name: string, value: string];

/** Returns the names in Alertmanager's order: `alertname` first, then the others by their UTF-8 bytes. */
export function sortLabelNames(labels: Labels): string[] {
  const names = Object.keys(labels);
  // Senders that are written in Go have already sorted them.
  if (names.some((name, index) => index > 0 && compareStrings(names[index - 1] as string, name) > 0)) {
    names.sort(compareStrings);
  }
  const index = names.indexOf("alertname");
  if (index > 0) names.unshift(...names.splice(index, 1));
  return names;
}

function getSortedPairs(labels: Labels): Pair[] {
  return sortLabelNames(labels).map((name) => [name, labels[name] as string]);
}

function formatPairs(pairs: readonly Pair[]): string {
  return pairs.map(([name, value]) => `${name}=${value}`).join(", ");
}

const NAMES = createSliceType(STRING, "template.Strings");
NAMES.addMethod("Join", [TEXT], TEXT, (items, separator) => joinText(separator, items));

export const PAIR = createStructType<Pair>("template.Pair")
  .addField("Name", STRING, (pair) => pair[0])
  .addField("Value", STRING, (pair) => pair[1]);

const PAIRS = createSliceType(PAIR, "template.Pairs")
  .addMethod("Names", [], NAMES, (pairs) => pairs.map((pair) => pair[0]))
  .addMethod("Values", [], NAMES, (pairs) => pairs.map((pair) => pair[1]))
  .addMethod("String", [], STRING, formatPairs);

/** Alertmanager's `KV`, for labels and annotations. */
export const LABELS = createMapType<string, Labels>(STRING, "template.KV");
LABELS.addMethod("SortedPairs", [], PAIRS, getSortedPairs)
  .addMethod("Names", [], NAMES, sortLabelNames)
  .addMethod("Values", [], NAMES, (labels) => sortLabelNames(labels).map((name) => labels[name] as string))
  .addMethod("String", [], STRING, (labels) => formatPairs(getSortedPairs(labels)))
  .addMethod("Remove", [STRINGS], LABELS, (labels, names) => {
    const removed = new Set(names);
    return Object.fromEntries(Object.entries(labels).filter(([name]) => !removed.has(name)));
  });
