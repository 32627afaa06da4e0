-- The frame around every script that works on one sale.
--
-- KEYS
local STATE = KEYS[1]    -- hash: the ready mark and the counters, some by variant (stock:42, held:42, sold:42)
local ORDERS = KEYS[2]   -- hash: ticket -> record (see record.go)
local SHOPPERS = KEYS[3] -- hash: shopper -> units held, a tab, their newest tickets
local HOLDERS = KEYS[4]  -- hash: hashed device or address -> units held
local TOKENS = KEYS[5]   -- hash: shopper -> ticket and expiry of their unspent token
local LIVE = KEYS[6]     -- sorted set: shoppers whose token counts at the gate, by expiry
local SPENT = KEYS[7]    -- sorted set: challenges that had their attempt, by expiry
local UNSENT = KEYS[8]   -- sorted set: batches of claims not known to be in Kafka, by time
local SENT = KEYS[9]     -- sorted set: batches in Kafka, by partition and offset
local BATCHES = KEYS[10] -- hash: batch -> its tickets
-- ARGV ends with the time, in milliseconds, after which the caller no longer waits.
-- Returns {Redis's time, the script's result or 'late'}.

local call, format, match, sub, tonumber, unpack = redis.call, string.format, string.match, string.sub, tonumber, unpack
local ARGV = ARGV -- as a global, each use would be a table lookup
local TICKET, TICKETS_KEPT = 48, 100
local HOLDS = { queued = true, failed = true, confirmed = true, paid = true }
local SOLD = { confirmed = true, paid = true }

local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if now > tonumber(table.remove(ARGV)) then return { now, 'late' } end

-- digits[n] is n as text. Formatting is dear, and a batch has the same few numbers again and again.
local digits = setmetatable({}, { __index = function(known, n)
  known[n] = format('%d', n)
  return known[n]
end })

-- A sheet is a hash whose writes wait for the end of the script. That makes them one
-- command, and Redis, which never rolls back, is left untouched by a script that fails.
local function sheet(key) return { key = key, values = {}, changed = {} } end
local state, orders, shoppers, holders = sheet(STATE), sheet(ORDERS), sheet(SHOPPERS), sheet(HOLDERS)

local function preload(s, fields)
  if #fields == 0 then return end
  local found, values = call('HMGET', s.key, unpack(fields)), s.values
  for i = 1, #fields do
    if values[fields[i]] == nil then values[fields[i]] = found[i] end
  end
end

local function get(s, field)
  local value = s.values[field]
  if value == nil then
    value = call('HGET', s.key, field)
    s.values[field] = value
  end
  return value
end

local function put(s, field, value) s.values[field], s.changed[field] = value, true end

local function flush(s)
  local set, n, values = {}, 0, s.values
  for field in pairs(s.changed) do
    if values[field] then
      set[n + 1], set[n + 2], n = field, values[field], n + 2
    else
      call('HDEL', s.key, field)
    end
  end
  if n > 0 then call('HSET', s.key, unpack(set)) end
end

local function count(s, field) return tonumber(get(s, field)) or 0 end
local function add(s, field, n) put(s, field, count(s, field) + n) end

-- primary changes when Redis restarts or fails over, and either may have lost writes.
local function primary() return match(call('INFO', 'replication'), 'master_replid:(%x+)') end

local function whole() return count(state, 'records') == call('HLEN', ORDERS) end

local function ready()
  local mark = get(state, 'ready')
  if mark and not (mark == primary() and whole()) then put(state, 'ready', false) end
  return get(state, 'ready')
end

-- unclaimed is never negative, though held can pass stock after claims were lost.
local function unclaimed(variant) return math.max(0, count(state, 'stock:' .. variant) - count(state, 'held:' .. variant)) end

-- move changes a variant's stock, held or sold count, and the sale's totals with it.
local function move(counter, variant, n)
  local before = unclaimed(variant)
  add(state, counter .. ':' .. variant, n)
  add(state, counter, n)
  add(state, 'unclaimed', unclaimed(variant) - before)
end

local function shopper_entry(shopper)
  local entry = get(shoppers, shopper)
  if not entry then return 0, '' end
  local units, tickets = match(entry, '^(%-?%d+)\t(.*)')
  return tonumber(units), tickets
end

-- hold counts units, which may be negative, against everyone who has a limit on them.
local function hold(units, shopper, device, address, new_ticket)
  local held, tickets = shopper_entry(shopper)
  if new_ticket and tickets ~= '' then tickets = sub(tickets, -(TICKETS_KEPT - 1) * TICKET) end
  put(shoppers, shopper, digits[held + units] .. '\t' .. tickets .. (new_ticket or ''))
  if device ~= '' then add(holders, device, units) end
  if address ~= '' then add(holders, address, units) end
end

-- over_limit reports whether units more would pass a purchase limit. A limit of 0 is none.
local function over_limit(limits, units, shopper, device, address)
  return limits[1] > 0 and shopper_entry(shopper) + units > limits[1]
      or limits[2] > 0 and count(holders, device) + units > limits[2]
      or limits[3] > 0 and count(holders, address) + units > limits[3]
end

-- A record is its head, which the scripts write, and its body, which comes from Go.
local function record(version, status, seq, batch, body)
  return '1\t' .. digits[version] .. '\t' .. status .. '\t' .. format('%d', seq) .. '\t' .. batch .. '\t' .. body
end

local function read_record(r)
  local version, status, seq, batch, body = match(r, '^1\t(%d+)\t(%a+)\t(%d+)\t([^\t]*)\t(.*)')
  return tonumber(version), status, tonumber(seq), batch, body
end

local function read_body(body)
  local units, variant, shopper, device, address = match(body, '^(%d+)\t([^\t]*)\t([^\t]*)\t([^\t]*)\t([^\t]*)\t')
  return tonumber(units), variant, shopper, device, address
end

local function buyer_of(body) return match(body, '^%d+\t[^\t]*\t([^\t]*)') end

local function forget(batch)
  call('HDEL', BATCHES, batch)
  call('ZREM', UNSENT, batch)
  call('ZREM', SENT, batch)
end

local function split_tickets(joined)
  local tickets = {}
  for i = 1, #joined, TICKET do tickets[#tickets + 1] = sub(joined, i, i + TICKET - 1) end
  return tickets
end

local function main()
--[[ the script ]]
end

local result = main()
if next(state.changed) then put(state, 'changed', clock[1] .. string.format('%06d', clock[2])) end
for _, s in ipairs { state, orders, shoppers, holders } do flush(s) end
return { now, result or {} }
