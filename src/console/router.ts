import { type Child, h } from "./dom.ts";

/** The current view and its parameters. They are stored in the URL fragment, so every view has a URL. */
export interface ViewLocation {
  readonly view: string;
  readonly id: number | undefined;
  readonly query: ViewQuery;
}

export type ViewQuery = Readonly<Record<string, string | undefined>>;

export function getCurrentLocation(): ViewLocation {
  const [, view = "", id, search] = /^#\/([\w-]*)(?:\/(\d+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { view, id: id ? Number(id) : undefined, query: Object.fromEntries(new URLSearchParams(search)) };
}

type LinkQuery = Readonly<Record<string, string | number | undefined>>;

export function buildHref(path: string, query: LinkQuery = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `#/${path}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ""}`;
}

export function renderViewLink(label: Child, path: string, query?: LinkQuery): HTMLElement {
  const href = buildHref(path, query);
  // The key keeps the focus on this link when a refresh adds or removes a link beside it.
  return h("a", { href, "data-key": href }, label);
}
