import type { MatrixResponse, NotificationSelector } from "../../http/admin/api-types.ts";
import type { RoutingExplanation, RuleEvaluation } from "../../routing/analysis/explain.ts";
import { callApi, getErrorMessage } from "../api-client.ts";
import { NO_AUTOCORRECT, renderField, renderForm, renderSelect } from "../controls.ts";
import { type Child, createDiv, h, replaceChildren } from "../dom.ts";
import { renderBadge, renderNote } from "../elements.ts";
import { capitalize, formatCount } from "../format.ts";
import { renderViewLink } from "../router.ts";
import { createAsyncSection } from "../view.ts";

const LABEL_PATTERN = /([^\s=,{}"“”]+)\s*=(?:\s*["“]((?:[^"”\\]|\\.)*)["”]|[ \t]*([^\s,}="“]*)(?![^\s,}]))/g;

/** Parses a JSON payload, `name=value` pairs, or a Prometheus label set such as `{name="value"}`. */
function parseDryRunInput(text: string): NotificationSelector {
  if (/^\s*\{\s*"/.test(text)) {
    try {
      return { payload: JSON.parse(text) };
    } catch (error) {
      throw new Error(`The payload is not valid JSON: ${getErrorMessage(error)}`);
    }
  }
  const [invalidToken] = /[^\s,{}]+/.exec(text.replace(LABEL_PATTERN, " ")) ?? [];
  if (invalidToken)
    throw new Error(
      `Expected name=value, found ${invalidToken}. Quote a value if it contains a space, a comma or a "=".`,
    );
  const pairs = [...text.matchAll(LABEL_PATTERN)].map(([, name, quoted, unquoted]) => [
    name,
    quoted?.replace(/\\(["\\])/g, "$1") ?? unquoted,
  ]);
  return { labels: Object.fromEntries(pairs) };
}

function renderRuleEvaluation({ key, to, alerts, why, whyNot }: RuleEvaluation): HTMLElement {
  return h(
    "li",
    { class: alerts.length > 0 ? "is-matched" : "" },
    h("b", {}, key),
    alerts.length > 0 && ` sends to ${to.join(", ")}`,
    renderNote(capitalize(why && whyNot ? `${why}. Other alerts: ${whyNot}` : (why ?? whyNot ?? ""))),
  );
}

function renderExplanation({ alertCount, destinations, unrouted, verdicts }: RoutingExplanation): Child {
  const formatAlertCount = (alerts: readonly number[]): string =>
    alertCount === 1 ? "the notification" : formatCount(alerts.length, "alert");
  const matched = verdicts.filter(({ alerts }) => alerts.length > 0);
  const unmatched = verdicts.filter(({ alerts }) => alerts.length === 0);
  return [
    createDiv(
      "row",
      destinations.map(({ name, alerts }) =>
        renderBadge(`${name} receives ${formatAlertCount(alerts)}`, "success"),
      ),
      unrouted && renderBadge(capitalize(`${formatAlertCount(unrouted.alerts)} would be unrouted`), "error"),
      destinations.length === 0 && !unrouted && renderBadge("No rule matches", "neutral"),
    ),
    matched.length > 0 && h("ul", { class: "rule-evaluations" }, matched.map(renderRuleEvaluation)),
    unmatched.length > 0 &&
      h(
        "details",
        { open: matched.length === 0, "data-key": String(matched.length === 0) },
        h("summary", {}, matched.length > 0 ? "Other routes and rules" : "Why no route or rule matches"),
        h("ul", { class: "rule-evaluations" }, unmatched.map(renderRuleEvaluation)),
      ),
  ];
}

/** If `id` is set, the first dry run uses the notification of that delivery. */
export function createDryRun(id: number | undefined) {
  const placeholder = "e.g. alertname=DiskFull channel=devops severity=critical";
  const textarea = h("textarea", { rows: "3", required: true, placeholder, ...NO_AUTOCORRECT });
  const routeInput = h("input", { placeholder: "none", ...NO_AUTOCORRECT });
  const eventTypeField = h("div", { class: "field", hidden: true });
  const resultPanel = h("div", { class: "panel", role: "status", "aria-label": "Result" });
  resultPanel.append(h("p", { class: "muted" }, "The result appears here."));
  let eventTypes: Pick<NotificationSelector, "source" | "type">[] = [];
  let eventTypeSelect: HTMLSelectElement | undefined;
  let getSelector = id ? (): NotificationSelector => ({ id }) : undefined;

  const result = createAsyncSection(async () => {
    const selector = getSelector?.() ?? {};
    const explanation = await callApi("POST /api/routing/dry-run", {
      body: { ...selector, route: routeInput.value.trim() },
    });
    const deliveryLink = renderViewLink(`delivery ${id}`, `history/${id}`);
    return [
      selector.id !== undefined &&
        h("p", {}, "The current configuration routes ", deliveryLink, " as follows:"),
      renderExplanation(explanation),
    ];
  });

  /** Repeats the last dry run, if there was one. */
  function rerun(): unknown {
    if (getSelector === undefined) return undefined;
    if (!resultPanel.contains(result.element)) replaceChildren(resultPanel, result.element);
    return result.load();
  }

  function submitForm(): void {
    const [input, eventType] = [textarea.value, eventTypes[eventTypeSelect?.selectedIndex ?? 0]];
    getSelector = () => ({ ...eventType, ...parseDryRunInput(input) });
    rerun();
  }

  function setSources(sources: MatrixResponse["sources"]): void {
    const next = sources.flatMap(({ name, types }) => types.map((type) => ({ source: name, type })));
    if (JSON.stringify(next) === JSON.stringify(eventTypes)) return;
    eventTypes = next;
    const options = next.map(({ source, type }) => `${source}: ${type}`).map((name) => [name, name] as const);
    eventTypeSelect = renderSelect("event-type", options, eventTypeSelect?.value);
    eventTypeField.hidden = options.length < 2;
    replaceChildren(eventTypeField, renderField("Source and type", eventTypeSelect));
  }

  const form = renderForm(
    "panel stack",
    submitForm,
    renderField("Labels or a JSON payload", textarea),
    createDiv(
      "filters equal-width",
      eventTypeField,
      renderField("Route in the URL", routeInput),
      h("button", { class: "button primary" }, "Test routing"),
    ),
  );
  const columns = createDiv("columns", form, resultPanel);
  const element = h("section", { class: "stack compact" }, h("h2", {}, "Dry run"), columns);
  return { element, setSources, rerun };
}
