import { type DeliveryQuery, MAX_PAGE_BYTES } from "../history-store.ts";
import { DELIVERY_STATES, type StoredDelivery } from "../stored-delivery.ts";
import { getQueryHashes } from "./bloom-filter.ts";
import { loadScript } from "./load-script.ts";
import { decodeDelivery, encodeState } from "./schema.ts";
import { encodeList, type ScriptClient } from "./script-client.ts";

const SEARCH_SCRIPT = loadScript("search");
const MAX_IDS_PER_STEP = 500;

type SearchReply = [beforeId: number, matches: [metadataJson: string, record: string, body: string][]];

export async function searchDeliveries(
  client: ScriptClient,
  query: DeliveryQuery,
): Promise<StoredDelivery[]> {
  const { destination, group, limit, states = DELIVERY_STATES, substrings = [] } = query;
  const conditions = [
    ...[destination, group].flatMap((name) => encodeList(name === undefined ? [] : [name])),
    ...encodeList(states.map(encodeState)),
    ...encodeList(substrings),
    ...encodeList(getQueryHashes(query)),
  ];
  let ids = query.ids && [...new Set(query.ids)].sort((left, right) => right - left);
  let beforeId = query.beforeId ?? Number.MAX_SAFE_INTEGER;
  let remainingBytes = MAX_PAGE_BYTES;
  const deliveries: StoredDelivery[] = [];
  while (beforeId > 1 && deliveries.length < limit && remainingBytes > 0) {
    ids = ids?.filter((id) => id < beforeId);
    if (ids?.length === 0) break;
    const [nextBeforeId, matches] = await client.runScript<SearchReply>(SEARCH_SCRIPT, [
      beforeId,
      limit - deliveries.length,
      remainingBytes,
      ...conditions,
      ...encodeList(ids?.slice(0, MAX_IDS_PER_STEP) ?? []),
    ]);
    for (const match of matches) {
      const delivery = decodeDelivery(...match);
      deliveries.push(delivery);
      remainingBytes -= delivery.bytes;
    }
    beforeId = nextBeforeId;
  }
  return deliveries;
}
