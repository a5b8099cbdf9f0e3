import type { Bridge } from "../../bridge/bridge.ts";
import { getDestinationStatuses } from "../../bridge/destination-status.ts";
import type { Reloader } from "../../bridge/reload.ts";
import { RequestError } from "../../common/request-error.ts";
import type { Endpoints } from "./api-types.ts";

export function createServiceEndpoints(bridge: Bridge, reloader: Pick<Reloader, "reload" | "lastResult">) {
  return {
    async "GET /api/status"() {
      const { phase, store, config, context } = bridge;
      return {
        now: Date.now(),
        phase,
        store: { isShared: store.isShared, isUsable: store.isAvailable },
        destinations: await getDestinationStatuses(config.destinations, context),
        lastReload: reloader.lastResult,
      };
    },

    async "POST /api/reload"() {
      const result = reloader.reload();
      if (result.isApplied) return result;
      throw new RequestError("invalid_config", "the configuration is invalid, and was not applied", result);
    },
  } satisfies Partial<Endpoints>;
}
