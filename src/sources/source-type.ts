import type { z } from "zod";
import type { Logger } from "../common/logger.ts";
import type { Metrics } from "../common/metrics.ts";
import type { DeclaredSettings, InferSecrets, SecretSetting, TypeSettings } from "../common/settings.ts";
import type { Labels, Notification } from "../model/notification.ts";

/** Returns a request header. `name` must be in lower case. */
export type GetHeader = (name: string) => string | undefined;

/** Handles requests to `/hooks/{source}`. Both methods reject a request by throwing a `RequestError`. */
export interface WebhookHandler {
  /** Whether a URL-encoded form is accepted in addition to JSON. */
  readonly acceptsFormBody?: boolean;
  /** Checks the credentials in the headers, before the body is read. */
  authorize(getHeader: GetHeader): void;
  /** Verifies any signature before parsing. Returns undefined for a request to ignore, such as a ping. */
  parseBody(body: Buffer, getHeader: GetHeader): Notification | undefined;
}

export interface ConsumerContext {
  /** Resolves once the notification is synced. Retry later if it rejects or the status is `full`. */
  readonly enqueue: (notification: Notification) => Promise<{ readonly status: string }>;
  readonly log: Logger;
  readonly metrics: Metrics;
}

/** Fetches notifications for as long as the service runs. */
export interface Consumer {
  /** Called when the store is ready. Returns immediately; the consumer reconnects by itself. */
  start(context: ConsumerContext): void;
  /** Resolves after the last call of `enqueue`. */
  stop(): Promise<void>;
}

export interface Source {
  readonly webhook?: WebhookHandler;
  readonly consumer?: Consumer;
}

/** Describes one notification type of a source, so that `-check` can find rules that never match. */
export interface NotificationSchema {
  /** Matched by a rule's `types`. */
  readonly type: string;
  /** The possible values of each attribute. An empty array allows any value. */
  readonly attributes: Readonly<Record<string, readonly string[]>>;
  readonly allowsUnknownAttributes: boolean;
  /** For a dry run: adds the attributes that the source would compute from `attributes`. */
  readonly deriveAttributes?: (attributes: Labels) => Labels;
}

export function allowsAttribute(schema: NotificationSchema, name: string): boolean {
  return schema.allowsUnknownAttributes || Object.hasOwn(schema.attributes, name);
}

/** Returns undefined unless the attribute has a fixed set of values. */
export function getEnumValues(schema: NotificationSchema, name: string): readonly string[] | undefined {
  const values = Object.hasOwn(schema.attributes, name) ? schema.attributes[name] : undefined;
  return values?.length ? values : undefined;
}

/** One value of a source's `type`. */
export interface SourceType {
  readonly name: string;
  /** The type's settings, except secrets. */
  readonly shape: z.ZodRawShape;
  readonly secrets: Readonly<Record<string, SecretSetting>>;
  /** Whether its clients are on the internet, which exposes `/dispatch` too. */
  readonly isPublic?: boolean;
  readonly schemas: readonly NotificationSchema[];
  /** The attribute whose values are the rows of the routing matrix. By default, the rows are the event types. */
  readonly matrixAttribute?: string;
  /** Parses a body that was saved without its headers, for a dry run. */
  readonly parseSavedPayload: (json: unknown, source: string) => Notification | undefined;
  /** `source` is the configured name. It must not open a connection. */
  readonly create: (settings: TypeSettings, source: string) => Source;
}

export interface ConfiguredSource extends Source {
  readonly name: string;
  readonly type: SourceType;
}

/** Infers the parameter type of `create` from `shape` and `secrets`. */
export function defineSourceType<
  const Name extends string,
  Shape extends z.ZodRawShape,
  const Secrets extends Record<string, SecretSetting>,
>(
  type: Omit<SourceType, "shape" | "secrets" | "create"> & {
    readonly name: Name;
    readonly shape: Shape;
    readonly secrets: Secrets;
    readonly create: (
      settings: { [Key in keyof Shape]: z.output<Shape[Key]> } & InferSecrets<Secrets>,
      source: string,
    ) => Source;
  },
): SourceType & DeclaredSettings<Name, Shape, Secrets> {
  return type as SourceType;
}
