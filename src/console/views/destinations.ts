import type { DestinationStatus } from "../../http/admin/api-types.ts";
import { type Child, createDiv, h, patchChildren } from "../dom.ts";
import { type Badge, renderBadge, renderNote, renderStats, renderViewHeader } from "../elements.ts";
import { formatCount, formatDuration } from "../format.ts";
import { formatDestinationType } from "../previews/request-body.ts";
import { renderViewLink } from "../router.ts";
import type { ViewFactory } from "../view.ts";

const JUST_NOW_MS = 5000;

/** The keys are in display order. */
const HEALTH_BADGES: Readonly<Record<DestinationStatus["health"], Badge>> = {
  failing: ["Failing", "error"],
  removed: ["Removed", "warning"],
  ok: ["Healthy", "success"],
  unknown: ["Idle", "neutral"],
};

function renderLastAttempt({ health, lastAttempt }: DestinationStatus, now: number): Child {
  if (health === "removed") return renderNote("This destination is no longer in the configuration.");
  if (!lastAttempt) return renderNote("There was no recent delivery attempt.");
  const relativeTime =
    now - lastAttempt.at < JUST_NOW_MS ? "just now" : `${formatDuration(now - lastAttempt.at)} ago`;
  if (lastAttempt.outcome === "sent") return renderNote(`Last sent ${relativeTime}`);
  return h("p", { class: "error-text small" }, h("b", {}, `Failed ${relativeTime}: `), lastAttempt.reason);
}

function renderDestination(status: DestinationStatus, now: number): HTMLElement {
  const { name, type, health, waiting, queueSize, oldestAgeMs, deadLetters } = status;
  return h(
    "section",
    { class: "panel destination", "data-key": name, "aria-label": name },
    createDiv(
      "row justify-between",
      h("div", {}, h("h2", {}, name), type && renderNote(formatDestinationType(type))),
      health === "unknown" && waiting > 0
        ? renderBadge("No response yet", "neutral")
        : renderBadge(...HEALTH_BADGES[health]),
    ),
    renderStats({
      [queueSize && waiting >= queueSize / 2 ? `waiting, of ${queueSize.toLocaleString()}` : "waiting"]:
        waiting,
      "longest wait": oldestAgeMs === undefined ? "–" : formatDuration(oldestAgeMs),
      "dead letters": deadLetters,
    }),
    renderLastAttempt(status, now),
    createDiv(
      "links",
      renderViewLink("History", "history", { destination: name }),
      waiting > 0 && renderViewLink("Queue", "history", { destination: name, state: "waiting" }),
      deadLetters > 0 && renderViewLink("Dead letters", "dead-letters", { destination: name }),
    ),
  );
}

function formatSubject(count: number, noun: string): string {
  return `${formatCount(count, noun)} ${count === 1 ? "is" : "are"}`;
}

export const createDestinationsView: ViewFactory = (_, shell) => {
  const element = createDiv("stack");
  const order = Object.keys(HEALTH_BADGES);
  function refresh(): void {
    const { destinations, now } = shell.status;
    const { unrouted } = shell;
    const failingCount = destinations.filter(({ health }) => health === "failing").length;
    const waitingCount = destinations.reduce((sum, { waiting }) => sum + waiting, 0);
    // Healthy and idle destinations sort equally, so that a successful delivery does not reorder the list.
    const getSortKey = ({ health }: DestinationStatus): number =>
      Math.min(order.indexOf(health), order.indexOf("ok"));
    patchChildren(
      element,
      renderViewHeader(
        "Destinations",
        failingCount > 0
          ? `${formatSubject(failingCount, "destination")} failing (${destinations.length} in total). `
          : "No destination is failing. ",
        waitingCount > 0 ? `${formatSubject(waitingCount, "group")} waiting.` : "All queues are empty.",
      ),
      unrouted.count > 0 &&
        h(
          "p",
          { class: "banner warning" },
          unrouted.hasMore && "At least ",
          renderViewLink(formatCount(unrouted.count, "notification"), "history", { state: "unrouted" }),
          " matched no route and could not be delivered.",
        ),
      h(
        "div",
        { class: "destinations", "data-key": "list" },
        destinations
          .toSorted((a, b) => getSortKey(a) - getSortKey(b) || a.name.localeCompare(b.name))
          .map((status) => renderDestination(status, now)),
      ),
    );
  }
  return { title: "Destinations", content: element, refresh };
};
