import type { AlertView, DeliveryDetail } from "../../http/admin/api-types.ts";
import { NO_AUTOCORRECT, renderField, renderForm } from "../controls.ts";
import { type Child, h } from "../dom.ts";
import { renderKeyValueList, renderTime } from "../elements.ts";
import { renderUrl } from "../external-link.ts";
import { formatCount } from "../format.ts";
import { getDisplayLabels, renderLabels, renderStatus } from "./history-entry.ts";

export const ALERTS_PER_PAGE = 25;
const MAX_EXPANDED_ALERTS = 3;

function renderAlert(alert: AlertView, { labels: commonLabels, alerts }: DeliveryDetail): HTMLElement {
  const labels = Object.entries(alert.labels);
  const distinctValues = labels.flatMap(([name, value]) => (Object.hasOwn(commonLabels, name) ? [] : value));
  const title = distinctValues.join(" · ") || (alert.labels.alertname ?? "Alert");
  const isOpen = alerts.length <= MAX_EXPANDED_ALERTS;
  // Alertmanager sends Go's zero time (year 1) for an unset timestamp.
  const renderOptionalTime = (timestamp: string): Child => Date.parse(timestamp) > 0 && renderTime(timestamp);
  return h(
    "details",
    { class: "alert", open: isOpen, "data-key": `${distinctValues} ${isOpen}` },
    h("summary", {}, h("b", {}, title), " ", renderStatus(alert, alert.status)),
    renderLabels(labels),
    renderKeyValueList([
      ...Object.entries(alert.annotations),
      ["started", renderOptionalTime(alert.startsAt)],
      ["ended", alert.status === "resolved" && renderOptionalTime(alert.endsAt)],
      ["source", alert.generatorURL && renderUrl(alert.generatorURL)],
    ]),
  );
}

/** The filter and offset of the alert list. Listeners survive re-rendering, so they must read it when called. */
export interface AlertPage {
  readonly q: string;
  readonly skip: number;
  navigate(q: string, skip: number): void;
}

function renderEvent(event: NonNullable<DeliveryDetail["event"]>, detail: DeliveryDetail): Child {
  const { type, text, author, url, facts } = event;
  return [
    h("h2", {}, "Event"),
    renderLabels(getDisplayLabels(detail)),
    renderKeyValueList([
      ...Object.entries({ Type: type, Text: text, Author: author, Link: url }),
      ...Object.entries(facts),
    ]),
  ];
}

function renderAlertSearch(page: AlertPage): HTMLElement {
  const input = h("input", { type: "search", value: page.q, ...NO_AUTOCORRECT });
  const submitSearch = (): void => page.navigate(input.value.trim(), 0);
  const button = h("button", { class: "button" }, "Search");
  return renderForm("filters alert-search", submitSearch, renderField("Search these alerts", input), button);
}

function renderPagination({ alerts, matching }: DeliveryDetail, page: AlertPage): HTMLElement {
  const end = page.skip + alerts.length;
  const renderButton = (text: string, step: number, isEnabled: boolean): HTMLElement => {
    // Uses `aria-disabled`, because `disabled` would remove the focus.
    const onclick = ({ target }: Event): unknown =>
      (target as Element).ariaDisabled || page.navigate(page.q, Math.max(0, page.skip + step));
    const attributes = { class: "button pagination-button", "aria-disabled": !isEnabled && "true", onclick };
    return h("button", attributes, text);
  };
  return h(
    "div",
    { class: "row justify-end", "data-key": "pagination" },
    h("span", { class: "muted small" }, `${(page.skip + 1).toLocaleString()} to ${end.toLocaleString()}`),
    renderButton("Previous", -ALERTS_PER_PAGE, page.skip > 0),
    renderButton("Next", ALERTS_PER_PAGE, end < matching),
  );
}

function renderGroup(detail: DeliveryDetail, page: AlertPage): Child {
  const { alerts, matching, firing, resolved } = detail;
  const total = firing + resolved;
  return [
    h("h2", {}, matching < total && `${matching.toLocaleString()} of `, formatCount(total, "alert")),
    (total > MAX_EXPANDED_ALERTS || matching < total) && renderAlertSearch(page),
    alerts.map((alert) => renderAlert(alert, detail)),
    alerts.length < matching && renderPagination(detail, page),
  ];
}

export function renderAlerts(detail: DeliveryDetail, page: AlertPage): HTMLElement {
  const content = detail.event ? renderEvent(detail.event, detail) : renderGroup(detail, page);
  return h("section", { class: "panel stack compact" }, content);
}
