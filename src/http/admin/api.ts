import type { Context, Hono } from "hono";
import type { Bridge } from "../../bridge/bridge.ts";
import type { Reloader } from "../../bridge/reload.ts";
import { redactValue } from "../../common/redactor.ts";
import { RequestError } from "../../common/request-error.ts";
import type { Secret } from "../../common/secret.ts";
import { hasBearerToken } from "../../sources/credentials.ts";
import { parseJson } from "../../sources/parse-json.ts";
import { createErrorResponse, STATUS_BY_REASON, toRequestError } from "../error-response.ts";
import { createHeaderGetter, getBodyStream, type HonoEnv } from "../request.ts";
import { RequestLimiter } from "../request-limiter.ts";
import type { Endpoints } from "./api-types.ts";
import { createDeliveryEndpoints } from "./deliveries.ts";
import { createRoutingEndpoints } from "./routing.ts";
import { createServiceEndpoints } from "./service.ts";
import { createTemplateEndpoints } from "./templates.ts";

export interface AdminOptions {
  readonly reloader: Pick<Reloader, "reload" | "lastResult">;
  /** A reload can replace it. If it is undefined, every request gets 401. */
  readonly token: Secret | undefined;
}

const LIMITS = { maxBodyBytes: 1024 * 1024, maxInFlight: 32 };

/** The token is accepted only in the Authorization header, which prevents cross-site request forgery. */
export function addAdminRoutes(app: Hono<HonoEnv>, bridge: Bridge, options: AdminOptions): void {
  const limiter = new RequestLimiter(LIMITS);
  const endpoints: Endpoints = {
    ...createServiceEndpoints(bridge, options.reloader),
    ...createDeliveryEndpoints(bridge),
    ...createRoutingEndpoints(bridge),
    ...createTemplateEndpoints(bridge),
  };

  function createResponse(status: number, body: unknown): Response {
    return Response.json(redactValue(body, bridge.config.redact), { status });
  }

  async function readPostBody(context: Context<HonoEnv>): Promise<unknown> {
    const contentLength = Number(context.req.header("content-length") ?? 0);
    const bytes = await limiter
      .processBody(getBodyStream(context), contentLength, async (body) => body)
      .catch(({ reason }: RequestError) => {
        // The limiter's messages name config keys that do not apply to the admin API.
        throw reason === "body_too_large"
          ? new RequestError(reason, `the body is larger than ${LIMITS.maxBodyBytes} bytes`)
          : new RequestError("overloaded", "the body is incomplete, or too many requests are in flight");
      });
    const body = bytes.length > 0 ? parseJson(bytes) : {};
    if (bridge.phase === "ready") return body;
    const reason = bridge.phase === "draining" ? "draining" : "store_unavailable";
    throw new RequestError(reason, `alertyG is ${bridge.phase}`);
  }

  app.use("/api/*", async (context, next) => {
    if (options.token && hasBearerToken(createHeaderGetter(context), options.token)) {
      await next();
    } else {
      const message = "expected the admin token, as Authorization: Bearer …";
      context.res = createErrorResponse(new RequestError("unauthorized", message));
    }
    context.header("cache-control", "no-store");
    context.header("x-content-type-options", "nosniff");
  });

  for (const [key, endpoint] of Object.entries(endpoints)) {
    const [method, path] = key.split(" ") as [string, string];
    app.on(method, path, async (context) => {
      try {
        const body = method === "POST" ? await readPostBody(context) : undefined;
        const request = { query: context.req.query(), id: context.req.param("id"), body };
        return createResponse(200, await endpoint(request));
      } catch (error) {
        const { reason, message, details } = toRequestError(error);
        return createResponse(STATUS_BY_REASON[reason], { error: message, ...details });
      }
    });
  }
}
