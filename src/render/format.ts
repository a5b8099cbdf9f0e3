import type { RichMarkup, SplitRules } from "../markup/markup.ts";
import type { Notification } from "../model/notification.ts";
import type { Severity } from "../model/severity.ts";
import type { MarkupContext, OutputMode } from "../template/engine.ts";

export type DisplayLevel = Severity | "resolved";

export interface Link {
  /** A constant of the renderer, so it needs no escaping. */
  readonly label: string;
  /** Absolute, `http` or `https`, and percent-encoded. */
  readonly url: string;
  /** Marks the link to an event itself. A service may attach it to the title. */
  readonly isPrimary?: boolean;
}

export interface Section {
  /** In the format's `markup`. Never blank, and never longer than `maxSectionLength`. */
  readonly text: string;
  /** A long list whose first lines summarize it. The service may collapse the other lines. */
  readonly isCollapsible?: boolean;
}

/** A service-independent message. It has a title or at least one section. */
export interface Card {
  /** In the format's `titleMarkup`, like `subtitle`. Either may be empty. */
  readonly title: string;
  readonly subtitle: string;
  /** One short line for the push notification. Not escaped. */
  readonly preview: string;
  readonly displayLevel: DisplayLevel;
  readonly sections: readonly Section[];
  readonly links: readonly Link[];
}

export interface MessageContext {
  readonly thread: string | undefined;
  /** As configured, and valid for the destination's type. */
  readonly mentions: readonly string[];
  /** The content of the message, for a destination whose body is structured data. */
  readonly notifications: readonly Notification[];
}

export interface SerializedMessage {
  readonly body: string;
  /** The highest ratio of size to limit among the service's limits. The message fits if this is at most 1. */
  readonly sizeRatio: number;
}

/** A template wrote valid JSON whose structure is wrong, such as an array in place of an object. */
export class InvalidPayloadError extends Error {}

/** Serializes the output of a `payload` template, which is a whole request body. */
export interface PayloadFormat {
  /** Returns the escaping mode for a template with the text `source`. */
  getOutputMode(source: string): OutputMode;
  /**
   * Adds the thread, the mentions and `note`, a possibly empty line in `plainMarkup` such as "Sent 2m late".
   * Throws if the service could not display the result. `getTitle` renders the header, which is not escaped.
   */
  serialize(output: string, context: MessageContext, note: string, getTitle: () => string): SerializedMessage;
}

/** Serializes the output of a calert file: its top-level text and a `cardsV2` definition. */
export interface CalertFormat {
  /** Returns the escaping mode for the `cardsV2` definition. */
  getOutputMode(source: string): OutputMode;
  /** `text` is in the format's `plainMarkup`. `text` or `card` may be blank. Throws like `PayloadFormat.serialize`. */
  serialize(text: string, card: string, context: MessageContext, note: string): SerializedMessage;
}

/** The output of a destination's `header` and `message` templates, as plain text. */
export interface RenderedText {
  /** Empty without a `header`. */
  readonly title: string;
  /** The output of `message`, or else the result of `DataFormat.getText`. It may be one chunk of either. */
  readonly text: string;
}

/** Serializes `context.notifications` as structured data. Replaces both the card and the plain message. */
export interface DataFormat {
  readonly isPerAlert: boolean;
  /** Returns the text that can be split over several messages, or "" if there is none. */
  getText(notification: Notification): string;
  /** One alert with little or no text must always fit. */
  serialize(renderedText: RenderedText, context: MessageContext, note: string): SerializedMessage;
}

/** The renderer's interface to a service. Layouts, digests and splitting depend on nothing else. */
export interface Format {
  readonly markup: RichMarkup;
  readonly titleMarkup: MarkupContext;
  readonly plainMarkup: MarkupContext & SplitRules;
  /** In UTF-16 code units. A longer title is truncated, and repeated in full in the first section. */
  readonly maxTitleLength: number;
  /** In UTF-16 code units. Longer text is split into several sections. */
  readonly maxSectionLength: number;
  serializeCard(card: Card, context: MessageContext): SerializedMessage;
  /** The message least likely to be rejected. `text` is in `plainMarkup`; its first chunk starts with `title`. */
  serializePlain(text: string, context: MessageContext, title: string): SerializedMessage;
  readonly payload: PayloadFormat;
  readonly calert?: CalertFormat;
  readonly data?: DataFormat;
}
