import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { ALERTMANAGER_HEADERS } from "../../test/support/payloads.ts";

/** Returns the response status, or the error code if the request failed. */
export function postBody(
  url: string,
  body: Buffer,
  headers: Record<string, string> = {},
): Promise<number | string> {
  return new Promise((resolve) => {
    const options = {
      method: "POST",
      agent: false,
      headers: { ...ALERTMANAGER_HEADERS, connection: "keep-alive", ...headers },
    };
    const outgoing = request(`${url}/dispatch`, options, ({ statusCode = 0 }) => {
      resolve(statusCode);
      outgoing.destroy();
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) => resolve(error.code ?? error.message)).end(body);
  });
}

/** Polls /healthz. The returned function stops the polling and returns the maximum latency. */
export function startHealthProbe(url: string): () => Promise<number> {
  let isRunning = true;
  let maxLatencyMs = 0;
  const done = (async () => {
    for (; isRunning; await sleep(50)) {
      const startMs = performance.now();
      await fetch(`${url}/healthz`).then(
        (response) => response.text(),
        () => {},
      );
      maxLatencyMs = Math.max(maxLatencyMs, performance.now() - startMs);
    }
    return maxLatencyMs;
  })();
  return () => {
    isRunning = false;
    return done;
  };
}
