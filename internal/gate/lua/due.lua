-- Finds claims that should have an outcome by now, and forgets the batches in which all have one.
-- A batch is due if it never reached Kafka in time, or if the consumers have passed its place.
--
-- ARGV: the age in milliseconds at which an unsent batch is due; then ranges of places, two numbers each.
-- Returns {1 if there is more to do, then for each batch with open claims {batch, ticket, record, ticket, ...}}.
local MOST_BATCHES, MOST_TICKETS = 200, 1000
local due = call('ZRANGEBYSCORE', UNSENT, '-inf', now - ARGV[1], 'LIMIT', 0, MOST_BATCHES)
for i = 2, #ARGV, 2 do
  if #due >= MOST_BATCHES then break end
  for _, batch in ipairs(call('ZRANGEBYSCORE', SENT, ARGV[i], '(' .. ARGV[i + 1], 'LIMIT', 0, MOST_BATCHES - #due)) do
    due[#due + 1] = batch
  end
end

local results, looked_at = { #due >= MOST_BATCHES and 1 or 0 }, 0
for _, batch in ipairs(due) do
  if looked_at >= MOST_TICKETS then
    results[1] = 1
    break
  end
  local tickets, open = split_tickets(call('HGET', BATCHES, batch) or ''), { batch }
  looked_at = looked_at + #tickets
  preload(orders, tickets)
  for _, ticket in ipairs(tickets) do
    local found = get(orders, ticket)
    -- A claim is open at version 1. So is a record that cannot be read: the caller refuses it, and its batch stays.
    if found and (match(found, '^1\t(%d+)\t') or '1') == '1' then
      open[#open + 1] = ticket
      open[#open + 1] = found
    end
  end
  if #open > 1 then
    results[#results + 1] = open
  else
    forget(batch)
  end
end
return results
