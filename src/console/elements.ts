import { type Child, h } from "./dom.ts";
import { renderAutolinkedText } from "./external-link.ts";
import { formatTime } from "./format.ts";

export type Variant = "success" | "warning" | "error" | "neutral";
export type Badge = readonly [text: string, variant: Variant];

export function renderBadge(text: string, variant: Variant): HTMLElement {
  return h("span", { class: `badge ${variant}` }, text);
}

export function renderNote(...content: Child[]): HTMLElement {
  return h("p", { class: "muted small" }, content);
}

export function renderViewHeader(title: string, ...description: Child[]): HTMLElement {
  return h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, description));
}

export function renderEmptyState(heading: string, ...description: Child[]): HTMLElement {
  const content = [h("h2", {}, heading), h("p", { class: "muted" }, description)];
  return h("div", { class: "panel empty-state", "data-key": "empty" }, content);
}

export function renderTime(timestamp: number | string): HTMLElement {
  return h("time", { title: new Date(timestamp).toString() }, formatTime(timestamp));
}

/** Renders each value in a large font, above its name. */
export function renderStats(stats: Readonly<Record<string, number | string>>): HTMLElement {
  const items = Object.entries(stats).map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value.toLocaleString())),
  );
  return h("dl", { class: "stats" }, items);
}

/** Omits pairs with an empty value, and converts URLs in string values to links. */
export function renderKeyValueList(pairs: readonly (readonly [string, Child])[]): HTMLElement {
  const renderValue = (value: Child) => (typeof value === "string" ? renderAutolinkedText(value) : value);
  const items = pairs.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, renderValue(value))]);
  return h("dl", { class: "key-value-list" }, items);
}
