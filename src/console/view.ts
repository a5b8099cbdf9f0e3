import type { StatusResponse } from "../http/admin/api-types.ts";
import { ApiError, getErrorMessage } from "./api-client.ts";
import { type Child, createDiv, h, patchChildren } from "./dom.ts";
import type { ViewLocation } from "./router.ts";

export interface Shell {
  /** The result of the latest successful poll. */
  readonly status: StatusResponse;
  /** The result of one search for unrouted notifications. `hasMore` is true if the search reached a limit. */
  readonly unrouted: { readonly count: number; readonly hasMore: boolean };
  showToast(text: string, variant?: "success" | "error"): void;
  /** Reloads the status and the current view. */
  refresh(): Promise<void>;
}

export interface View {
  readonly title: string;
  readonly content: Child;
  /** Called when the view opens, after every action, and with `isPoll` every few seconds. */
  refresh?(isPoll: boolean): unknown;
}

export type ViewFactory = (viewLocation: ViewLocation, shell: Shell) => View;

export interface AsyncSection {
  readonly element: HTMLElement;
  /** With `isPoll`, does nothing if loading now would exceed `MAX_DUTY_CYCLE`. */
  load(isPoll?: boolean): Promise<void>;
}

// A search can scan the whole history, and an open tab must not slow down delivery.
const MAX_DUTY_CYCLE = 0.05;
const MAX_POLL_DELAY_MS = 20_000;

function renderLoadError(error: unknown, load: () => unknown): HTMLElement {
  const isRetryable = error instanceof ApiError && (error.status === 0 || error.status >= 500);
  return h(
    "div",
    { class: "banner error row justify-between", role: "alert", "data-key": "failure" },
    getErrorMessage(error),
    isRetryable && h("button", { class: "button", onclick: () => load() }, "Try again"),
  );
}

/** Creates a section whose content is loaded from the API, with a loading state and an error state. */
export function createAsyncSection(renderContent: () => Promise<Child>): AsyncSection {
  const element = createDiv("stack", h("p", { class: "loading", role: "status" }, "Loading…"));
  let latestRequestId = 0;
  let hasRendered = false;
  let nextPollAtMs = 0;
  async function load(isPoll = false): Promise<void> {
    const startedAtMs = performance.now();
    if (isPoll && startedAtMs < nextPollAtMs) return;
    nextPollAtMs = startedAtMs + MAX_POLL_DELAY_MS;
    const requestId = ++latestRequestId;
    try {
      const content = await renderContent();
      if (requestId !== latestRequestId) return;
      hasRendered = true;
      patchChildren(element, content);
      const elapsedMs = performance.now() - startedAtMs;
      nextPollAtMs = startedAtMs + Math.min(elapsedMs / MAX_DUTY_CYCLE, MAX_POLL_DELAY_MS);
    } catch (error) {
      if (requestId !== latestRequestId) return;
      nextPollAtMs = 0;
      // During a connection failure, the old content stays and the shell displays a banner.
      hasRendered &&= error instanceof ApiError && error.status === 0;
      if (!hasRendered) patchChildren(element, renderLoadError(error, load));
    }
  }
  return { element, load };
}
