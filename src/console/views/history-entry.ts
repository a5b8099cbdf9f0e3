import type { HistoryEntry } from "../../http/admin/api-types.ts";
import { type Child, createDiv, h } from "../dom.ts";
import { renderBadge, renderNote, renderTime } from "../elements.ts";
import { capitalize, STATE_BADGES } from "../format.ts";
import { buildHref, renderViewLink } from "../router.ts";

const MAX_LABELS_IN_LIST = 5;

/** Omits the labels that repeat the title, the text or the severity. */
export function getDisplayLabels({ labels, isEvent }: HistoryEntry): [string, string][] {
  const excludedNames = isEvent ? ["title", "message", "severity"] : ["alertname", "severity"];
  return Object.entries(labels).filter(([name]) => !excludedNames.includes(name));
}

/** Renders each label as a link to a history search for that label. */
export function renderLabels(labels: readonly (readonly [string, string])[]): HTMLElement {
  const quoteSearchTerm = (text: string): string =>
    /^\w[\w.-]*$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const links = labels.map(([name, value]) => {
    const q = `${quoteSearchTerm(name)}=${quoteSearchTerm(value)}`;
    return renderViewLink([h("span", { class: "muted" }, `${name}=`), value], "history", { q });
  });
  return createDiv("labels", links);
}

export function renderStatus(
  { status, severity }: Pick<HistoryEntry, "status" | "severity">,
  text: string,
): HTMLElement {
  return h("span", { class: `status ${status === "resolved" ? status : severity}` }, text);
}

export function renderStatusCounts(entry: HistoryEntry): HTMLElement {
  const { firing, resolved, status, severity } = entry;
  if (entry.isEvent) return renderStatus(entry, `event from ${entry.source} · ${severity}`);
  const counts = Object.entries({ firing, resolved }).filter(([, count]) => count > 0);
  const countsText =
    firing + resolved === 1
      ? status
      : counts.map(([name, count]) => `${count.toLocaleString()} ${name}`).join(", ");
  return renderStatus(entry, firing > 0 ? `${countsText} · ${severity}` : countsText);
}

/** `q` is the current search query. The entry's link uses it to filter the alerts of a group. */
export function renderHistoryEntry(entry: HistoryEntry, q: string | undefined, actions?: Child): HTMLElement {
  const labels = getDisplayLabels(entry).map(([name, value]) => `${name}=${value}`);
  const href = buildHref(`history/${entry.id}`, entry.firing + entry.resolved > 1 ? { q } : {});
  return h(
    "li",
    { class: "entry", "data-key": String(entry.id) },
    createDiv("entry-time muted small", renderTime(entry.acceptedAt)),
    createDiv(
      "entry-summary",
      createDiv("row", h("a", { class: "title", href }, entry.title), renderStatusCounts(entry)),
      entry.summary && h("p", { class: "is-truncated" }, entry.summary),
      h("p", { class: "is-truncated muted small" }, labels.slice(0, MAX_LABELS_IN_LIST).join(" · ")),
    ),
    createDiv(
      "entry-outcome",
      createDiv("row", renderBadge(...STATE_BADGES[entry.state]), entry.destination),
      renderNote(capitalize(entry.outcomeDetail)),
    ),
    actions && createDiv("row actions", actions),
  );
}
