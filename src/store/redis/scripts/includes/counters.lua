-- Keeps the queues, the sets of finished deliveries and their totals consistent with the metadata.

local function incrementCounter(key, field, amount)
  if call('HINCRBY', key, field, amount) == 0 then call('HDEL', key, field) end
end

-- delta is 1 when the delivery enters the state in its metadata, and -1 when it leaves that state.
local function updateCounters(metadata, delta)
  local id, destination = metadata[ID], metadata[DESTINATION]
  -- HINCRBY rejects -0.
  local bytes = metadata[BYTES] == 0 and 0 or delta * metadata[BYTES]
  if metadata[STATE] == WAITING then
    local waitingKey, queuedKey = prefix .. 'waiting:' .. destination, prefix .. 'queued'
    if delta == 1 then call('ZADD', waitingKey, metadata[ACCEPTED_AT], id) else call('ZREM', waitingKey, id) end
    incrementCounter(prefix .. 'groups:' .. destination, metadata[GROUP], delta)
    if call('HINCRBY', queuedKey, destination, bytes) == 0 and call('EXISTS', waitingKey) == 0 then
      call('HDEL', queuedKey, destination)
    end
  else
    local category = metadata[STATE] == DEAD and 'deadLetters' or 'history'
    local key, paddedId = prefix .. category, string.format('%014d', id)
    if delta == 1 then call('ZADD', key, metadata[UPDATED_AT], paddedId) else call('ZREM', key, paddedId) end
    incrementCounter(prefix .. 'sizes', category, bytes)
    if metadata[STATE] == DEAD then incrementCounter(prefix .. 'dead', destination, delta) end
  end
end
