import { truncateText } from "../../common/truncate.ts";
import type { Labels } from "../../model/notification.ts";
import type { EventDetails } from "../event.ts";
import type { NotificationSchema } from "../source-type.ts";

const MAX_EXCERPT_LENGTH = 600;
// Limits the cost of removing HTML comments.
const MAX_BODY_LENGTH = 65_536;

export interface EventEnvelope {
  readonly action: string;
  readonly sender: string;
  readonly repository: string;
}

export interface GitHubEventParser {
  readonly schemas: readonly NotificationSchema[];
  /** Returns undefined for an unsupported action. */
  parse(json: unknown, envelope: EventEnvelope): Omit<EventDetails, "author"> | undefined;
}

export const ANY_VALUE: readonly string[] = [];
export const BOOLEAN_VALUES = ["true", "false"];

export function createNotificationSchema(
  type: string,
  attributes: NotificationSchema["attributes"],
  getSeverity: (values: Labels) => string = () => attributes.severity?.[0] ?? "",
): NotificationSchema {
  return {
    type,
    attributes: { repository: ANY_VALUE, private: BOOLEAN_VALUES, sender: ANY_VALUE, ...attributes },
    allowsUnknownAttributes: false,
    deriveAttributes: (values) => ({ severity: getSeverity(values), ...values }),
  };
}

/** Returns the start of a description, without the HTML comments that its template may contain. */
export function createExcerpt(markdown: string): string {
  const text = markdown
    .slice(0, MAX_BODY_LENGTH)
    .replaceAll("\r\n", "\n")
    .replace(/<!--.*?(?:-->|$)/gs, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
  const excerpt = truncateText(text, MAX_EXCERPT_LENGTH + "…".length);
  // Moves the ellipsis to a word boundary if there is one nearby.
  return excerpt === text ? text : excerpt.replace(/\s+\S{0,40}…$/, "…");
}
