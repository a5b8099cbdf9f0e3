import { addAbortListener } from "node:events";
import { z } from "zod";
import type { AttemptResult, SendRequest } from "../destination.ts";
import { defineDestinationType } from "../destination-type.ts";
import { classifyResponse } from "../transport/http-response.ts";
import { formatRedactedError } from "../transport/redacted-error.ts";
import { createTextFormat, MIN_MAX_LENGTH } from "./text-format.ts";
import { RefusedError, type SendFunction } from "./types.ts";

const EXPECTED_LENGTH = `expected an integer of ${MIN_MAX_LENGTH} or more`;

/** A destination whose `send` is a library user's function. It is not registered, so TOML cannot select it. */
export const customDestination = defineDestinationType({
  name: "function",
  shape: {
    send: z.custom<SendFunction>((value) => typeof value === "function"),
    max_length: z.int(EXPECTED_LENGTH).min(MIN_MAX_LENGTH, EXPECTED_LENGTH).default(4000),
  },
  secrets: { secret: { isRequired: false } },
  validateMention: () => undefined,
  create: ({ send, max_length: maxLength, secret }) => ({
    intervalMs: 0,
    messageBytes: maxLength,
    format: createTextFormat(maxLength),
    send: (request) => sendWithTimeout(send, secret?.reveal() ?? "", request),
  }),
});

/** Resolves on timeout or shutdown, even if `send` ignores its abort signal. */
async function sendWithTimeout(
  send: SendFunction,
  secret: string,
  request: SendRequest,
): Promise<AttemptResult> {
  const { promise, resolve } = Promise.withResolvers<AttemptResult>();
  const controller = new AbortController();
  const abort = (reason: string): void => {
    resolve({ kind: "retry", reason });
    controller.abort(new Error(reason));
  };
  using _timer = setTimeout(abort, request.timeoutMs, `no response within ${request.timeoutMs} ms`);
  using _listener = request.signal && addAbortListener(request.signal, () => abort("alertyG has stopped"));
  request.onRequestSent();
  void Promise.try(() => send(JSON.parse(request.body), { signal: controller.signal, secret }))
    .then((result) => classifyReturnValue(result, secret))
    .catch((error) => classifyError(error, secret))
    .then(resolve);
  return await promise;
}

/** `fetch` also resolves for an error status, so a returned `Response` must be classified. */
async function classifyReturnValue(result: unknown, secret: string): Promise<AttemptResult> {
  if (!isResponse(result)) return { kind: "sent" };
  const { ok, status, headers, url } = result;
  const reader = result.bodyUsed ? undefined : result.body?.getReader?.();
  // Read only the first chunk: it has the cause, and the body may be unbounded.
  const firstChunk = ok ? undefined : await reader?.read().catch(() => undefined);
  void reader?.cancel().catch(() => {});
  const text = new TextDecoder().decode(firstChunk?.value);
  const response = { status, headers: { "retry-after": headers.get("retry-after") ?? undefined }, text };
  return classifyResponse(response, { url: URL.parse(url) ?? undefined, secrets: [secret] });
}

/** A structural check, because undici and @hono/node-server each have their own `Response` class. */
function isResponse(value: unknown): value is Response {
  const { ok, status, headers } = Object(value) as Partial<Response>;
  return typeof ok === "boolean" && typeof status === "number" && typeof headers?.get === "function";
}

function classifyError(error: unknown, secret: string): AttemptResult {
  // The message of a `fetch` error is only "fetch failed"; `cause` has the details.
  const { message = typeof error === "string" ? error : "", cause } = Object(error) as Partial<Error>;
  const text = [message, (cause as Partial<Error> | undefined)?.message].filter(Boolean).join(": ");
  const reason = formatRedactedError(text, { secrets: [secret] }) || "the function failed";
  return error instanceof RefusedError
    ? { kind: "rejected", reason, scope: "message" }
    : { kind: "retry", reason };
}
