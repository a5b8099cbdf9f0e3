import { z } from "zod";
import type { MockResponse, ReceivedRequest } from "../mock-server.ts";
import { assertRule, createEmptyView, MockWebhook, parseJsonBody, type StyledView } from "./mock-webhook.ts";

const PAIRS = z.record(z.string(), z.string());
const STATUS = z.enum(["firing", "resolved"]);
const createStringShape = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, z.string()]));

/** The default body, as documented in docs/destinations.md. */
export const WEBHOOK_PAYLOAD = z.strictObject({
  ...createStringShape("source", "receiver", "groupKey", "externalURL", "title", "text", "note"),
  version: z.literal("4"),
  status: z.union([STATUS, z.literal("")]),
  groupLabels: PAIRS,
  commonLabels: PAIRS,
  commonAnnotations: PAIRS,
  truncatedAlerts: z.int(),
  alerts: z.array(
    z.object({
      ...createStringShape("startsAt", "endsAt", "generatorURL", "fingerprint"),
      status: STATUS,
      labels: PAIRS,
      annotations: PAIRS,
    }),
  ),
  events: z.array(
    z.strictObject({
      ...createStringShape("id", "type", "title", "text", "url", "author", "time"),
      facts: PAIRS,
      attributes: PAIRS,
    }),
  ),
  mentions: z.array(z.string()),
});

function collectStrings(value: unknown): string[] {
  return typeof value === "object" && value !== null
    ? Object.values(value).flatMap(collectStrings)
    : [String(value)];
}

/** A webhook receiver with nginx's size limit. It validates the default body unless `isLenient` is set. */
export class Receiver extends MockWebhook {
  isLenient = false;
  protected readonly successResponse = { status: 204 };

  get settings() {
    return { type: "webhook", webhook_url: `${this.origin}/alerts`, headers: { "X-Api-Key": this.token } };
  }

  protected isAuthorized({ headers }: ReceivedRequest): boolean {
    return headers["x-api-key"] === this.token;
  }

  protected parseMessage(request: ReceivedRequest): StyledView {
    if (this.isLenient) return { ...createEmptyView(), text: request.body };
    assertRule(Buffer.byteLength(request.body) <= 1024 * 1024, "over 1 MiB");
    const document = WEBHOOK_PAYLOAD.parse(parseJsonBody(request));
    return { ...createEmptyView(), text: collectStrings(document).join("\n"), mentions: document.mentions };
  }
}

const NON_BLANK = z.string().regex(/\S/);
const OPTIONAL_FIELDS = ["author", "system", "tags", "assigneeaddress", "assigneename", "artifacts", "url"];
const MESSAGE = z.strictObject({
  ...Object.fromEntries(OPTIONAL_FIELDS.map((key) => [key, NON_BLANK.optional()])),
  title: NON_BLANK,
  message: NON_BLANK,
  severity: NON_BLANK.optional(),
  timestamp: z.iso.datetime({ offset: true }).optional(),
  payload: z
    .unknown()
    .refine((payload) => Buffer.byteLength(JSON.stringify(payload)) <= 256 * 1024)
    .optional(),
});

/** homerun's `POST /pitch`. It requires the token headers of both server versions. */
export class Homerun extends MockWebhook {
  protected readonly successResponse = { status: 200, body: { status: "success" } };

  get settings() {
    return { type: "homerun", webhook_url: `${this.origin}/pitch`, token: this.token };
  }

  protected isAuthorized({ headers }: ReceivedRequest): boolean {
    return headers.authorization === `Bearer ${this.token}` && headers["x-auth-token"] === this.token;
  }

  protected override createErrorResponse(status: number): MockResponse {
    return { status, body: { status: "error", message: "Rejected" } };
  }

  protected parseMessage(request: ReceivedRequest): StyledView {
    assertRule(Buffer.byteLength(request.body) <= 1024 * 1024, "over 1 MiB");
    return { ...createEmptyView(), text: collectStrings(MESSAGE.parse(parseJsonBody(request))).join("\n") };
  }
}
