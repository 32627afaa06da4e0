-- Starts a rebuild. From here on, apply keeps the sale's records even though the sale is closed.
--
-- ARGV: a name for this rebuild.
-- Returns {the name that finish must give, 1 if the sale is open}. Rebuilds on the same data share a name.
if not whole() then
  -- Part of the sale was deleted, so its counters mean nothing.
  call('UNLINK', STATE, ORDERS, SHOPPERS, HOLDERS)
  state.values = {}
end
if get(state, 'rebuild_primary') ~= primary() then
  put(state, 'rebuild', ARGV[1])
  put(state, 'rebuild_primary', primary())
end
return { get(state, 'rebuild'), ready() and 1 or 0 }
