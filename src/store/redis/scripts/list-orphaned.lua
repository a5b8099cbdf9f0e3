--[[
  Finds the destinations that have waiting deliveries, but no lease and no replica that has registered them.

  Input: none.

  Output: a list of destinations.
]]
--- @include common

local orphaned, replicaIds = {}, call('ZRANGE', prefix .. 'configs', 0, -1)
for _, destination in ipairs(call('HKEYS', prefix .. 'queued')) do
  local isServed = call('HEXISTS', ownersKey, 'to:' .. destination) == 1
  for _, replicaId in ipairs(replicaIds) do
    isServed = isServed or call('SISMEMBER', prefix .. 'config:' .. replicaId, destination) == 1
  end
  if not isServed then orphaned[#orphaned + 1] = destination end
end
return {now, orphaned}
