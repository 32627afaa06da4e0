-- Spends tokens and claims their stock. A token that has an order finds it, whatever else is true.
--
-- ARGV: batch, the most orders that may be queued, the limits per shopper, device and address;
--       then for each claim: ticket, body, and the door's refusal or ''.
-- Returns for each claim its number in the queue, a refusal's code, or for a repeat {record, 1 if it is in Kafka}.
preload(state, { 'ready', 'records', 'accepted', 'queued', 'held', 'unclaimed' })
if not ready() then return 'not_ready' end
local batch, room = ARGV[1], tonumber(ARGV[2])
local limits = { tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5]) }

local tickets, buyers, n = {}, {}, 0
for i = 6, #ARGV, 3 do
  n = n + 1
  tickets[n], buyers[n] = ARGV[i], buyer_of(ARGV[i + 1])
end
preload(orders, tickets)
preload(shoppers, buyers)

local seq, queued = count(state, 'accepted'), count(state, 'queued')
local left, taken = {}, {} -- by variant; the counters move once, at the end
local results, claimed, spent, uncounted = {}, {}, {}, {}

for i = 1, n do
  local ticket, body, refusal = tickets[i], ARGV[3 * i + 4], ARGV[3 * i + 5]
  local found = get(orders, ticket)
  if found then
    local version, _, _, its_batch = read_record(found)
    local unsent = version == 1 and (its_batch == batch or call('ZSCORE', UNSENT, its_batch))
    results[i] = { found, unsent and 0 or 1 }
  elseif refusal ~= '' then
    results[i] = refusal
  else
    local units, variant, shopper, device, address = read_body(body)
    left[variant] = left[variant] or unclaimed(variant)
    -- A token that can get nothing stays usable, but gives up its place at the gate.
    if over_limit(limits, units, shopper, device, address) then
      results[i] = 'limit_reached'
      if over_limit(limits, 1, shopper, device, address) then uncounted[#uncounted + 1] = shopper end
    elseif left[variant] == 0 then
      results[i], uncounted[#uncounted + 1] = 'sold_out', shopper
    elseif left[variant] < units then
      results[i] = 'not_enough_stock'
    elseif queued + #claimed >= room then
      results[i] = 'queue_full'
    else
      seq = seq + 1
      left[variant], taken[variant] = left[variant] - units, (taken[variant] or 0) + units
      hold(units, shopper, device, address, ticket)
      put(orders, ticket, record(1, 'queued', seq, batch, body))
      results[i], claimed[#claimed + 1], spent[#spent + 1] = seq, ticket, shopper
    end
  end
end

if #uncounted > 0 then call('ZREM', LIVE, unpack(uncounted)) end
if #claimed > 0 then
  -- The batch may exist: a resent script can claim what its first run refused.
  call('HSET', BATCHES, batch, (call('HGET', BATCHES, batch) or '') .. table.concat(claimed))
  call('ZADD', UNSENT, now, batch)
  call('HDEL', TOKENS, unpack(spent))
  call('ZREM', LIVE, unpack(spent))
  for variant, units in pairs(taken) do move('held', variant, units) end
  for _, counter in ipairs { 'accepted', 'queued', 'records' } do add(state, counter, #claimed) end
end
return results
