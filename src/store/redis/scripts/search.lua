--[[
  One step of a search, by descending id. It ends at a limit, or after a few milliseconds of work.

  Input:
    beforeId            the exclusive upper bound of the ids
    maxCount, maxBytes  the limits of the result
    destination, group  each a list of one value, or an empty list to match any value
    states              a list of state codes
    substrings          a list of strings that the body must contain, ignoring ASCII case
    hashes              a list of hashes that the Bloom filter of every match contains
    ids                 a descending list of the ids to test, or an empty list to scan the index

  Output: {beforeId, matches}
    beforeId  the bound for the next step, or 0 at the end of the index
    matches   {encoded metadata, record, body} for each match
]]
--- @include common
--- @include search-index

local MAX_WORK, WORK_PER_CANDIDATE, MAX_BLOCKS = 1000000, 1000, 160
local BIT_MASKS = {[0] = 1, 2, 4, 8, 16, 32, 64, 128}
local byte, band, floor = string.byte, bit.band, math.floor

local beforeId, maxCount, remainingBytes = nextNumber(), nextNumber(), nextNumber()
local destination, group = nextList()[1], nextList()[1]
local states, substrings, hashes, ids = nextList(), nextList(), nextList(), nextList()
local isStateIncluded, bases, strides, matches, work = {}, {}, {}, {}, 0
for _, state in ipairs(states) do isStateIncluded[tonumber(state)] = true end
for index, hash in ipairs(hashes) do bases[index], strides[index] = hash % FILTER_BITS, floor(hash / FILTER_BITS) end
for index, substring in ipairs(substrings) do substrings[index] = string.lower(substring) end

-- Adds the delivery to matches if it meets every condition. Returns true if the step must end.
local function testCandidate(id)
  local encoded = call('HGET', deliveriesKey, id)
  local metadata = encoded and cjson.decode(encoded)
  work = work + WORK_PER_CANDIDATE
  if metadata and isStateIncluded[metadata[STATE]] and (not destination or metadata[DESTINATION] == destination)
    and (not group or metadata[GROUP] == group) then
    local body = call('HGET', deliveriesKey, id .. 'b')
    local lowerBody, isMatch = #substrings > 0 and string.lower(body), true
    for _, substring in ipairs(substrings) do isMatch = isMatch and string.find(lowerBody, substring, 1, true) end
    work = work + #body
    if isMatch then
      matches[#matches + 1] = {encoded, call('HGET', deliveriesKey, id .. 'r'), body}
      remainingBytes = remainingBytes - metadata[BYTES]
    end
  end
  return #matches >= maxCount or remainingBytes <= 0 or work >= MAX_WORK
end

-- Tests the Bloom filter in the slot at offset.
local function containsAllHashes(block, offset)
  local salt = byte(block, offset + 1)
  for index = 1, #bases do
    local position = (bases[index] + salt * strides[index]) % FILTER_BITS
    local bitIndex = position % 8
    if band(byte(block, offset + 2 + (position - bitIndex) / 8), BIT_MASKS[bitIndex]) == 0 then
      -- Move to front: a hash that excludes one delivery is likely to exclude the next.
      if index > 3 then
        local base, stride = bases[index], strides[index]
        for target = index, 2, -1 do bases[target], strides[target] = bases[target - 1], strides[target - 1] end
        bases[1], strides[1] = base, stride
      end
      return false
    end
  end
  return true
end

if #ids > 0 then
  for _, id in ipairs(ids) do
    beforeId = tonumber(id)
    if testCandidate(id) then break end
  end
  return {now, {beforeId, matches}}
end

local maxBlockNumber = floor((beforeId - 1) / IDS_PER_BLOCK)
local blockNumbers = call('ZREVRANGEBYSCORE', blocksKey, maxBlockNumber, 0, 'LIMIT', 0, MAX_BLOCKS)
for _, blockNumber in ipairs(blockNumbers) do
  local firstId = blockNumber * IDS_PER_BLOCK
  local block = call('GETRANGE', prefix .. 'block:' .. blockNumber, 0, #hashes > 0 and -1 or IDS_PER_BLOCK)
  local offset, blockStates = #block, {byte(block, 1, IDS_PER_BLOCK)}
  for index = IDS_PER_BLOCK, 1, -1 do
    local state, id = blockStates[index], firstId + index - 1
    if state ~= 0 then
      offset = offset - SLOT_BYTES
      if id < beforeId and isStateIncluded[state] and (#hashes == 0 or containsAllHashes(block, offset))
        and testCandidate(id) then
        return {now, {id, matches}}
      end
    end
  end
  beforeId = firstId
end
return {now, {#blockNumbers > 0 and beforeId or 0, matches}}
