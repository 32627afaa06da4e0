-- Ends a rebuild and opens the sale, unless Redis was emptied or failed over since it began.
--
-- ARGV: the name that begin returned.
if get(state, 'rebuild') ~= ARGV[1] or get(state, 'rebuild_primary') ~= primary() or not whole() then return 'not_ready' end
put(state, 'ready', primary())
