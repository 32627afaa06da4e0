-- Takes each state of an order that is newer than its record, and moves the counters by the difference.
-- It serves the notifier, repair and rebuild alike.
--
-- ARGV: the channel for news; then for each order: ticket, version, status, body;
--       then the version of records that are known to be wrong and give way to any state, or 0.
-- Returns {the number of records changed}.

-- A sale that is archived needs no records, and one that was lost gets them all from its rebuild.
if call('EXISTS', STATE) == 0 then return { 0 } end

local overruled = tonumber(table.remove(ARGV))
local tickets = {}
for n = 1, (#ARGV - 1) / 4 do tickets[n] = ARGV[4 * n - 2] end
preload(orders, tickets)

local held, sold, statuses, news = {}, {}, { queued = 0, failed = 0 }, {}
local decided = {} -- by batch, how many of its claims have their outcome now

local function preload_buyers()
  local buyers = {}
  for n = 1, #tickets do buyers[n] = buyer_of(ARGV[4 * n + 1]) end
  preload(shoppers, buyers)
end

-- tally adds (sign 1) or takes away (-1) what an order in this status counts for.
local function tally(sign, status, units, variant)
  if HOLDS[status] then held[variant] = (held[variant] or 0) + sign * units end
  if SOLD[status] then sold[variant] = (sold[variant] or 0) + sign * units end
  if statuses[status] then statuses[status] = statuses[status] + sign end
  return HOLDS[status] and sign * units or 0
end

local function disown(shopper, ticket)
  local units, owned = shopper_entry(shopper)
  local at = string.find(owned, ticket, 1, true)
  if at then owned = sub(owned, 1, at - 1) .. sub(owned, at + TICKET) end
  put(shoppers, shopper, (units ~= 0 or owned ~= '') and string.format('%d\t', units) .. owned)
end

for n, ticket in ipairs(tickets) do
  local version, status, body = tonumber(ARGV[4 * n - 1]), ARGV[4 * n], ARGV[4 * n + 1]
  local found = get(orders, ticket)
  local old_version, old_status, seq, batch, old_body = 0, nil, 0, '', nil
  if found then old_version, old_status, seq, batch, old_body = read_record(found) end

  if version > old_version or old_version == overruled then
    local units, variant, shopper, device, address = read_body(body)
    local gained = tally(1, status, units, variant)
    if not found then
      add(state, 'records', 1)
      if shoppers.values[shopper] == nil then preload_buyers() end
      hold(gained, shopper, device, address, ticket)
    else
      local old_units, old_variant, old_shopper, old_device, old_address = units, variant, shopper, device, address
      if old_body ~= body then old_units, old_variant, old_shopper, old_device, old_address = read_body(old_body) end
      local lost = tally(-1, old_status, old_units, old_variant)
      if gained + lost ~= 0 or shopper ~= old_shopper or device ~= old_device or address ~= old_address then
        hold(lost, old_shopper, old_device, old_address)
        hold(gained, shopper, device, address, shopper ~= old_shopper and ticket)
        if shopper ~= old_shopper then disown(old_shopper, ticket) end
      end
    end
    if status == 'queued' and old_status ~= 'queued' then
      add(state, 'accepted', 1)
      seq = count(state, 'accepted')
    end
    if batch ~= '' and version > 1 then decided[batch] = (decided[batch] or 0) + 1 end
    put(orders, ticket, record(version, status, seq, '', body))
    news[#news + 1] = ticket
  end
end

if #news > 0 then
  for variant, units in pairs(held) do move('held', variant, units) end
  for variant, units in pairs(sold) do move('sold', variant, units) end
  for status, n in pairs(statuses) do add(state, status, n) end
  call('PUBLISH', ARGV[1], table.concat(news))
end
-- A batch mostly comes back whole, which spares repair from reading it.
for batch, n in pairs(decided) do
  if #(call('HGET', BATCHES, batch) or '') == n * TICKET then forget(batch) end
end
return { #news }
