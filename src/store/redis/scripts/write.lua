--[[
  Runs a batch of enqueue and commit operations in order.

  Input: any number of operations.
    'enqueue', list of request
    'commit', partition, leaseId, idempotencyKey, list of update, list of ttlEntry, list of delivery
      partition and leaseId are the fencing token. They and idempotencyKey may be empty.

    request   delivery, maxGroupCount, maxBytes, hasDeduplicationEntry, [ttlEntry]
    delivery  destination, group, acceptedAt, priority, alertCount, bytes, state, record, body, filter
    update    id, expectedState, state, priority, alertCount, bytes, record, hasBody, [body, filter]
    ttlEntry  key, value, ttlMs

  Output: one result for each operation.
    enqueue   for each request, the new id, 'duplicate' or 'full'; or 'out of memory'
    commit    the ids of the inserted deliveries, 'fenced' or 'out of memory'
]]
--- @include common
--- @include write-guard
--- @include search-index
--- @include counters

local IDEMPOTENCY_TTL_MS = 600000
local eventsBySession = {}

local function nextTtlEntry()
  return {key = prefix .. 'memo:' .. nextArgument(), value = nextArgument(), ttlMs = nextNumber()}
end

local function nextDelivery()
  local metadata = {
    0, nextArgument(), nextArgument(), nextNumber(), nextNumber(), nextNumber(), nextNumber(), nextNumber(), now, '',
  }
  return {metadata = metadata, record = nextArgument(), body = nextArgument(), filter = nextArgument()}
end

local function nextEnqueueRequest()
  return {
    delivery = nextDelivery(), maxGroupCount = nextNumber(), maxBytes = nextNumber(),
    deduplicationEntry = nextBoolean() and nextTtlEntry(),
  }
end

local function nextUpdate()
  return {
    id = nextArgument(), expectedState = nextNumber(), state = nextNumber(), priority = nextNumber(),
    alertCount = nextNumber(), bytes = nextNumber(), record = nextArgument(),
    payload = nextBoolean() and {body = nextArgument(), filter = nextArgument()},
  }
end

local function map(list, transform)
  local results = {}
  for index, item in ipairs(list) do results[index] = transform(item) end
  return results
end

-- Counts the delivery in its new state and returns its encoded metadata. If the delivery has just
-- become waiting and its destination is leased, this also adds an event for the owner of the lease.
local function enterState(metadata, wasWaiting)
  local isNewlyWaiting = metadata[STATE] == WAITING and not wasWaiting
  local leaseId = isNewlyWaiting and call('HGET', ownersKey, 'to:' .. metadata[DESTINATION])
  if isNewlyWaiting then metadata[LEASE_ID] = leaseId or '' end
  updateCounters(metadata, 1)
  local encoded = cjson.encode(metadata)
  if leaseId then
    local sessionId = string.match(leaseId, '^[^/]+')
    eventsBySession[sessionId] = eventsBySession[sessionId] or {}
    table.insert(eventsBySession[sessionId], encoded)
  end
  return encoded
end

local function setTtlEntry(entry)
  if entry.ttlMs > 0 then call('SET', entry.key, entry.value, 'PX', entry.ttlMs) else call('DEL', entry.key) end
end

local function insertDelivery(delivery)
  local metadata, id = delivery.metadata, call('INCR', prefix .. 'last-id')
  metadata[ID] = id
  call('HSET', deliveriesKey, id, enterState(metadata, false), id .. 'r', delivery.record, id .. 'b', delivery.body)
  addToIndex(id, metadata[STATE], delivery.filter)
  return id
end

local function enqueueDelivery(request)
  local metadata, entry = request.delivery.metadata, request.deduplicationEntry
  if entry and call('GET', entry.key) == entry.value then return 'duplicate' end
  local groupsKey = prefix .. 'groups:' .. metadata[DESTINATION]
  if tonumber(call('HGET', prefix .. 'queued', metadata[DESTINATION]) or 0) >= request.maxBytes
    or (call('HLEN', groupsKey) >= request.maxGroupCount and call('HEXISTS', groupsKey, metadata[GROUP]) == 0) then
    return 'full'
  end
  if entry then setTtlEntry(entry) end
  return insertDelivery(request.delivery)
end

local function applyUpdate(update)
  local id, metadata = update.id, getMetadata(update.id)
  if not metadata or metadata[STATE] ~= update.expectedState then return end
  updateCounters(metadata, -1)
  metadata[STATE], metadata[UPDATED_AT] = update.state, now
  metadata[PRIORITY], metadata[ALERT_COUNT], metadata[BYTES] = update.priority, update.alertCount, update.bytes
  call('HSET', deliveriesKey, id, enterState(metadata, update.expectedState == WAITING), id .. 'r', update.record)
  if update.state ~= update.expectedState then setIndexedState(metadata[ID], update.state) end
  if update.payload then
    call('HSET', deliveriesKey, id .. 'b', update.payload.body)
    replaceFilter(metadata[ID], update.payload.filter)
  end
end

local function runEnqueue()
  local requests = nextList(nextEnqueueRequest)
  return isOutOfMemory and 'out of memory' or map(requests, enqueueDelivery)
end

local function runCommit()
  local partition, leaseId, idempotencyKey = nextArgument(), nextArgument(), nextArgument()
  local updates, ttlEntries, inserts = nextList(nextUpdate), nextList(nextTtlEntry), nextList(nextDelivery)
  if leaseId == '' and isOutOfMemory and #inserts > 0 then return 'out of memory' end
  if leaseId ~= '' and call('HGET', ownersKey, 'lane:' .. partition) ~= leaseId then return 'fenced' end
  local resultKey = idempotencyKey ~= '' and prefix .. 'receipt:' .. idempotencyKey
  local previousResult = resultKey and call('GET', resultKey)
  if previousResult then return cjson.decode(previousResult) end
  map(updates, applyUpdate)
  map(ttlEntries, setTtlEntry)
  local ids = map(inserts, insertDelivery)
  if resultKey then call('SET', resultKey, cjson.encode(ids), 'PX', IDEMPOTENCY_TTL_MS) end
  return ids
end

local results = {}
while hasNextArgument() do
  local runOperation = nextArgument() == 'commit' and runCommit or runEnqueue
  results[#results + 1] = runOperation()
end
for sessionId, events in pairs(eventsBySession) do
  call('XADD', prefix .. 'inbox:' .. sessionId, '*', 'heads', '[' .. table.concat(events, ',') .. ']')
end
return {now, results}
