import type { Context, Hono } from "hono";
import type { Bridge } from "../bridge/bridge.ts";
import type { RejectionReason } from "../common/metrics.ts";
import { RequestError } from "../common/request-error.ts";
import { DISPATCH_SOURCE, type Notification } from "../model/notification.ts";
import type { GetHeader, WebhookHandler } from "../sources/source-type.ts";
import { createErrorResponse, toRequestError } from "./error-response.ts";
import { createHeaderGetter, getBodyStream, type HonoEnv } from "./request.ts";
import { RequestLimiter } from "./request-limiter.ts";

// Grafana can be configured to use PUT.
const METHODS = ["POST", "PUT"];
const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;
const FORM_TYPE = /^application\/x-www-form-urlencoded\s*(;|$)/i;
/** Each rejection reason is logged at most once in this interval. */
const LOG_INTERVAL_MS = 1000;

/** A reload replaces `bridge.config` and `bridge.enqueue`, so each request reads them again. */
export function addIngestRoutes(app: Hono<HonoEnv>, bridge: Bridge): void {
  const { metrics, log } = bridge;
  const limiter = new RequestLimiter(bridge.config.application);
  const lastLoggedAt = new Map<RejectionReason, number>();

  app.on(METHODS, "/dispatch", (context) => handleRequest(context, DISPATCH_SOURCE));
  app.on(METHODS, "/hooks/:source", (context) => {
    const source = context.req.param("source");
    // A proxy that forwards only /hooks/ must not expose the dispatch source.
    return handleRequest(context, source === DISPATCH_SOURCE ? "" : source);
  });

  async function handleRequest(context: Context<HonoEnv>, source: string): Promise<Response> {
    const getHeader = createHeaderGetter(context);
    const webhook = bridge.config.sources.get(source)?.webhook;
    try {
      if (!webhook) throw new RequestError("unknown_source", "no source accepts requests at this path");
      assertReady();
      webhook.authorize(getHeader);
      assertSupportedMediaType(webhook, getHeader);
      const contentLength = Number(getHeader("content-length") ?? 0);
      return await limiter.processBody(getBodyStream(context), contentLength, (body) =>
        enqueueNotification(context, webhook.parseBody(body, getHeader)),
      );
    } catch (error) {
      const requestError = toRequestError(error);
      recordRejection(requestError, webhook && source);
      return createErrorResponse(requestError, getHeader("user-agent"));
    }
  }

  async function enqueueNotification(context: Context<HonoEnv>, notification?: Notification) {
    if (notification === undefined) return context.body(null, 204);
    const routeName = context.req.query("route") || context.req.query("room_name");
    assertReady();
    const result = await bridge.enqueue(notification, routeName);
    if (result.status === "ignored") {
      log.debug({ source: notification.source, type: notification.event?.type }, "no rule matches the event");
      return context.body(null, 204);
    }
    if (result.status === "full") {
      throw new RequestError("queue_full", "the destination's queue is full; retry later");
    }
    metrics.received.inc();
    return Response.json(result, { status: 202 });
  }

  function assertReady(): void {
    if (bridge.phase === "draining") throw new RequestError("draining", "alertyG is shutting down");
    if (bridge.phase === "starting") throw new RequestError("store_unavailable", "alertyG is starting");
  }

  function recordRejection(error: RequestError, source: string | undefined): void {
    const reason = error.reason as RejectionReason;
    metrics.rejected[reason].inc();
    const now = performance.now();
    if (now - (lastLoggedAt.get(reason) ?? Number.NEGATIVE_INFINITY) < LOG_INTERVAL_MS) return;
    lastLoggedAt.set(reason, now);
    log.warn({ reason, ...(source && { source }) }, `rejected a request: ${error.message}`);
  }
}

function assertSupportedMediaType({ acceptsFormBody }: WebhookHandler, getHeader: GetHeader): void {
  const type = getHeader("content-type") ?? "";
  if (!JSON_TYPE.test(type) && !(acceptsFormBody && FORM_TYPE.test(type))) {
    const alternative = acceptsFormBody ? " or application/x-www-form-urlencoded" : "";
    throw new RequestError("unsupported_media_type", `expected Content-Type: application/json${alternative}`);
  }
  if (!/^(identity)?$/i.test(getHeader("content-encoding") ?? "")) {
    throw new RequestError("unsupported_media_type", "expected a body without Content-Encoding");
  }
}
