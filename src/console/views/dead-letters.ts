import type { HistoryEntry } from "../../http/admin/api-types.ts";
import { createDiv } from "../dom.ts";
import { renderEmptyState } from "../elements.ts";
import type { ViewQuery } from "../router.ts";
import type { ViewFactory } from "../view.ts";
import { createDeliveryListView, type DeliveryListOptions } from "./delivery-list.ts";
import { type ReplaySelection, renderReplayButtons } from "./replay-buttons.ts";

/** After a search, selects only `entries`. Otherwise selects all dead letters, including those on other pages. */
function createBulkSelection(
  entries: readonly HistoryEntry[],
  { q, destination }: ViewQuery,
): ReplaySelection {
  if (q) {
    const suffix = `these ${entries.length}`;
    return { body: { ids: entries.map(({ id }) => id) }, name: suffix, suffix };
  }
  const name = destination ? `all dead letters of ${destination}` : "all dead letters";
  return { body: { all: true, destination }, name, suffix: "all" };
}

export const createDeadLettersView: ViewFactory = (viewLocation, shell) => {
  const { query } = viewLocation;
  const options: DeliveryListOptions = {
    title: "Dead letters",
    description:
      "These notifications were not delivered or matched no route. Fix the cause, reload the configuration, then replay them.",
    endpoint: "GET /api/dead-letters",
    renderBulkActions: (entries) =>
      (entries.length > 1 || query.before) &&
      createDiv("row justify-end", renderReplayButtons(createBulkSelection(entries, query), shell)),
    renderEntryActions: ({ id, title }) => renderReplayButtons({ body: { ids: [id] }, name: title }, shell),
    renderEmpty: (isFiltered) =>
      isFiltered
        ? renderEmptyState("No results", "No dead letter matches these filters.")
        : renderEmptyState("No dead letters", "There is nothing to replay."),
  };
  return createDeliveryListView(options, viewLocation, shell);
};
