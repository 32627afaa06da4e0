-- Starts a rebuild. From here on, apply keeps the sale's records even though the sale is closed.
--
-- ARGV: a name for this rebuild.
-- Returns {the name that finish must give}, which is that of an earlier rebuild if one is under way.
if not whole() then
  -- Part of the sale was deleted, so its counters mean nothing.
  call('UNLINK', STATE, ORDERS, SHOPPERS, HOLDERS)
  state.values = {}
end
ready()
if get(state, 'rebuild_primary') ~= primary() then
  put(state, 'rebuild', ARGV[1])
  put(state, 'rebuild_primary', primary())
end
return { get(state, 'rebuild') }
