--[[
  Renews a session, and with it all the session's leases. Also deletes expired sessions and updates
  this session's claims.

  Input:
    replicaId, sessionId
    isNew, isClosing           1 for the session's first heartbeat, and 1 for its last
    leaseTtlMs, maxLeaseTtlMs
    gracePeriodMs              how long the replica's destinations stay registered after its session expires
    lastEventId                the last entry that the session has read from its event stream
    knownVersion               the version of the claims that the session last received
    alwaysReturnClaims         1 to return the claims even if their version is knownVersion
    hasDestinations, [list of the replica's destinations]
    any number of claimKey, action, leaseId. The actions are:
      'acquire'   acquire the lease as leaseId, if the partition and all its destinations have no owner
      'wait'      release the lease, if held, and keep the claim
      'transfer'  as 'wait', and record that this session cannot connect to the destination
      'remove'    release the lease, if held, and delete the claim

  Output: 'expired', or the HeartbeatReply of ../leases/lease-manager.ts.
]]
--- @include common
--- @include write-guard

local replicaId, sessionId, isNew, isClosing = nextArgument(), nextArgument(), nextBoolean(), nextBoolean()
local leaseTtlMs, maxLeaseTtlMs, gracePeriodMs = nextNumber(), nextNumber(), nextNumber()
local lastEventId, knownVersion, alwaysReturnClaims = nextArgument(), nextNumber(), nextBoolean()
local sessionsKey, configsKey, hasChanged = prefix .. 'sessions', prefix .. 'configs', isNew

local storedSchemaVersion = tonumber(call('GET', prefix .. 'format'))
if storedSchemaVersion and storedSchemaVersion > SCHEMA_VERSION then
  return redis.error_reply('ERR a newer alertyG has changed the format of the store')
end

-- Returns the fields of the owners hash that the claim needs.
local function getResources(claimKey)
  local names = cjson.decode(claimKey)
  for index, name in ipairs(names) do names[index] = (index == 1 and 'lane:' or 'to:') .. name end
  return names
end

local function releaseLease(claimKey, claimState)
  local isHeld = claimState and string.find(claimState, ' ', 1, true)
  if not isHeld then return end
  for _, resource in ipairs(getResources(claimKey)) do call('HDEL', ownersKey, resource) end
end

local function deleteSession(id)
  local claims = call('HGETALL', prefix .. 'claims:' .. id)
  for index = 1, #claims, 2 do releaseLease(claims[index], claims[index + 1]) end
  call('DEL', prefix .. 'claims:' .. id, prefix .. 'inbox:' .. id)
  call('ZREM', sessionsKey, id)
  hasChanged = true
end

local ownExpiresAt = tonumber(call('ZSCORE', sessionsKey, sessionId))
if not isNew and not (ownExpiresAt and ownExpiresAt > now) then return {now, 'expired'} end
if not storedSchemaVersion then call('SET', prefix .. 'format', SCHEMA_VERSION) end

local liveIds, nextExpiryAt, sessions = {}, now + leaseTtlMs, call('ZRANGE', sessionsKey, 0, -1, 'WITHSCORES')
for index = 1, #sessions, 2 do
  local id, expiresAt = sessions[index], tonumber(sessions[index + 1])
  if id ~= sessionId then
    -- The server's clock has moved back. Without this cap, a crashed replica's leases would last that much longer.
    if expiresAt > now + maxLeaseTtlMs then call('ZADD', sessionsKey, now + maxLeaseTtlMs, id) end
    if expiresAt <= now or string.match(id, '^[^.]+') == replicaId then deleteSession(id)
    else liveIds[#liveIds + 1], nextExpiryAt = id, math.min(nextExpiryAt, expiresAt) end
  end
end
-- GT: if this response is lost, the replica continues to rely on its previous TTL, which may be longer.
call('ZADD', sessionsKey, 'GT', now + leaseTtlMs, sessionId)
call('XTRIM', prefix .. 'inbox:' .. sessionId, 'MINID', lastEventId)

call('ZADD', configsKey, now + leaseTtlMs + gracePeriodMs, replicaId)
for _, id in ipairs(call('ZRANGEBYSCORE', configsKey, 0, now)) do
  call('DEL', prefix .. 'config:' .. id)
  call('ZREM', configsKey, id)
end
if nextBoolean() then
  call('DEL', prefix .. 'config:' .. replicaId)
  for _, destination in ipairs(nextList()) do call('SADD', prefix .. 'config:' .. replicaId, destination) end
end

local claimsKey, acquiredLeaseIds = prefix .. 'claims:' .. sessionId, {}
while hasNextArgument() do
  local claimKey, action, leaseId = nextArgument(), nextArgument(), nextArgument()
  releaseLease(claimKey, call('HGET', claimsKey, claimKey))
  local canAcquire = action == 'acquire'
  local resources = canAcquire and getResources(claimKey) or {}
  for _, resource in ipairs(resources) do canAcquire = canAcquire and call('HEXISTS', ownersKey, resource) == 0 end
  if canAcquire then
    for _, resource in ipairs(resources) do call('HSET', ownersKey, resource, leaseId) end
    acquiredLeaseIds[#acquiredLeaseIds + 1] = leaseId
  end
  local suffix = canAcquire and ' ' .. leaseId or action == 'transfer' and '!' or ''
  if action == 'remove' then call('HDEL', claimsKey, claimKey) else call('HSET', claimsKey, claimKey, now .. suffix) end
  hasChanged = true
end
if isClosing then deleteSession(sessionId) end

if hasChanged then
  call('INCR', prefix .. 'version')
  for _, id in ipairs(liveIds) do call('XADD', prefix .. 'inbox:' .. id, '*', 'version', '') end
end
local version, claimsBySession, queuedDestinations = tonumber(call('GET', prefix .. 'version')), {}, {}
if version ~= knownVersion or alwaysReturnClaims then
  liveIds[#liveIds + 1] = sessionId
  for index, id in ipairs(liveIds) do claimsBySession[index] = {id, call('HGETALL', prefix .. 'claims:' .. id)} end
  queuedDestinations = call('HKEYS', prefix .. 'queued')
end
return {now, {
  isOutOfMemory and 1 or 0, storedSchemaVersion and 0 or 1, nextExpiryAt - now, version, acquiredLeaseIds,
  claimsBySession, queuedDestinations,
}}
