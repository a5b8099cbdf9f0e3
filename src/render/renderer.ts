import type { Notification } from "../model/notification.ts";
import type { TemplateProblem } from "./templates/template-settings.ts";

/** The unsent part of one group. */
export interface RenderInput {
  /** Contains only the alerts that have not been sent. */
  readonly notification: Notification;
  /** Whether earlier messages contained part of this group. */
  readonly isContinued: boolean;
  /** The time since the group was accepted. A late message states its delay. */
  readonly waitedMs: number;
  /** The configured mentions to add to the next message. */
  readonly mentions: readonly string[];
}

/** The resume position in an alert that is too long for one message. Stored as JSON. */
export interface ChunkCursor {
  readonly offset: number;
  /** Identifies the text that `offset` refers to. If the text has changed, the alert restarts at offset 0. */
  readonly textHash: string;
}

export interface TemplateFailure {
  readonly code: "invalid_payload" | "limit_exceeded" | "output_too_large" | "execution_failed";
  /** Starts with the position in the template, if that is known. */
  readonly message: string;
  /** The same failure, with the position in separate fields. */
  readonly problem: TemplateProblem;
}

export interface RenderedMessage {
  /** Within the destination's limits. */
  readonly body: string;
  /** The number of alerts that this message completes, counted from the first alert of the first input. */
  readonly alertCount: number;
  /** Set if the message contains only a chunk of the first alert. `alertCount` is then 0. */
  readonly chunkCursor?: ChunkCursor;
  /** Set if a template failed. `body` is then a plain message or a built-in digest. */
  readonly failure?: TemplateFailure;
}

export interface GroupOptions {
  readonly thread?: string;
  /** Renders plain text, without a template or a card. */
  readonly isPlain: boolean;
  readonly chunkCursor?: ChunkCursor;
}

export interface DigestOptions {
  /** Rendered first, with all the content of their cards. */
  readonly full: readonly RenderInput[];
  readonly compact: readonly RenderInput[];
  /** The number of queued alerts that are in neither `full` nor `compact`. */
  readonly remainingAlertCount: number;
  /** Returns the thread key of a message with the first `inputCount` inputs. All keys have the same length. */
  readonly getThreadKey: (inputCount: number) => string | undefined;
}

/** Renders one destination's messages. Each call returns one message, as full as possible, and never throws. */
export interface Renderer {
  /** Whether `renderGroup` puts only one alert in each message. */
  readonly isPerAlert: boolean;
  /** Whether no user template applies. */
  readonly isBuiltIn: boolean;
  /** Renders the next message of one group. It always contains at least one alert or chunk. */
  renderGroup(input: RenderInput, options: GroupOptions): RenderedMessage;
  /** Renders one message for several groups. Returns undefined if the first alert does not fit. */
  renderDigest(options: DigestOptions): RenderedMessage | undefined;
}
