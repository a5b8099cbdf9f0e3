import { z } from "zod";
import type { Bridge } from "../../bridge/bridge.ts";
import { formatUnknownName } from "../../common/diagnostics.ts";
import { RequestError } from "../../common/request-error.ts";
import type { Config } from "../../config/config.ts";
import { findDelivery } from "../../history/detail.ts";
import type { ParsedDelivery } from "../../history/entry.ts";
import { DISPATCH_SOURCE, type Notification } from "../../model/notification.ts";
import { createSampleNotification } from "../../routing/analysis/sample.ts";
import { createSampleGroup } from "../../sources/alertmanager/sample.ts";
import { PayloadError, stringMapSchema } from "../../sources/payload.ts";
import type { Store } from "../../store/store.ts";
import type { NotificationSelector } from "./api-types.ts";

export const SAMPLES = [
  { name: "firing", description: "One critical alert", firingCount: 1, resolvedCount: 0 },
  { name: "resolved", description: "One resolved alert", firingCount: 0, resolvedCount: 1 },
  { name: "mixed", description: "Two firing alerts and a resolved one", firingCount: 2, resolvedCount: 1 },
  { name: "large", description: "A group of 30 alerts", firingCount: 30, resolvedCount: 0 },
];
const SAMPLE_NAMES = SAMPLES.map(({ name }) => name);

const ID_ERROR = "expected a delivery id, which is a positive integer";
export const deliveryIdSchema = z.int(ID_ERROR).min(1, ID_ERROR);

export const SELECTOR_SHAPE = {
  sample: z.enum(SAMPLE_NAMES, `expected one of ${SAMPLE_NAMES.join(", ")}`).optional(),
  id: deliveryIdSchema.optional(),
  payload: z.unknown().optional(),
  labels: stringMapSchema,
  source: z.string("expected a string").optional(),
  type: z.string("expected a string").optional(),
};

export async function requireDelivery(store: Store, id: number): Promise<ParsedDelivery> {
  const delivery = await findDelivery(store, id);
  if (delivery) return delivery;
  throw new RequestError("not_found", `no delivery has the id ${id}; it may have expired from the history`);
}

export function createUnknownDestinationError(name: string, { destinations }: Config): PayloadError {
  const message = formatUnknownName("destination", name.slice(0, 100), destinations.keys());
  return new PayloadError(message, "destination");
}

/** Returns the notification for a dry run or a preview, and the `route` parameter of its original request. */
export async function resolveNotification(
  { sample: sampleName, id, payload, labels, source = DISPATCH_SOURCE, type }: NotificationSelector,
  { store, config }: Bridge,
): Promise<{ notification: Notification; routeName?: string }> {
  if ([sampleName, id, payload, labels].filter((value) => value !== undefined).length !== 1) {
    throw new PayloadError('expected exactly one of "sample", "id", "payload" and "labels"');
  }
  if (id !== undefined) {
    const { notification, record } = await requireDelivery(store, id);
    return { notification, routeName: record.routeName };
  }
  const sample = SAMPLES.find(({ name }) => name === sampleName);
  if (sample) {
    const [firstRoute = ""] = config.routes.keys();
    const routeLabels = { [config.application.routeLabel]: firstRoute };
    return { notification: createSampleGroup(sample.firingCount, sample.resolvedCount, routeLabels) };
  }
  const sourceType = config.sources.get(source)?.type;
  if (!sourceType)
    throw new PayloadError(`expected one of ${[...config.sources.keys()].join(", ")}`, "source");
  if (labels) {
    const { schemas } = sourceType;
    const schema = schemas.find((candidate) => type === undefined || candidate.type === type);
    if (schema) return { notification: createSampleNotification(source, schema, labels) };
    throw new PayloadError(`expected one of ${schemas.map(({ type }) => type).join(", ")}`, "type");
  }
  const notification = sourceType.parseSavedPayload(payload, source);
  if (!notification) throw new PayloadError("the source ignores this event", "payload");
  return { notification };
}
