import type { HistoryEntry, HistoryPage } from "../../http/admin/api-types.ts";
import { callApi } from "../api-client.ts";
import { NO_AUTOCORRECT, renderField, renderForm, renderSelect } from "../controls.ts";
import { type Child, h } from "../dom.ts";
import { renderViewHeader } from "../elements.ts";
import { STATE_BADGES } from "../format.ts";
import { buildHref, type ViewLocation, type ViewQuery } from "../router.ts";
import { createAsyncSection, type Shell, type View } from "../view.ts";
import { renderHistoryEntry } from "./history-entry.ts";

const PAGE_SIZE = 50;
// The server scans a limited number of deliveries per request, so one page can require several requests.
const MAX_REQUESTS_PER_PAGE = 10;

export interface DeliveryListOptions {
  readonly title: string;
  readonly description: string;
  readonly endpoint: "GET /api/history" | "GET /api/dead-letters";
  renderBulkActions?(entries: readonly HistoryEntry[]): Child;
  renderEntryActions?(entry: HistoryEntry): Child;
  renderEmpty(isFiltered: boolean): Child;
}

async function fetchPage(
  endpoint: DeliveryListOptions["endpoint"],
  { q, state, destination, before }: ViewQuery,
): Promise<HistoryPage> {
  const entries: HistoryEntry[] = [];
  let next = Number(before) || undefined;
  for (let requestCount = 0; requestCount < MAX_REQUESTS_PER_PAGE; requestCount++) {
    const page = await callApi(endpoint, {
      query: { q, state, destination, before: next, limit: PAGE_SIZE - entries.length },
    });
    entries.push(...page.entries);
    next = page.next;
    if (next === undefined || entries.length === PAGE_SIZE) break;
  }
  return { entries, next };
}

function renderFilters({ view, query }: ViewLocation, hasStateFilter: boolean, shell: Shell): HTMLElement {
  const names = new Set([...shell.status.destinations.map(({ name }) => name), query.destination ?? ""]);
  names.delete("");
  const destinations = [...names].map((name) => [name, name] as const);
  const states = Object.entries(STATE_BADGES).map(([state, [name]]) => [state, name] as const);
  const renderFilter = (label: string, name: string, options: (readonly [string, string])[]): HTMLElement => {
    const select = renderSelect(name, [["", "Any"], ...options], query[name]);
    select.addEventListener("change", submitSearch);
    return renderField(label, select);
  };
  const submitSearch = (): void => {
    const href = buildHref(view, Object.fromEntries(new FormData(filters)) as Record<string, string>);
    if (href === location.hash) shell.refresh();
    else location.hash = href;
  };
  const placeholder = "e.g. disk instance=db-1 pod=api-*";
  const attributes = { id: "q", name: "q", type: "search", value: query.q, placeholder, ...NO_AUTOCORRECT };
  const filters = renderForm(
    "filters",
    submitSearch,
    renderField("Words or labels", h("input", attributes)),
    renderFilter("Destination", "destination", destinations),
    hasStateFilter && renderFilter("Outcome", "state", states),
    h("button", { id: "search", class: "button primary" }, "Search"),
  );
  filters.role = "search";
  return filters;
}

/** Creates a paginated list of deliveries. The filters and the page cursor are stored in the URL. */
export function createDeliveryListView(
  options: DeliveryListOptions,
  viewLocation: ViewLocation,
  shell: Shell,
): View {
  const { view, query } = viewLocation;
  const renderPageLink = (text: string, before: number | undefined): HTMLElement =>
    h("a", { class: "button", "data-key": text, href: buildHref(view, { ...query, before }) }, text);

  function renderEntries({ entries, next }: HistoryPage): Child {
    if (entries.length === 0 && next)
      return h("p", { class: "panel muted" }, "No results so far. Press Older to continue the search.");
    if (entries.length === 0) return options.renderEmpty(Object.values(query).some(Boolean));
    const items = entries.map((entry) =>
      renderHistoryEntry(entry, query.q, options.renderEntryActions?.(entry)),
    );
    return [options.renderBulkActions?.(entries), h("ul", { class: "panel entries" }, items)];
  }

  const results = createAsyncSection(async () => {
    const page = await fetchPage(options.endpoint, query);
    const links = [
      query.before && renderPageLink("Newest", undefined),
      page.next !== undefined && renderPageLink("Older", page.next),
    ];
    const pagination = h("div", { class: "row justify-end", "data-key": "pagination" }, links);
    return [renderEntries(page), links.some(Boolean) && pagination];
  });
  return {
    title: options.title,
    content: [
      renderViewHeader(options.title, options.description),
      renderFilters(viewLocation, options.endpoint === "GET /api/history", shell),
      results.element,
    ],
    refresh: results.load,
  };
}
