-- Overwrites counters with values counted from the records, if no record has changed since the count began.
--
-- ARGV: the time of the last change when the count began; then for each counter: 'state', 'shoppers' or 'holders', field, value.
-- Returns {1 if it wrote}.
if get(state, 'changed') ~= ARGV[1] then return { 0 } end
for i = 2, #ARGV, 3 do
  local where, field, value = ARGV[i], ARGV[i + 1], tonumber(ARGV[i + 2])
  if where == 'shoppers' then
    hold(value - shopper_entry(field), field, '', '')
  else
    put(where == 'state' and state or holders, field, value)
  end
end
return { 1 }
