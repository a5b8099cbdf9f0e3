import { MAX_MESSAGE_BYTES } from "../destinations/google-chat/chat-format.ts";
import type { MockMessage, MockStatus } from "./demo-state.ts";

// Google Chat allows one write per second per space: https://developers.google.com/workspace/chat/limits
const MIN_WRITE_INTERVAL_MS = 1000;
const MAX_STORED_MESSAGES = 200;

function createErrorResponse(code: number, status: string, message: string): Response {
  return Response.json({ error: { code, message, status } }, { status: code });
}

/** A mock of a Google Chat webhook, with its rate limit, size limit and threads. */
export class MockChatSpace {
  status: MockStatus = "up";
  rateLimitedCount = 0;
  readonly #messages: (MockMessage & { threadKey: unknown })[] = [];
  #lastWriteAtMs = Number.NEGATIVE_INFINITY;

  getMessagesAfter(id: number): MockMessage[] {
    return this.#messages.filter((message) => message.id > id);
  }

  /** Chat ignores a thread key unless the request has a `messageReplyOption`. */
  handleRequest(text: string, hasReplyOption: boolean, nowMs = performance.now()): Response {
    if (this.status === "down") return createErrorResponse(503, "UNAVAILABLE", "The service is unavailable.");
    if (this.status === "deleted") return createErrorResponse(404, "NOT_FOUND", "This webhook was deleted.");
    if (nowMs - this.#lastWriteAtMs < MIN_WRITE_INTERVAL_MS) {
      this.rateLimitedCount++;
      return createErrorResponse(429, "RESOURCE_EXHAUSTED", "The limit is one message per second.");
    }
    if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) {
      return createErrorResponse(400, "INVALID_ARGUMENT", "The message is too large.");
    }
    let body: { thread?: { threadKey?: unknown } } | null;
    try {
      body = JSON.parse(text);
    } catch {
      return createErrorResponse(400, "INVALID_ARGUMENT", "Invalid JSON payload received.");
    }
    this.#lastWriteAtMs = nowMs;
    const id = (this.#messages.at(-1)?.id ?? 0) + 1;
    const threadKey = hasReplyOption ? body?.thread?.threadKey : undefined;
    const first = threadKey ? this.#messages.find((message) => message.threadKey === threadKey) : undefined;
    const threadId = first?.threadId ?? id;
    this.#messages.push({ id, receivedAt: Date.now(), threadId, body, threadKey });
    if (this.#messages.length > MAX_STORED_MESSAGES) this.#messages.shift();
    return Response.json({
      name: `spaces/demo/messages/${id}`,
      thread: { name: `spaces/demo/threads/${threadId}` },
    });
  }
}
