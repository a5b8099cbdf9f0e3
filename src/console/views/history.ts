import { h } from "../dom.ts";
import { renderEmptyState } from "../elements.ts";
import type { ViewFactory } from "../view.ts";
import { createDeliveryView } from "./delivery.ts";
import { createDeliveryListView, type DeliveryListOptions } from "./delivery-list.ts";

const HISTORY_LIST: DeliveryListOptions = {
  title: "History",
  description: "This list shows the outcome of each notification, newest first.",
  endpoint: "GET /api/history",
  renderEmpty: (isFiltered) =>
    isFiltered
      ? renderEmptyState(
          "No results",
          "If no filter finds an alert, it is older than the history retention, or alertyG never accepted it. ",
          "Check Alertmanager's routes, silences and log.",
        )
      : renderEmptyState(
          "No notifications yet",
          "Configure Alertmanager to send its webhook to ",
          h("code", {}, "/dispatch"),
          ". Notifications then appear here.",
        ),
};

export const createHistoryView: ViewFactory = (viewLocation, shell) =>
  viewLocation.id
    ? createDeliveryView(viewLocation, shell)
    : createDeliveryListView(HISTORY_LIST, viewLocation, shell);
