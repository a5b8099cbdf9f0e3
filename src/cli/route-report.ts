import { ALERT_TYPE } from "../model/notification.ts";
import type { RoutingExplanation } from "../routing/analysis/explain.ts";
import type { MatrixCell, RoutingMatrix } from "../routing/analysis/matrix.ts";
import { formatAlternatives, quoteValue } from "../routing/analysis/messages.ts";
import { formatTable, wrapText } from "./table.ts";

const REASON_COLUMN_WIDTH = 64;

export function formatExplanation(explanation: RoutingExplanation): string {
  const { source, type, alertCount, destinations, unrouted, verdicts } = explanation;
  const formatPartialCount = ({ length }: readonly number[]) =>
    length === alertCount ? "" : `${length} of ${alertCount}`;
  const formatCountSuffix = (alerts: readonly number[]) =>
    formatPartialCount(alerts) ? ` (${formatPartialCount(alerts)} alerts)` : "";

  const heading = type === ALERT_TYPE ? `${alertCount} ${alertCount === 1 ? "alert" : "alerts"}` : type;
  const lines = [`${heading} from ${source}`];
  for (const { name, alerts, via } of destinations)
    lines.push(`  → ${name}${formatCountSuffix(alerts)}, by ${via.join(", ")}`);
  if (unrouted) {
    const names = unrouted.names.filter(Boolean).map(quoteValue);
    const cause = names.length > 0 ? `no route is named ${formatAlternatives(names)}` : "it selects no route";
    lines.push(`  unrouted${formatCountSuffix(unrouted.alerts)}: ${cause}, and fallback_route is not set`);
  } else if (destinations.length === 0) {
    lines.push("  ignored: no rule matches");
  }

  const rows = verdicts
    .toSorted((a, b) => Number(b.alerts.length > 0) - Number(a.alerts.length > 0))
    .map(({ key, to, alerts, why, whyNot }) => [
      key,
      to.join(", "),
      alerts.length === 0 ? "no" : formatPartialCount(alerts) || "yes",
      wrapText(
        why && whyNot ? `${why}\nother alerts: ${whyNot}` : (why ?? whyNot ?? ""),
        REASON_COLUMN_WIDTH,
      ),
    ]);
  return `${lines.join("\n")}\n\n${formatTable(["Route or rule", "To", "Matches", "Reason"], rows)}`;
}

function formatCell(cell: MatrixCell | null): string {
  if (cell === null) return "";
  const { destinations, possibly } = cell;
  return [...destinations, ...possibly.map((name) => `${name}?`)].join("\n") || "-";
}

export function formatMatrix({ source, axis, severities, rows }: RoutingMatrix): string {
  const table = formatTable(
    [axis, ...severities],
    rows.map(({ name, cells }) => [name, ...cells.map(formatCell)]),
  );
  const hasConditionalDestinations = rows.some(({ cells }) => cells.some((cell) => cell?.possibly.length));
  return `From ${source}\n${table}${hasConditionalDestinations ? "\n? depends on other attributes" : ""}`;
}
