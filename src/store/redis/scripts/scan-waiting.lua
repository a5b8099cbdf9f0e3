--[[
  Reads one page of waiting deliveries from each of several queues, until MAX_WORK is reached.

  Input: any number of pairs of destination and ZSCAN cursor.

  Output: {nextCursor, JSON array of metadata} for each pair that was read, starting with the first.
]]
--- @include common

local MAX_WORK = 2000
local pages, work = {}, 0
while hasNextArgument() and work < MAX_WORK do
  local page, ids = call('ZSCAN', prefix .. 'waiting:' .. nextArgument(), nextArgument(), 'COUNT', 1000), {}
  for index = 1, #page[2], 2 do ids[#ids + 1] = page[2][index] end
  local encoded = #ids > 0 and call('HMGET', deliveriesKey, unpack(ids)) or {}
  pages[#pages + 1], work = {page[1], '[' .. table.concat(encoded, ',') .. ']'}, work + #ids + 1
end
return {now, pages}
