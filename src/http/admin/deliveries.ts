import PQueue from "p-queue";
import { z } from "zod";
import type { Bridge } from "../../bridge/bridge.ts";
import {
  discardDeadLetters,
  REPLAYABLE_STATES,
  replayDeadLetters,
} from "../../delivery/dead-letters/replay.ts";
import { getDeliveryDetail } from "../../history/detail.ts";
import { searchHistory } from "../../history/search.ts";
import { omitEmptyValues, PayloadError, parsePayload } from "../../sources/payload.ts";
import { DELIVERY_STATES, type DeliveryState } from "../../store/store.ts";
import type { ApiRequest, Endpoints } from "./api-types.ts";
import { createUnknownDestinationError, deliveryIdSchema, requireDelivery } from "./notification-selector.ts";

const MAX_PAGE_SIZE = 500;
const MAX_IDS = 10_000;
const LIMIT_ERROR = `expected an integer from 1 to ${MAX_PAGE_SIZE}`;
const SKIP_ERROR = "expected a non-negative integer";

const numberSchema = z.string().transform(Number);
const idSchema = numberSchema.pipe(deliveryIdSchema);
const limitSchema = numberSchema.pipe(z.int(LIMIT_ERROR).min(1, LIMIT_ERROR).max(MAX_PAGE_SIZE, LIMIT_ERROR));
const SEARCH_SHAPE = { q: z.string().default(""), limit: limitSchema.default(50) };

const alertQuerySchema = z.strictObject({
  ...SEARCH_SHAPE,
  skip: numberSchema.pipe(z.int(SKIP_ERROR).min(0, SKIP_ERROR)).default(0),
});

function createHistoryQuerySchema(states: readonly DeliveryState[]) {
  return z.strictObject({
    ...SEARCH_SHAPE,
    state: z
      .string()
      .transform((text) => text.toLowerCase().split(/\s*,\s*/))
      .pipe(z.array(z.enum(states, `expected one of ${states.join(", ")}`)))
      .optional(),
    destination: z.string().optional(),
    before: idSchema.optional(),
  });
}

const selectionSchema = z.strictObject({
  ids: z
    .array(deliveryIdSchema, "expected a list of ids")
    .max(MAX_IDS, `expected at most ${MAX_IDS} ids`)
    .optional(),
  all: z.literal(true, "expected true").optional(),
  destination: z.string("expected a string").optional(),
});

export function createDeliveryEndpoints(bridge: Bridge) {
  // Bulk operations run one at a time, so that a double click cannot reroute a notification twice.
  const bulkQueue = new PQueue({ concurrency: 1 });

  function createListEndpoint(states?: readonly DeliveryState[]) {
    const schema = createHistoryQuerySchema(states ?? DELIVERY_STATES);
    return async ({ query }: ApiRequest) => {
      const { q, state = states, destination, before, limit } = parsePayload(schema, omitEmptyValues(query));
      const search = { text: q, states: state, destination, beforeId: before, limit };
      return searchHistory(bridge.store, search, bridge.config);
    };
  }

  /** A destination that was removed from the configuration can still have dead letters. */
  async function assertKnownDestination(name: string): Promise<void> {
    if (bridge.config.destinations.has(name) || (await bridge.store.getQueueStats()).has(name)) return;
    throw createUnknownDestinationError(name, bridge.config);
  }

  function createBulkEndpoint(operation: typeof replayDeadLetters, logMessage: string) {
    return async ({ body }: ApiRequest) => {
      const { ids, all, destination } = parsePayload(selectionSchema, body);
      if (!ids === !all) throw new PayloadError('expected either "ids" or "all": true');
      if (destination) await assertKnownDestination(destination);
      const filter = { ids: ids && [...new Set(ids)], destination };
      const result = await bulkQueue.add(() => operation(filter, bridge));
      bridge.log.info({ count: result.ids.length, skipped: result.skipped.length, destination }, logMessage);
      return result;
    };
  }

  return {
    "GET /api/history": createListEndpoint(),
    "GET /api/history/:id": async (request) => {
      const delivery = await requireDelivery(bridge.store, parsePayload(idSchema, request.id, ["id"]));
      const query = parsePayload(alertQuerySchema, omitEmptyValues(request.query));
      return getDeliveryDetail(bridge.store, delivery, query, bridge.config);
    },
    "GET /api/dead-letters": createListEndpoint(REPLAYABLE_STATES),
    "POST /api/replay": createBulkEndpoint(replayDeadLetters, "replayed dead letters"),
    "POST /api/discard": createBulkEndpoint(discardDeadLetters, "discarded dead letters"),
  } satisfies Partial<Endpoints>;
}
