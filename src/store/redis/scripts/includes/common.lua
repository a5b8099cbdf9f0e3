--[[
  The first include of every script: argument parsing, the server's time and the metadata layout.

  Scripts declare no KEYS. ARGV[1] is the key prefix, and each script reads the rest of ARGV in order
  with the next* functions. A list is encoded as its length followed by its items.
  Every script returns {now, result}. ../../schema.ts describes the keys.
]]
local call, prefix, argumentIndex = redis.call, ARGV[1], 1

local function hasNextArgument() return argumentIndex < #ARGV end
local function nextArgument()
  argumentIndex = argumentIndex + 1
  return ARGV[argumentIndex]
end
local function nextNumber() return tonumber(nextArgument()) end
local function nextBoolean() return nextArgument() == '1' end
local function nextList(nextItem)
  local list = {}
  for index = 1, nextNumber() do list[index] = (nextItem or nextArgument)() end
  return list
end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Indexes into a delivery's metadata, which is EncodedMetadata in ../../schema.ts.
local ID, DESTINATION, GROUP, ACCEPTED_AT, PRIORITY = 1, 2, 3, 4, 5
local ALERT_COUNT, BYTES, STATE, UPDATED_AT, LEASE_ID = 6, 7, 8, 9, 10
local deliveriesKey, ownersKey = prefix .. 'deliveries', prefix .. 'owners'

local function getMetadata(id)
  local encoded = call('HGET', deliveriesKey, id)
  return encoded and cjson.decode(encoded)
end
