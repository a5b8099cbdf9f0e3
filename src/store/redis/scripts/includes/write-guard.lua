--[[
  Follows common.lua in every script that writes. Defines isOutOfMemory.

  Input, before the script's own arguments:
    replicaId
    sequenceNumber  increases with each write of that replica
    deadline        server time in ms at which the client's response timeout expires

  Returns {now}, with no result, for a write that arrives after its deadline or after a later write.
  The client has already reported that write as failed, so it must have no effect.
]]
local sequenceKey, sequenceNumber, deadline = prefix .. 'serial:' .. nextArgument(), nextNumber(), nextNumber()
if now > deadline or sequenceNumber <= tonumber(call('GET', sequenceKey) or 0) then return {now} end

local SEQUENCE_TTL_MS = 60000
local isOutOfMemory = false
local setError = redis.pcall('SET', sequenceKey, sequenceNumber, 'PX', SEQUENCE_TTL_MS).err
if setError then
  if not string.find(setError, 'OOM', 1, true) then return redis.error_reply(setError) end
  -- Redis allows DEL at maxmemory, and does not check memory again after a script's first write.
  -- Updates of deliveries must succeed, because completing deliveries is what frees memory.
  isOutOfMemory = true
  call('DEL', sequenceKey)
  call('SET', sequenceKey, sequenceNumber, 'PX', SEQUENCE_TTL_MS)
end
