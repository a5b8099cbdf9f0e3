import type { StatusResponse } from "../http/admin/api-types.ts";
import { ApiError, callApi, getErrorMessage, tabStorage } from "./api-client.ts";
import { renderBanners } from "./banners.ts";
import { renderActionButton } from "./controls.ts";
import { type Child, createDiv, h, patchChildren, replaceChildren } from "./dom.ts";
import { buildHref, getCurrentLocation } from "./router.ts";
import type { Shell, View, ViewFactory } from "./view.ts";
import { createDeadLettersView } from "./views/dead-letters.ts";
import { createDestinationsView } from "./views/destinations.ts";
import { createHistoryView } from "./views/history.ts";
import { createRoutingView } from "./views/routing.ts";
import { createTemplatesView } from "./views/templates.ts";

const REFRESH_INTERVAL_MS = 2000;
// Counting the unrouted notifications requires a search, so it is done less often.
const POLLS_PER_UNROUTED_COUNT = 15;
const MAX_BADGE_COUNT = 99;
const SUCCESS_TOAST_MS = 6000;

const TABS = new Map<string, readonly [name: string, createView: ViewFactory]>([
  ["", ["Destinations", createDestinationsView]],
  ["history", ["History", createHistoryView]],
  ["dead-letters", ["Dead letters", createDeadLettersView]],
  ["routing", ["Routing", createRoutingView]],
  ["templates", ["Templates", createTemplatesView]],
]);

export interface Session {
  /** Aborted when the user is signed out. */
  readonly signal: AbortSignal;
  signOut(errorMessage?: string): void;
}

function renderTabs(activeTab: string, { status: { destinations }, unrouted }: Shell): Child {
  const deadLetterCount = destinations.reduce((sum, { deadLetters }) => sum + deadLetters, unrouted.count);
  const suffix = deadLetterCount > MAX_BADGE_COUNT || unrouted.hasMore ? "+" : "";
  const badgeText = `${Math.min(deadLetterCount, MAX_BADGE_COUNT)}${suffix}`;
  return [...TABS].map(([view, [name]]) =>
    h(
      "a",
      { href: buildHref(view), "aria-current": view === activeTab && "page" },
      name,
      view === "dead-letters" && deadLetterCount > 0 && h("span", { class: "tab-count" }, badgeText),
    ),
  );
}

/** Renders the navigation, banners and toasts, opens the view that the URL selects, and polls for updates. */
export function showShell(initialStatus: StatusResponse, { signal, signOut }: Session): void {
  const tabs = h("nav", { "aria-label": "Views" });
  const banners = h("div", { class: "banners stack compact", role: "alert" });
  const main = h("main", { class: "stack", tabindex: "-1" });
  const toasts = h("div", { class: "toasts", role: "status" });
  let status = initialStatus;
  let connectionError: string | undefined;
  let unrouted = { count: 0, hasMore: false };
  let pollCount = 0;
  let activeTab = "";
  let view: View;

  const shell: Shell = {
    get status() {
      return status;
    },
    get unrouted() {
      return unrouted;
    },
    showToast(text, variant = "success") {
      const closeToast = (): void => toast.remove();
      const closeButton = h("button", { class: "button subtle", onclick: closeToast }, "Close");
      const toast = createDiv(`toast ${variant}`, text, closeButton);
      replaceChildren(toasts, toast);
      if (variant === "success") setTimeout(closeToast, SUCCESS_TOAST_MS);
    },
    refresh: () => refresh(false),
  };

  function renderFrame(): void {
    patchChildren(tabs, renderTabs(activeTab, shell));
    patchChildren(banners, renderBanners(status, connectionError));
  }

  async function refresh(isPoll: boolean): Promise<void> {
    if (signal.aborted) return;
    try {
      status = await callApi("GET /api/status", {});
      if (!isPoll || pollCount++ % POLLS_PER_UNROUTED_COUNT === 0) {
        const query = { state: "unrouted", limit: MAX_BADGE_COUNT };
        const { entries, next } = await callApi("GET /api/dead-letters", { query });
        unrouted = { count: entries.length, hasMore: next !== undefined };
      }
      connectionError = undefined;
    } catch (error) {
      const isUnauthorized = error instanceof ApiError && error.status === 401;
      if (isUnauthorized && !signal.aborted)
        signOut("The admin token has changed. Sign in with the new one.");
      connectionError = getErrorMessage(error);
    }
    renderFrame();
    if (connectionError === undefined) await view.refresh?.(isPoll);
  }

  async function runPollLoop(): Promise<void> {
    while (!signal.aborted) {
      if (!document.hidden) await refresh(true);
      await new Promise((resolve) => setTimeout(resolve, REFRESH_INTERVAL_MS));
    }
  }

  function openCurrentView(): void {
    const viewLocation = getCurrentLocation();
    const focusedId = document.activeElement?.id ?? "";
    activeTab = TABS.has(viewLocation.view) ? viewLocation.view : "";
    view = (TABS.get(activeTab)?.[1] ?? createDestinationsView)(viewLocation, shell);
    document.title = `${view.title} · alertyG`;
    renderFrame();
    replaceChildren(main, view.content);
    scrollTo(0, 0);
    // A filter control that changed the URL keeps the focus.
    (document.getElementById(focusedId) ?? main).focus({ preventScroll: true });
    view.refresh?.(false);
  }

  async function reloadConfig(): Promise<void> {
    replaceChildren(toasts);
    try {
      await callApi("POST /api/reload", {});
      shell.showToast("The configuration was reloaded.");
    } catch (error) {
      // Status 422 means an invalid configuration, whose errors the banners display.
      if (!(error instanceof ApiError && error.status === 422)) throw error;
    }
  }

  function clearStorageAndSignOut(): void {
    tabStorage.clear();
    signOut();
  }

  const actions = createDiv(
    "row",
    renderActionButton({ text: "Reload config", label: "Reload config", run: reloadConfig }, shell),
    h("button", { class: "button subtle", onclick: clearStorageAndSignOut }, "Sign out"),
  );
  const navbar = h("header", { class: "navbar" }, h("span", { class: "brand" }, "alertyG"), tabs, actions);
  replaceChildren(document.body, navbar, banners, main, toasts);
  addEventListener("hashchange", openCurrentView, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || refresh(true), { signal });
  openCurrentView();
  runPollLoop();
}
