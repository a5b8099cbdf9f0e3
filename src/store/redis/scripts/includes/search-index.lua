--[[
  The search index. It is split into blocks of consecutive ids, so that a search needs few commands.

  A block starts with one byte for each id: the delivery's state, or zero if there is no such delivery.
  Then it has one slot of SLOT_BYTES for each non-zero state, which contains the delivery's Bloom filter
  (../../bloom-filter.ts). Blocks are small because deleting a delivery rewrites its block.
]]
local IDS_PER_BLOCK = 27
local blocksKey = prefix .. 'blocks'

-- Returns the block's key, the offset of the id's state byte, and the block's number.
local function locateId(id)
  local blockNumber = math.floor(id / IDS_PER_BLOCK)
  return prefix .. 'block:' .. blockNumber, id % IDS_PER_BLOCK, blockNumber
end

local function setIndexedState(id, state)
  local key, offset = locateId(id)
  call('SETRANGE', key, offset, string.char(state))
end

local lastBlockNumber
local function addToIndex(id, state, filter)
  local key, _, blockNumber = locateId(id)
  if blockNumber ~= lastBlockNumber and call('EXISTS', key) == 0 then
    call('SET', key, string.rep('\0', IDS_PER_BLOCK))
    call('ZADD', blocksKey, blockNumber, blockNumber)
  end
  lastBlockNumber = blockNumber
  setIndexedState(id, state)
  call('APPEND', key, filter)
end

local function replaceFilter(id, filter)
  local key, offset = locateId(id)
  local _, slotCount = string.gsub(call('GETRANGE', key, 0, offset), '%Z', '')
  call('SETRANGE', key, IDS_PER_BLOCK + (slotCount - 1) * SLOT_BYTES, filter)
end

local function removeFromIndex(ids)
  local isRemoved, keyByBlockNumber = {}, {}
  for _, id in ipairs(ids) do
    local key, _, blockNumber = locateId(id)
    isRemoved[id], keyByBlockNumber[blockNumber] = true, key
  end
  for blockNumber, key in pairs(keyByBlockNumber) do
    local block, states, slots, offset = call('GET', key), {}, {}, IDS_PER_BLOCK
    for index = 1, IDS_PER_BLOCK do
      local state = string.byte(block, index)
      if state ~= 0 then
        if isRemoved[blockNumber * IDS_PER_BLOCK + index - 1] then state = 0
        else slots[#slots + 1] = string.sub(block, offset + 1, offset + SLOT_BYTES) end
        offset = offset + SLOT_BYTES
      end
      states[index] = state
    end
    if #slots > 0 then
      call('SET', key, string.char(unpack(states)) .. table.concat(slots))
    else
      call('DEL', key)
      call('ZREM', blocksKey, blockNumber)
    end
  end
end
