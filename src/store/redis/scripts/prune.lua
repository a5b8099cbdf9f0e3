--[[
  Deletes the oldest finished deliveries that exceed a retention limit.

  Input:
    category                      'history' or 'deadLetters'
    maxAgeMs, maxCount, maxBytes  the retention limit
    batchSize                     the maximum number of deliveries to delete

  Output: the number of deleted deliveries.
]]
--- @include common
--- @include write-guard
--- @include search-index
--- @include counters

local category, maxAgeMs, maxCount, maxBytes = nextArgument(), nextNumber(), nextNumber(), nextNumber()
local batchSize = nextNumber()
local count, bytes = call('ZCARD', prefix .. category), tonumber(call('HGET', prefix .. 'sizes', category) or 0)
local ids = {}
while #ids < batchSize and count > 0 do
  local id = tonumber(call('ZRANGE', prefix .. category, 0, 0)[1])
  local metadata = getMetadata(id)
  -- At maxmemory, history is deleted regardless of its limit, so that new alerts can be accepted.
  local exceedsLimit = count > maxCount or bytes > maxBytes or (isOutOfMemory and category == 'history')
  if not exceedsLimit and metadata[UPDATED_AT] > now - maxAgeMs then break end
  updateCounters(metadata, -1)
  call('HDEL', deliveriesKey, id, id .. 'r', id .. 'b')
  ids[#ids + 1], count, bytes = id, count - 1, bytes - metadata[BYTES]
end
removeFromIndex(ids)
return {now, #ids}
