import { z } from "zod";
import { createDurationSchema } from "../common/duration.ts";
import { defineField, type FieldValues } from "../common/fields.ts";
import { createEnumSchema, createIntegerSchema } from "../common/schemas.ts";
import type { Destination } from "../destinations/destination.ts";
import type { Severity } from "../model/severity.ts";
import type { Renderer } from "../render/renderer.ts";
import type { TemplateSettings } from "../render/templates/template-settings.ts";
import type { DeliveryMetadata } from "../store/store.ts";

export const THREAD_MODES = ["resolved", "group", "alert", "off"] as const;
export type ThreadMode = (typeof THREAD_MODES)[number];

/** The keys of `[defaults]`. A destination can override each of them. */
export const DEFAULTS_FIELDS = {
  queueSize: defineField("queue_size", createIntegerSchema(1, 10_000_000).default(10_000)),
  timeoutMs: defineField("timeout", createDurationSchema("1ms", "1h").prefault("10s")),
  minIntervalMs: defineField("min_interval", createDurationSchema("0s", "24h").optional()),
  retryBackoffMs: defineField("retry_backoff", createDurationSchema("1ms", "24h").prefault("1s")),
  retryMaxBackoffMs: defineField("retry_max_backoff", createDurationSchema("1ms", "24h").prefault("1m")),
  retryForMs: defineField("retry_for", createDurationSchema("0s", "8760h").prefault("24h")),
  retryCount: defineField("retry_count", createIntegerSchema(0, 1_000_000).optional()),
  digest: defineField("digest", z.boolean().default(true)),
  digestAfterMs: defineField("digest_after", createDurationSchema("0s", "24h").prefault("5s")),
  thread: defineField("thread", createEnumSchema(THREAD_MODES).default("resolved")),
};

/** The settings of one destination, with all defaults applied. */
export interface DestinationSettings extends FieldValues<typeof DEFAULTS_FIELDS> {
  readonly name: string;
  readonly type: string;
  readonly destination: Destination;
  readonly renderer: Renderer;
  /** The inputs of `renderer`, kept for previews. `data` may contain secrets. */
  readonly templates: TemplateSettings;
  readonly data: Readonly<Record<string, unknown>>;
  readonly minIntervalMs: number;
  /** Number of messages that may be sent before `minIntervalMs` applies. */
  readonly burst: number;
  /** Maximum number of attempts after the first; `Infinity` if unset. */
  readonly retryCount: number;
  readonly mention: Readonly<Partial<Record<Severity, readonly string[]>>>;
}

export function getThreadMode({ thread, destination }: DestinationSettings): ThreadMode {
  return destination.hasThreads ? thread : "off";
}

export function isOneMessagePerAlert(settings: DestinationSettings): boolean {
  return settings.renderer.isPerAlert || getThreadMode(settings) === "alert";
}

/** Assumes no digests. A long alert counts as one message, because a digest would not shorten it. */
export function estimateMessageCount(metadata: DeliveryMetadata, settings: DestinationSettings): number {
  if (isOneMessagePerAlert(settings)) return metadata.alertCount;
  return Math.min(metadata.alertCount, Math.ceil(metadata.bytes / settings.destination.messageBytes));
}

export function fitsInOneMessage(metadata: DeliveryMetadata, settings: DestinationSettings): boolean {
  return estimateMessageCount(metadata, settings) <= 1;
}
