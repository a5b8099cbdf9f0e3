import { getLabel, type Labels } from "../../model/notification.ts";
import { compareStrings } from "../../template/engine.ts";

/** The labels that usually identify the affected system, most specific first. */
const LOCATION_LABELS = ["pod", "instance", "host", "hostname", "node", "service"];
const MAX_LOCATION_LENGTH = 48;

// `channel` is last, because the reader already knows it.
const SORT_KEYS = new Map([
  ...["alertname", ...LOCATION_LABELS].map((name, index, all) => [name, index - all.length] as const),
  ["channel", 1],
]);

/** Sorts `names` in place: `alertname`, the location labels, then the others alphabetically. */
export function sortLabelsForDisplay(names: string[]): string[] {
  if (names.length < 2) return names;
  return names.sort((a, b) => (SORT_KEYS.get(a) ?? 0) - (SORT_KEYS.get(b) ?? 0) || compareStrings(a, b));
}

/** Returns the most specific location, or "" if it is too long for a heading or `summary` contains it. */
export function getLocationLabel(labels: Labels, summary: string): string {
  const name = LOCATION_LABELS.find((candidate) => getLabel(labels, candidate));
  const location = name === undefined ? "" : (labels[name] as string);
  return location.length > MAX_LOCATION_LENGTH || summary.includes(location) ? "" : location;
}
