import { randomBytes } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { type HandlerResult, type MockResponse, MockServer, type ReceivedRequest } from "../mock-server.ts";
import { type ChatView, parseChatMessage } from "./message.ts";

export interface ChatMessage extends ChatView {
  readonly space: string;
  /** Chat's name for the thread. A message at top level starts a new one. */
  readonly thread: string;
  readonly isReply: boolean;
}

const RPC_STATUSES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
};

export function createGoogleError(
  code: number,
  message = `${STATUS_CODES[code]}.`,
  details?: object[],
): MockResponse {
  return {
    status: code,
    body: { error: { code, message, status: RPC_STATUSES[code] ?? "UNKNOWN", details } },
  };
}

/** An invalid key is a destination error, but has the same status as an invalid message. */
export const BAD_KEY = createGoogleError(400, "API key not valid. Please pass a valid API key.", [
  {
    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
    reason: "API_KEY_INVALID",
    domain: "googleapis.com",
  },
]);

const getSpace = (url: URL) => /^\/v1\/spaces\/([^/]+)\/messages$/.exec(url.pathname)?.[1];

/** For a fault's `when`. */
export const matchSpace = (space: string) => (request: ReceivedRequest) => getSpace(request.url) === space;

/** Google Chat's incoming webhooks: https://developers.google.com/workspace/chat/quickstart/webhooks */
export class GoogleChat extends MockServer<ChatMessage> {
  readonly key = `AIza${randomBytes(12).toString("hex")}`;
  readonly #spaceByToken = new Map<string, string>();
  readonly #threadByKey = new Map<string, string>();

  /** `intervalMs` is the rate limit of each space; 0 disables it. */
  static start({ intervalMs = 1000 } = {}): Promise<GoogleChat> {
    return new GoogleChat(intervalMs).listen();
  }

  /** Adds a webhook to `space` and returns its URL. Like Google's, the token ends in an escaped "=". */
  webhook(space = "AAAAdevops"): string {
    const token = `${randomBytes(16).toString("hex")}=`;
    this.#spaceByToken.set(token, space);
    return `${this.origin}/v1/spaces/${space}/messages?key=${this.key}&token=${encodeURIComponent(token)}`;
  }

  /** The parts of the webhook URLs that must never appear in output, in any encoding. */
  get secrets(): string[] {
    return [this.key, ...[...this.#spaceByToken].flatMap(([token, space]) => [token.slice(0, -1), space])];
  }

  protected override getQuotaKey(url: URL): string {
    return getSpace(url) ?? url.pathname;
  }

  protected override createErrorResponse(status: number): MockResponse {
    return createGoogleError(status);
  }

  protected override handleRequest({
    method,
    url,
    headers,
    body,
  }: ReceivedRequest): HandlerResult<ChatMessage> {
    const space = getSpace(url);
    const token = url.searchParams.get("token") ?? "";
    if (method !== "POST" || !space) return { response: createGoogleError(404) };
    if (url.searchParams.get("key") !== this.key) return { response: BAD_KEY };
    if (this.#spaceByToken.get(token) !== space) return { response: createGoogleError(403) };

    const reject = (problem: string, details?: object[]) => ({
      response: createGoogleError(400, problem, details),
      problems: [problem],
    });
    if (!/^application\/json\b/i.test(headers["content-type"] ?? "")) return reject("The body must be JSON.");
    const replyOptions = url.searchParams.getAll("messageReplyOption");
    // Google's pages disagree on what REPLY_MESSAGE_OR_FAIL does with a new key, so it is unsafe.
    if (replyOptions.length > 1 || replyOptions.some((o) => o !== "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD")) {
      return reject(`messageReplyOption cannot be relied on as ${replyOptions}.`);
    }
    const { view, rejection, problems } = parseChatMessage(body);
    if (rejection) {
      const { message, fieldViolations } = rejection;
      const type = "type.googleapis.com/google.rpc.BadRequest";
      return reject(message, fieldViolations && [{ "@type": type, fieldViolations }]);
    }

    // A thread key applies only with the reply option, and only to the webhook that set it.
    const threadKey = view.threadKey || url.searchParams.get("threadKey");
    const scopedKey = replyOptions.length > 0 && threadKey ? `${token} ${threadKey}` : undefined;
    const existingThread = scopedKey && this.#threadByKey.get(scopedKey);
    const id = this.messages.length + 1;
    const thread = existingThread || `spaces/${space}/threads/${id}`;
    if (scopedKey) this.#threadByKey.set(scopedKey, thread);
    return {
      response: { status: 200, body: { name: `spaces/${space}/messages/${id}`, thread: { name: thread } } },
      message: { ...view, space, thread, isReply: Boolean(existingThread) },
      problems,
    };
  }
}
