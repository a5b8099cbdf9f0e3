import { randomBytes } from "node:crypto";
import { z } from "zod";
import {
  type HandlerResult,
  type MessageView,
  type MockResponse,
  MockServer,
  type ReceivedRequest,
} from "../mock-server.ts";

export interface StyledView extends MessageView {
  /** The markup that the service would interpret, such as "**". */
  readonly styles: readonly string[];
}

export function createEmptyView() {
  return { text: "", mentions: [] as string[], links: [] as string[], styles: [] as string[] };
}

export const webUrlSchema = z.url({ protocol: /^https?$/ }).regex(/^\S+$/);

/** A mock with one webhook. `parseMessage` throws if the service would reject or misrender the message. */
export abstract class MockWebhook extends MockServer<StyledView> {
  readonly token = randomBytes(16).toString("hex");
  readonly secrets = [this.token];

  constructor(intervalMs = 0) {
    super(intervalMs);
  }

  /** A destination's table in the config. */
  abstract get settings(): Record<string, unknown>;
  protected abstract isAuthorized(request: ReceivedRequest): boolean;
  protected abstract parseMessage(request: ReceivedRequest): StyledView;
  protected abstract readonly successResponse: MockResponse;

  protected override getQuotaKey(): string {
    return "the webhook";
  }

  protected override createErrorResponse(status: number): MockResponse {
    return { status, body: "error" };
  }

  protected override handleRequest(request: ReceivedRequest): HandlerResult<StyledView> {
    if (!this.isAuthorized(request)) return { response: this.createErrorResponse(401) };
    try {
      return { response: this.successResponse, message: this.parseMessage(request) };
    } catch (error) {
      return { response: this.createErrorResponse(400), problems: [String(error)] };
    }
  }
}

export function assertRule(condition: unknown, rule: string): void {
  if (!condition) throw new Error(rule);
}

export function parseJsonBody({ method, headers, body }: ReceivedRequest): unknown {
  assertRule(
    method === "POST" && /^application\/json\b/.test(headers["content-type"] ?? ""),
    "expected a POST of JSON",
  );
  return JSON.parse(body, (_, value) => {
    assertRule(typeof value !== "string" || value.isWellFormed(), "a lone surrogate");
    return value;
  });
}
