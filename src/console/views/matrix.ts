import type { MatrixCell, RoutingMatrix } from "../../routing/analysis/matrix.ts";
import { type Child, createDiv, h } from "../dom.ts";
import { renderNote } from "../elements.ts";

function renderCell(cell: MatrixCell | null): Child {
  if (cell === null) return undefined;
  const { destinations, possibly } = cell;
  if (destinations.length + possibly.length === 0) return h("span", { class: "muted" }, "none");
  return createDiv(
    "row",
    destinations.map((name) => h("span", { class: "destination-tag" }, name)),
    possibly.map((name) => h("span", { class: "destination-tag is-conditional" }, `${name}?`)),
  );
}

/** Renders the destinations of one source's notifications, by severity. */
export function renderMatrix({ source, axis, severities, rows }: RoutingMatrix): HTMLElement {
  const name = source === "dispatch" ? "/dispatch" : `the source ${source}`;
  const hasConditionalDestinations = rows.some(({ cells }) => cells.some((cell) => cell?.possibly.length));
  const headerCells = [axis, ...severities].map((text) => h("th", { scope: "col" }, text));
  const bodyRows = rows.map((row) => {
    const breakableName = row.name.split(/(?<=[._])/).map((part) => [part, h("wbr")]);
    const cells = row.cells.map((cell) => h("td", {}, renderCell(cell)));
    return h("tr", {}, h("th", { scope: "row" }, breakableName), cells);
  });
  return h(
    "section",
    { class: "stack compact", "data-key": source },
    h("h2", {}, `From ${name}`),
    h(
      "div",
      { class: "panel matrix", role: "region", "aria-label": `Matrix of ${name}`, tabindex: "0" },
      h("table", {}, h("thead", {}, h("tr", {}, headerCells)), h("tbody", {}, bodyRows)),
    ),
    hasConditionalDestinations &&
      renderNote("A destination with a question mark depends on other labels. Use a dry run to check it."),
  );
}
