import { onTestFinished, vi } from "vitest";
import { Secret } from "../../src/common/secret.ts";
import { DESTINATION_TYPES } from "../../src/destinations/registry.ts";
import { replaceAlerts } from "../../src/model/notification.ts";
import { createSeverityResolver } from "../../src/model/severity.ts";
import { createRendererFactory } from "../../src/render/create-renderer.ts";
import { parseAlertmanagerPayload } from "../../src/sources/alertmanager/parser.ts";
import { getChatView } from "../support/google-chat/message.ts";
import { createPayload } from "../support/payloads.ts";

export const CHAT_DESTINATION = DESTINATION_TYPES.get("google_chat").create({
  webhook_url: new Secret("stdout:"),
});

/** Leaves only the step limit in the rendering budget for the current test, so the machine's speed has no effect. */
export function freezeCpuTime() {
  const spy = vi.spyOn(process, "cpuUsage").mockReturnValue({ user: 0, system: 0 });
  onTestFinished(() => spy.mockRestore());
}

/** `texts` are template texts by name, as in `[templates]`. */
export function createTemplateSettings({ files, per, missingKey, ...texts }) {
  const entries = Object.entries(texts).map(([name, text]) => [name, { key: `templates.${name}`, text }]);
  return { ...Object.fromEntries(entries), files, per, missingKey };
}

export function createRendererResult({
  timezone = "",
  destination = CHAT_DESTINATION,
  data,
  ...templates
} = {}) {
  const factory = createRendererFactory({ timezone, getSeverity: createSeverityResolver() });
  return factory({ destination, data, templates: createTemplateSettings(templates) });
}

export function createRenderer(settings = {}) {
  const { renderer, problems } = createRendererResult(settings);
  if (problems) throw new Error(JSON.stringify(problems));
  return renderer;
}

export const createNotification = (alerts, fields = {}) =>
  parseAlertmanagerPayload(createPayload(alerts, fields), "dispatch");

export const createRenderInput = (notification, fields = {}) => ({
  notification,
  isContinued: false,
  waitedMs: 0,
  mentions: [],
  ...fields,
});

export function createEventNotification(fields = {}, labels = {}) {
  const notification = parseAlertmanagerPayload(
    { alerts: [{ labels, startsAt: "2026-03-14T09:26:53Z" }] },
    "github",
  );
  const event = {
    type: "pull_request.opened",
    title: "Pull request opened: Add retries",
    text: "Tries three times.",
    url: "https://github.example.com/acme/api/pull/7",
    author: "octocat",
    facts: { Repository: "acme/api" },
    ...fields,
  };
  return { ...notification, event };
}

/** Renders the next message and parses it as Chat does. Throws if Chat would not display it correctly. */
export function renderChatMessage(renderer, notification, { thread, isPlain = false, ...inputFields } = {}) {
  return parseChatMessage(
    renderer.renderGroup(createRenderInput(notification, inputFields), { thread, isPlain }),
  );
}

export function parseChatMessage(rendered) {
  return { ...rendered, ...getChatView(rendered.body), json: JSON.parse(rendered.body) };
}

/** Renders all the messages of a group, as the worker does. `isRestarted` clones the alerts for each message. */
export function renderAllMessages(renderer, notification, { isPlain = false, isRestarted = false } = {}) {
  const messages = [];
  for (let { alerts } = notification, chunkCursor: unknown; alerts.length > 0;) {
    const remaining = replaceAlerts(notification, isRestarted ? structuredClone(alerts) : alerts);
    const rendered = renderer.renderGroup(
      createRenderInput(remaining, { isContinued: messages.length > 0 }),
      {
        isPlain,
        chunkCursor,
      },
    );
    if (messages.push(rendered) > 2000) throw new Error("the group makes no progress");
    alerts = alerts.slice(rendered.alertCount);
    chunkCursor = rendered.chunkCursor;
  }
  return messages;
}

/** Renders all the compact digests of a backlog. */
export function renderAllDigests(renderer, notifications) {
  const messages = [];
  for (let backlog = notifications; backlog.length > 0;) {
    const compact = backlog.map((notification) => createRenderInput(notification));
    const rendered = renderer.renderDigest({
      full: [],
      compact,
      remainingAlertCount: 0,
      getThreadKey: () => "thread",
    });
    messages.push(rendered);
    let completedCount = rendered.alertCount;
    backlog = backlog.flatMap((notification) => {
      const remaining = notification.alerts.slice(completedCount);
      completedCount = Math.max(0, completedCount - notification.alerts.length);
      return remaining.length > 0 ? [replaceAlerts(notification, remaining)] : [];
    });
  }
  return messages;
}
