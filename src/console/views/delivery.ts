import type {
  AttemptRecord,
  DeliveryDetail,
  DeliveryState,
  HistoryEntry,
} from "../../http/admin/api-types.ts";
import { ApiError, callApi } from "../api-client.ts";
import { type Child, createDiv, h } from "../dom.ts";
import { type Badge, renderBadge, renderNote, renderTime, type Variant } from "../elements.ts";
import { capitalize, STATE_BADGES } from "../format.ts";
import { buildHref, renderViewLink } from "../router.ts";
import { createAsyncSection, type Shell, type ViewFactory } from "../view.ts";
import { ALERTS_PER_PAGE, type AlertPage, renderAlerts } from "./alerts.ts";
import { renderStatusCounts } from "./history-entry.ts";
import { renderReplayButtons } from "./replay-buttons.ts";

/** Has an entry for each replayable state. */
const REPLAY_HINTS: Partial<Record<DeliveryState, string>> = {
  dead: "Fix the cause, reload the configuration if you changed it, then replay this notification.",
  unrouted: "Add a route or set fallback_route, reload the configuration, then replay this notification.",
};

const MESSAGE_KIND_SUFFIXES: Readonly<Record<AttemptRecord["form"], string>> = {
  card: "",
  plain: " as a plain message",
  digest: " in a digest",
};
const ATTEMPT_LABELS: Readonly<Record<AttemptRecord["outcome"], Badge>> = {
  sent: ["Sent", "success"],
  retry: ["Failed", "warning"],
  rejected: ["Rejected", "error"],
};

function renderStep(variant: Variant, title: Child, timestamp?: number, detail?: Child): HTMLElement {
  const time = timestamp !== undefined && h("span", { class: "muted small" }, renderTime(timestamp));
  const header = createDiv("row justify-between", h("b", {}, title), time);
  return h("li", { class: variant }, header, detail && renderNote(detail));
}

function renderDeliveryLink(id: number, text = `delivery ${id}`): HTMLElement {
  return renderViewLink(text, `history/${id}`);
}

/** Merges consecutive equal failures. They are not counted, because only the first and latest attempts are stored. */
function renderAttempts(attempts: readonly AttemptRecord[]): Child {
  const runs: { first: AttemptRecord; last: AttemptRecord }[] = [];
  for (const attempt of attempts) {
    const run = runs.at(-1);
    if (attempt.reason && run?.last.reason === attempt.reason && run.last.form === attempt.form)
      run.last = attempt;
    else runs.push({ first: attempt, last: attempt });
  }
  return runs.map(({ first, last }) => {
    const [verb, variant] = ATTEMPT_LABELS[last.outcome];
    const since = first !== last && [", repeatedly since ", renderTime(first.at)];
    const title = [verb + MESSAGE_KIND_SUFFIXES[last.form], since];
    return renderStep(variant, title, last.at, last.reason);
  });
}

function renderTimeline(detail: DeliveryDetail): HTMLElement {
  const { acceptedAt, updatedAt, source, receiver, destination, via, carrier, mergedInto } = detail;
  const { state, attempts, updatedAt: endedAt } = carrier ?? detail;
  const [name, variant] = STATE_BADGES[state];
  const isStateInTimeline =
    state === "merged" || (state === "sent" && attempts.length > 0) || (state === "unrouted" && !destination);
  const origin = `From ${source === "dispatch" ? "/dispatch" : source}`;
  return h(
    "ol",
    { class: "timeline" },
    renderStep("success", "Accepted", acceptedAt, [origin, receiver && `, for the receiver ${receiver}`]),
    destination
      ? renderStep("success", `Routed to ${destination}`, undefined, `Selected by ${via.join(", ")}`)
      : renderStep("error", "No route matched"),
    mergedInto !== undefined &&
      renderStep("neutral", ["Merged into ", renderDeliveryLink(carrier?.id ?? mergedInto)], updatedAt),
    renderAttempts(attempts),
    !isStateInTimeline && renderStep(variant, name, state === "waiting" ? undefined : endedAt),
  );
}

/** Renders the state of the delivery, its reason, and the replay actions. */
function renderOutcome(detail: DeliveryDetail, shell: Shell): HTMLElement {
  // The outcome of a merged delivery is that of its merge target, `carrier`.
  const { id, state, outcomeDetail, attempts, destination, title } = detail.carrier ?? detail;
  const [name, variant] = STATE_BADGES[state];
  const replayHint = REPLAY_HINTS[state];
  const selection = { body: { ids: [id] }, name: title, replayStyle: "primary" } as const;
  const status = shell.status.destinations.find((candidate) => candidate.name === destination);
  const failureReason = state === "waiting" && status?.health === "failing" && status.lastAttempt?.reason;
  return h(
    "section",
    { class: `banner outcome stack compact ${variant}`, "aria-label": "Outcome", "aria-live": "polite" },
    h("h2", {}, name, destination && h("span", {}, ` · ${destination}`)),
    detail.carrier &&
      h("p", { "data-key": "carrier" }, "Its alerts were merged into ", renderDeliveryLink(id), "."),
    outcomeDetail && h("p", {}, capitalize(outcomeDetail)),
    failureReason &&
      failureReason !== attempts.at(-1)?.reason &&
      h("p", {}, `${destination} is failing: ${failureReason}`),
    replayHint && [
      h("p", { class: "muted small", "data-key": "hint" }, replayHint),
      createDiv("row", renderReplayButtons(selection, shell)),
    ],
  );
}

function renderSibling({ id, destination, state }: HistoryEntry): HTMLElement {
  const link = renderDeliveryLink(id, destination || "No destination");
  return createDiv("row justify-between", link, renderBadge(...STATE_BADGES[state]));
}

function renderDetail(detail: DeliveryDetail, page: AlertPage, shell: Shell): Child {
  const { id, title, summary, destination, siblings } = detail;
  const titleRow = createDiv("row", h("h1", {}, title), renderStatusCounts(detail));
  const siblingList = [h("h2", {}, "Other deliveries of this notification"), siblings.map(renderSibling)];
  const sidebar = createDiv(
    "stack",
    h("section", { class: "panel stack" }, h("h2", {}, "Timeline"), renderTimeline(detail)),
    siblings.length > 0 && h("section", { class: "panel stack compact" }, siblingList),
    createDiv(
      "links",
      renderViewLink("Test the current routing", "routing", { id }),
      renderViewLink("Preview the message", "templates", { id, destination }),
    ),
  );
  return [
    h("div", {}, titleRow, summary && h("p", { class: "muted" }, summary)),
    renderOutcome(detail, shell),
    createDiv("columns narrow-first", sidebar, renderAlerts(detail, page)),
  ];
}

export const createDeliveryView: ViewFactory = ({ id, query }, shell) => {
  const page = {
    q: query.q ?? "",
    skip: Number(query.skip) || 0,
    navigate(q: string, skip: number): void {
      Object.assign(page, { q, skip });
      history.replaceState(null, "", buildHref(`history/${id}`, { q, skip }));
      detail.load();
    },
  };
  async function fetchDetail(): Promise<DeliveryDetail> {
    const { q, skip } = page;
    try {
      return await callApi("GET /api/history/:id", { id, query: { q, skip, limit: ALERTS_PER_PAGE } });
    } catch (error) {
      if (!(q && error instanceof ApiError && error.status === 400)) throw error;
      // After an invalid query, the page is loaded without it, so that the search field stays available.
      shell.showToast(error.message, "error");
      page.q = "";
      return fetchDetail();
    }
  }
  const detail = createAsyncSection(async () => renderDetail(await fetchDetail(), page, shell));
  const breadcrumbs = renderNote(renderViewLink("History", "history"), ` / Delivery ${id}`);
  return { title: `Delivery ${id}`, content: [breadcrumbs, detail.element], refresh: detail.load };
};
