import { formatKey } from "../../common/diagnostics.ts";
import type { Config } from "../../config/config.ts";
import { TEMPLATE_KEYS } from "../../config/sections/templates.ts";
import { previewMessages } from "../../delivery/preview.ts";
import type { DestinationSettings } from "../../delivery/settings.ts";
import { type Notification, replaceAlerts } from "../../model/notification.ts";
import { createRendererFactory } from "../../render/create-renderer.ts";
import type { RenderedMessage, Renderer } from "../../render/renderer.ts";
import { findBudgetError } from "../../render/templates/circuit-breaker.ts";
import type { TemplateProblem, TemplateSettings } from "../../render/templates/template-settings.ts";
import { runWithBudget } from "../../template/engine.ts";
import type { PreviewRequest, PreviewResponse, TemplateTexts } from "./api-types.ts";

const MAX_ALERTS = 100;
const MAX_MESSAGES = 10;

/** Thrown by the renderer to end the delivery loop early. */
class PreviewAbort extends Error {
  readonly response: PreviewResponse;

  constructor(response: PreviewResponse) {
    super("the preview was aborted");
    this.response = response;
  }
}

/** Renders with the delivery code, without reading a file or the store. */
export function renderPreview(
  { templates, asDigest }: PreviewRequest,
  original: Notification,
  settings: DestinationSettings,
  { application: { timezone }, getSeverity, functions }: Config,
): PreviewResponse {
  const created = createRendererFactory({ timezone, getSeverity, functions })({
    destination: settings.destination,
    templates: templates ? createTemplateSettings(templates, settings.templates) : settings.templates,
    data: maskData(settings.data, ["data"]) as DestinationSettings["data"],
  });
  if (!created.renderer) return createFailureResponse(created.problems);

  const notification = replaceAlerts(original, original.alerts.slice(0, MAX_ALERTS));
  const renderer = createAbortingRenderer(created.renderer);
  const renderBodies = (): string[] => {
    const input = { notification, isContinued: false, waitedMs: 0, mentions: [] };
    const options = { full: [], compact: [input], remainingAlertCount: 0, getThreadKey: () => undefined };
    const digest = asDigest ? renderer.renderDigest(options) : undefined;
    if (digest) return [digest.body];
    return previewMessages({ ...settings, renderer }, notification, getSeverity).map(({ body }) => body);
  };
  try {
    // All messages of a preview share the budget of one rendering.
    const bodies = runWithBudget(renderBodies, undefined);
    return { bodies, problems: [], isCutShort: original.alerts.length > MAX_ALERTS };
  } catch (error) {
    if (error instanceof PreviewAbort) return error.response;
    // When the budget is exhausted, even the plain fallback message fails to render.
    const budgetError = findBudgetError(error);
    if (budgetError) return createFailureResponse([{ source: "templates", message: budgetError.message }]);
    throw error;
  }
}

function createTemplateSettings(texts: TemplateTexts, { files }: TemplateSettings): TemplateSettings {
  const entries = TEMPLATE_KEYS.flatMap((key) => (texts[key] ? [[key, { key, text: texts[key] }]] : []));
  return { ...Object.fromEntries(entries), files, per: texts.per, missingKey: texts.missingKey };
}

/** `data` can contain an API key, which a template could print in an encoding that the redactor does not match. */
function maskData(value: unknown, path: readonly PropertyKey[]): unknown {
  if (typeof value === "boolean") return value;
  if (typeof value === "number") return 0;
  if (Array.isArray(value)) return value.map((item, index) => maskData(item, [...path, index]));
  if (typeof value !== "object" || value === null || value instanceof Date) return `‹${formatKey(path)}›`;
  const entries = Object.entries(value).map(([key, item]) => [key, maskData(item, [...path, key])]);
  return Object.fromEntries(entries);
}

/** Aborts after `MAX_MESSAGES`, and at a template failure, for which a delivery would send a plain message. */
function createAbortingRenderer(renderer: Renderer): Renderer {
  const bodies: string[] = [];
  const abortOnFailure = <Result extends RenderedMessage | undefined>(rendered: Result): Result => {
    if (rendered?.failure) throw new PreviewAbort(createFailureResponse([rendered.failure.problem]));
    return rendered;
  };
  return {
    isBuiltIn: renderer.isBuiltIn,
    isPerAlert: renderer.isPerAlert,
    renderDigest: (options) => abortOnFailure(renderer.renderDigest(options)),
    renderGroup(input, options) {
      if (bodies.length === MAX_MESSAGES) throw new PreviewAbort({ bodies, problems: [], isCutShort: true });
      const rendered = abortOnFailure(renderer.renderGroup(input, options));
      bodies.push(rendered.body);
      return rendered;
    },
  };
}

function createFailureResponse(problems: readonly TemplateProblem[]): PreviewResponse {
  return { bodies: [], problems, isCutShort: false };
}
