--[[
  Returns the size of every queue and the number of dead letters.

  Input: none.

  Output: {queues, deadLetterCounts}
    queues            {destination, groupCount, bytes, oldestAcceptedAt} for each non-empty queue
    deadLetterCounts  a flat list of destination, count
]]
--- @include common

local queues, queuedBytes = {}, call('HGETALL', prefix .. 'queued')
for index = 1, #queuedBytes, 2 do
  local destination, bytes = queuedBytes[index], tonumber(queuedBytes[index + 1])
  local oldest = call('ZRANGE', prefix .. 'waiting:' .. destination, 0, 0, 'WITHSCORES')
  queues[#queues + 1] = {destination, call('HLEN', prefix .. 'groups:' .. destination), bytes, tonumber(oldest[2])}
end
return {now, {queues, call('HGETALL', prefix .. 'dead')}}
