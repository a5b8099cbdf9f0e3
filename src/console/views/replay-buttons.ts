import type { BulkResult, SelectionRequest } from "../../http/admin/api-types.ts";
import { callApi } from "../api-client.ts";
import { type ButtonAction, renderActionButton, showConfirmDialog } from "../controls.ts";
import { formatCount } from "../format.ts";
import type { Shell } from "../view.ts";

export interface ReplaySelection {
  readonly body: SelectionRequest;
  /** Describes the selection in the accessible name and the confirmation dialog. */
  readonly name: string;
  /** Follows the verb in the button text. */
  readonly suffix?: string;
  readonly replayStyle?: ButtonAction["style"];
}

function showBulkResult({ ids, skipped }: BulkResult, actionText: string, shell: Shell): void {
  const reasons = [...new Set(skipped.map(({ reason }) => reason))].join("; ");
  const parts = [
    ids.length > 0 || skipped.length === 0 ? `${formatCount(ids.length, "notification")} ${actionText}.` : "",
    skipped.length > 0 ? `${formatCount(skipped.length, "notification")} skipped: ${reasons}.` : "",
  ];
  shell.showToast(parts.join(" ").trim(), skipped.length > 0 ? "error" : "success");
}

export function renderReplayButtons(selection: ReplaySelection, shell: Shell): HTMLElement[] {
  const { body, name, suffix = "", replayStyle } = selection;
  const renderButton = (verb: string, style: ButtonAction["style"], run: ButtonAction["run"]) => {
    const text = `${verb} ${suffix}`.trim();
    const key = verb + JSON.stringify(body);
    return renderActionButton({ text, label: `${verb} ${name}`, key, style, run }, shell);
  };
  return [
    renderButton("Replay", replayStyle, async () =>
      showBulkResult(await callApi("POST /api/replay", { body }), "queued again", shell),
    ),
    renderButton("Discard", "subtle", async () => {
      const description = "Discarded notifications stay in the history, but cannot be replayed.";
      if (!(await showConfirmDialog(`Discard ${name}?`, description, "Discard"))) return;
      showBulkResult(await callApi("POST /api/discard", { body }), "discarded", shell);
    }),
  ];
}
