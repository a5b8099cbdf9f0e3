import type {
  HistoryEntry,
  PreviewResponse,
  TemplateProblem,
  TemplatesResponse,
} from "../../http/admin/api-types.ts";
import { callApi, getErrorMessage } from "../api-client.ts";
import { renderField, renderOptions, renderSelect } from "../controls.ts";
import { type Child, createDiv, h, replaceChildren } from "../dom.ts";
import { renderNote, renderViewHeader } from "../elements.ts";
import { formatTime } from "../format.ts";
import { formatDestinationType, getPreviewDisclaimer, renderRequestBody } from "../previews/request-body.ts";
import { buildHref, getCurrentLocation, type ViewQuery } from "../router.ts";
import { createAsyncSection, type ViewFactory } from "../view.ts";
import { createTemplateEditor, type TemplateEditor } from "./template-editor.ts";

const DEBOUNCE_MS = 200;
const RECENT_DELIVERY_COUNT = 20;

/** The value of an option is the name of a sample, or the ID of a delivery. */
function renderNotificationSelect(
  { samples }: TemplatesResponse,
  recent: readonly HistoryEntry[],
  selectedValue: string,
): HTMLSelectElement {
  const recentOptions = new Map<string, string>();
  for (const { id, acceptedAt, title, status } of recent)
    recentOptions.set(String(id), `${formatTime(acceptedAt)} · ${title}, ${status}`);
  if (Number(selectedValue) && !recentOptions.has(selectedValue))
    recentOptions.set(selectedValue, `Delivery ${selectedValue}`);
  const sampleOptions = samples.map(({ name, description }) => [name, description] as const);
  return h(
    "select",
    { id: "notification" },
    h("optgroup", { label: "Samples" }, renderOptions(sampleOptions, selectedValue)),
    recentOptions.size > 0 &&
      h("optgroup", { label: "Recent notifications" }, renderOptions(recentOptions, selectedValue)),
  );
}

function renderProblem(problem: TemplateProblem, editor: TemplateEditor): HTMLElement {
  const position = problem.line ? `${problem.source}, line ${problem.line}` : problem.source;
  const onclick = editor.createFocusHandler(problem);
  return h(
    "p",
    { class: "banner error" },
    onclick ? h("button", { class: "error-position", onclick }, position) : h("b", {}, position),
    `: ${problem.message}`,
  );
}

function renderEditorAndPreview(
  response: TemplatesResponse,
  recent: readonly HistoryEntry[],
  query: ViewQuery,
): Child {
  const selected =
    response.destinations.find(({ name }) => name === query.destination) ??
    response.destinations.find(({ type }) => type === "google_chat") ??
    response.destinations[0];
  if (!selected) return undefined;
  const { name, type, templates, files } = selected;
  const destinationSelect = renderSelect(
    "destination",
    response.destinations.map(({ name, type }) => [name, `${name} (${formatDestinationType(type)})`]),
    name,
  );
  const notificationSelect = renderNotificationSelect(response, recent, query.id ?? query.sample ?? "");
  const messageKindSelect = renderSelect("message-kind", [
    ["", "A separate message"],
    ["digest", "An entry in a digest"],
  ]);
  const problems = h("div", { class: "stack compact problems", role: "alert" });
  const messages = createDiv("stack", h("p", { class: "loading" }, "Loading…"));
  const getNotificationSelector = () =>
    Number(notificationSelect.value)
      ? { id: Number(notificationSelect.value) }
      : { sample: notificationSelect.value };
  const getHref = (): string =>
    buildHref("templates", { destination: destinationSelect.value, ...getNotificationSelector() });
  let timer: ReturnType<typeof setTimeout> | undefined;
  let latestRequestId = 0;

  async function updatePreview(): Promise<void> {
    const requestId = ++latestRequestId;
    const body = {
      destination: name,
      templates: editor.getTemplates(),
      asDigest: messageKindSelect.value === "digest",
      ...getNotificationSelector(),
    };
    const preview = await callApi("POST /api/templates/preview", { body }).catch(
      (error: unknown): PreviewResponse => ({
        bodies: [],
        isCutShort: false,
        problems: [{ source: "No preview", message: getErrorMessage(error) }],
      }),
    );
    if (requestId !== latestRequestId) return;
    replaceChildren(problems, ...preview.problems.map((problem) => renderProblem(problem, editor)));
    // A template is often invalid while the user types, so the last valid preview stays visible, dimmed.
    const isStale = messages.classList.toggle("is-stale", preview.problems.length > 0);
    if (isStale) return messages.querySelector(".loading")?.remove();
    const truncationNote =
      preview.isCutShort && renderNote("The preview is truncated. A real delivery would send all messages.");
    replaceChildren(messages, ...preview.bodies.map((text) => renderRequestBody(text, type)), truncationNote);
  }

  const editor = createTemplateEditor(name, templates, (templateName) => {
    if (templateName) messageKindSelect.value = templateName === "digest" ? "digest" : "";
    clearTimeout(timer);
    timer = setTimeout(updatePreview, DEBOUNCE_MS);
  });
  destinationSelect.addEventListener("change", () => location.assign(getHref()));
  notificationSelect.addEventListener("change", () => history.replaceState(null, "", getHref()));
  for (const select of [notificationSelect, messageKindSelect])
    select.addEventListener("change", updatePreview);
  updatePreview();

  const filePanels = files.map(({ path, text }) =>
    h("details", { class: "panel" }, h("summary", {}, path), h("pre", { class: "code" }, text)),
  );
  const previewPanel = h(
    "section",
    { class: "panel stack preview", "aria-label": "Preview" },
    createDiv("row justify-between", h("h2", {}, "Preview"), renderNote(getPreviewDisclaimer(type))),
    problems,
    messages,
  );
  return [
    createDiv(
      "filters equal-width",
      renderField("Destination", destinationSelect),
      renderField("Notification", notificationSelect),
      renderField("Render as", messageKindSelect),
    ),
    createDiv("columns", createDiv("stack", editor.element, filePanels), previewPanel),
  ];
}

export const createTemplatesView: ViewFactory = ({ query }) => {
  // Contains the loading state or the error state until the editor is rendered.
  const container = createDiv("stack");
  const initialLoad = createAsyncSection(async () => {
    const [response, { entries }] = await Promise.all([
      callApi("GET /api/templates", {}),
      callApi("GET /api/history", { query: { limit: RECENT_DELIVERY_COUNT } }),
    ]);
    replaceChildren(container, renderEditorAndPreview(response, entries, getCurrentLocation().query));
    // The shell could not restore the focus to the destination selector, which did not exist yet.
    if (query.destination && document.activeElement?.localName === "main")
      container.querySelector("select")?.focus();
    return undefined;
  });
  const description = "Test a template with a sample or a real notification. Nothing is sent or saved.";
  replaceChildren(container, initialLoad.element);
  return {
    title: "Templates",
    content: [renderViewHeader("Templates", description), container],
    // A reload can change the configured templates. The draft is kept.
    refresh: (isPoll) => isPoll || initialLoad.load(),
  };
};
