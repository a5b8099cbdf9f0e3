import { type Child, createDiv, h, patchChildren, replaceChildren } from "../../console/dom.ts";
import { renderNote, renderStats } from "../../console/elements.ts";
import { renderChatMessage } from "../../console/previews/google-chat/chat-message.ts";
import type { DemoState, MockMessage, MockStatus, ScenarioName } from "../demo-state.ts";

const POLL_INTERVAL_MS = 300;
const MAX_THREADS = 100;

const SCENARIOS: Record<ScenarioName, readonly [title: string, description: string]> = {
  firing: ["Fire an alert", "Sends a card with runbook and silence links."],
  resolution: ["Resolve the alert", "Sends a reply in the alert's thread."],
  storm: ["Start a storm", "Sends 200 groups at once. Digests list every alert, with critical alerts first."],
};

const MOCK_STATUSES: Record<MockStatus, readonly [title: string, description: string]> = {
  up: ["Up", "The webhook accepts one message per second, like Google Chat."],
  down: ["Down", "The webhook returns 503. Alerts are queued on disk until it is up again."],
  deleted: ["Deleted", "The webhook returns 404. Alerts become dead letters. Replay them in the console."],
};

const threads = new Map<number, HTMLElement>();
const controls = createDiv("stack");
const stoppedMessage = h("p", { class: "error-text", role: "alert" });
const messageList = h("div", { class: "message-list", role: "log", tabindex: "0", "aria-label": "Messages" });
let lastId = 0;

function renderCommandButton(path: string, attributes: Record<string, string>, ...content: Child[]): Child {
  // A failure is ignored, because the next poll reports that the demo has stopped.
  const onclick = () => fetch(path, { method: "POST" }).catch(() => {});
  return h("button", { ...attributes, "data-key": path, onclick }, content);
}

function renderControls(state: DemoState): HTMLElement[] {
  const scenarioButtons = Object.entries(SCENARIOS).map(([name, [title, description]]) => {
    const attributes = { class: "scenario", "aria-current": String(name === state.lastScenario) };
    const subtitle = h("span", { class: "muted small" }, description);
    return renderCommandButton(`scenarios/${name}`, attributes, h("b", {}, title), subtitle);
  });
  const statusButtons = Object.entries(MOCK_STATUSES).map(([name, [title]]) => {
    const attributes = { class: "button", "aria-pressed": String(name === state.mockStatus) };
    return renderCommandButton(`status/${name}`, attributes, title);
  });
  return [
    createDiv("scenarios", scenarioButtons),
    renderStats({
      alerts: state.acceptedCount,
      messages: lastId,
      waiting: state.waitingCount,
      "rate limited": state.rateLimitedCount,
    }),
    h(
      "div",
      { class: "stack compact", role: "group", "aria-labelledby": "mock-status" },
      h("h2", { id: "mock-status" }, "Webhook status"),
      createDiv("mock-statuses", statusButtons),
      renderNote(MOCK_STATUSES[state.mockStatus][1]),
    ),
    h("a", { class: "button primary", href: state.consoleUrl, target: "_blank" }, "Open the console"),
  ];
}

function appendMessage({ id, receivedAt, threadId, body }: MockMessage): void {
  lastId = id;
  const message = renderChatMessage(body, new Date(receivedAt));
  const threadElement = threads.get(threadId);
  if (threadElement) threadElement.append(createDiv("reply", message));
  else threads.set(threadId, messageList.appendChild(createDiv("stack compact", message)));
  for (const [oldestId, element] of threads) {
    if (threads.size <= MAX_THREADS) break;
    element.remove();
    threads.delete(oldestId);
  }
  messageList.scrollTo({ top: message.offsetTop - messageList.clientHeight / 3 });
}

async function pollState(): Promise<void> {
  try {
    const state: DemoState = await (await fetch(`feed?after=${lastId}`)).json();
    for (const message of state.messages) appendMessage(message);
    patchChildren(controls, renderControls(state));
    setTimeout(pollState, POLL_INTERVAL_MS);
  } catch {
    stoppedMessage.append("The demo has stopped. Run ", h("code", {}, "alertyg demo"), " to start it again.");
    controls.inert = true;
  }
}

const title = h("h1", { class: "brand" }, "alertyG demo");
const intro = h("p", { class: "muted" }, "The real service sends alerts to a local mock Google Chat space.");
const disclaimer = renderNote("Messages may look different in Google Chat.");
const spaceHeader = h("header", { class: "row justify-between" }, h("h2", {}, "devops"), disclaimer);
replaceChildren(
  document.body,
  h("aside", { class: "stack" }, title, intro, stoppedMessage, controls),
  h("main", {}, spaceHeader, messageList),
);
await pollState();
