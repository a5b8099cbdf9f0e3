import type { ReloadResult, StatusResponse } from "../http/admin/api-types.ts";
import { type Child, createDiv, h } from "./dom.ts";
import type { Variant } from "./elements.ts";
import { capitalize, formatTime } from "./format.ts";

function renderBanner(variant: Variant, heading: string, description: string, lines?: readonly string[]) {
  const details = lines && h("pre", {}, lines.join("\n"));
  return createDiv(`banner ${variant}`, h("b", {}, heading), " ", description, details);
}

function renderReloadBanners({ at, isApplied, problems, warnings = [], needsRestart }: ReloadResult): Child {
  const failure = `The reload at ${formatTime(at)} failed.`;
  return [
    !isApplied && renderBanner("error", failure, "The previous configuration is still active.", problems),
    warnings.length > 0 &&
      renderBanner("warning", "A template fails on a sample.", "The template is still in use.", warnings),
    needsRestart.length > 0 &&
      renderBanner("warning", "A restart is required.", "A reload does not apply these keys:", needsRestart),
  ];
}

/** Renders the service-wide problems, which appear above every view. */
export function renderBanners(status: StatusResponse, connectionError: string | undefined): Child {
  const { now, phase, store, lastReload } = status;
  if (connectionError !== undefined)
    return renderBanner(
      "error",
      capitalize(connectionError),
      `The data is from ${formatTime(now)}. Retrying…`,
    );
  return [
    phase !== "ready" && renderBanner("warning", `alertyG is ${phase}.`, "It currently rejects new alerts."),
    !store.isUsable &&
      renderBanner("error", "The store is unavailable.", "New alerts get status 503. The log has the cause."),
    lastReload && renderReloadBanners(lastReload),
  ];
}
