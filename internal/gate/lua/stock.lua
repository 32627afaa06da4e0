-- Sets a sale's stock. Variants that are not named get none.
--
-- ARGV: 'set', or 'lower' to raise nothing and to take unclaimed units only; then variant, stock, variant, ...
-- Returns {}, or {variant, units held} if that variant cannot be lowered so far. Nothing has changed then.
local lower = ARGV[1] == 'lower'
if lower and not ready() or call('EXISTS', STATE) == 0 then return 'not_ready' end

local wanted = {}
for _, field in ipairs(call('HKEYS', STATE)) do
  local variant = match(field, '^stock:(.*)')
  if variant then wanted[variant] = 0 end
end
for i = 2, #ARGV, 2 do wanted[ARGV[i]] = tonumber(ARGV[i + 1]) end

for variant, stock in pairs(wanted) do
  local held = count(state, 'held:' .. variant)
  if lower and stock < count(state, 'stock:' .. variant) and stock < held then return { variant, held } end
end
for variant, stock in pairs(wanted) do
  local change = stock - count(state, 'stock:' .. variant)
  if change < 0 or change > 0 and not lower then move('stock', variant, change) end
end
